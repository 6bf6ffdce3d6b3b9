// Fast evaluation of arithmetic on tags. It applies where nothing can be missing and doubles hold every integer.
#pragma once

#include "expr/functions.h"
#include "tag_index/band.h"

namespace skimdex::tag_index {

/// Returns whether a Formula supports every operation of `expr`, and its tags are all arrays or all scalars, as asked.
bool is_formula(const expr::Expr& expr, bool on_arrays);

/// A test that is compiled to a list of steps over registers of doubles. Not thread-safe.
class Formula {
 public:
  /// Requires is_formula(), and arrays of equal lengths. Returns nothing if this segment's integers are too large.
  static std::optional<Formula> compile(const expr::Expr& expr, const Segment& segment);

  /// Returns the estimated cost of one row, as the number of bytes that a scan reads in the same time.
  [[nodiscard]] double cost() const;
  /// Keeps the set bits of the rows whose result equals `passing`. Returns false only if no bit is left.
  bool keep(std::uint32_t block, bool passing, Mask mask);

 private:
  using Register = std::uint32_t;

  struct Load {
    const StoredColumn* column;
    Register result;
    /// The keys of the current rows. `narrow` is used where the low 32 bits determine the value.
    expr::Positions narrow;
    Buffer<Key> wide;
  };

  struct Step {
    expr::Op op;
    Register result;
    std::array<Register, expr::kMaxMathArity> args;
    /// The function of a kMath step. It is null for the square root, which compute() does itself.
    const expr::MathFunction* function;
  };

  /// A register, and for an integer a bound on its absolute value.
  struct Operand {
    Register reg;
    std::optional<double> magnitude;
  };

  Operand emit(const expr::Expr& expr, const Segment& segment);
  Operand load(const expr::Expr& tag, const Segment& segment);
  Operand constant(double value, bool is_integer);
  Operand step(expr::Op op, std::initializer_list<Operand> args, std::optional<double> magnitude);
  Operand arithmetic(expr::Op link, Operand a, Operand b);
  double* values(Register reg) { return registers_.data() + reg * kFormulaRows; }
  /// Returns the test's result if it is the same for all values of the first and last columns within these bounds.
  std::optional<bool> test_bounds(Bounds first, Bounds last);
  bool keep_by_values(std::uint32_t block, bool passing, Mask mask);
  /// Sets a bit for each of `count` loaded rows, from `first` on, where the test is true.
  void run(std::size_t first, std::size_t count, std::uint64_t* bits);

  std::vector<Load> loads_;
  std::vector<Step> steps_;
  Register result_ = 0;
  bool is_exact_ = true;
  std::optional<Band> band_;
  std::vector<Bounds> bounds_;
  expr::Reals registers_;
  expr::Positions positions_;
  Buffer<std::uint64_t> bits_;
  Buffer<std::uint64_t> passed_;
  Buffer<std::uint64_t> unsettled_;
};

}  // namespace skimdex::tag_index
