// The fast way to evaluate arithmetic on tags: where nothing can be missing and doubles hold every integer exactly.
#pragma once

#include "expr/functions.h"
#include "tag_index/band.h"

namespace skimdex {

/// Whether `expr` has only operations that a Formula has, on tags that are all arrays or all scalars.
bool is_formula(const Expr& expr, bool on_arrays);

/// A test, as steps over registers of doubles. Not thread-safe.
class Formula {
 public:
  /// Nothing unless is_formula() and the ranges of this segment's integers allow it. Arrays must have equal lengths.
  static std::optional<Formula> compile(const Expr& expr, const Segment& segment);

  /// In the bytes that a scan reads in the same time, for each row.
  [[nodiscard]] double cost() const;
  /// Keeps the set bits where the test is true, or with `passing` false where it is not. False means that none is left.
  bool keep(std::uint32_t block, bool passing, Mask mask);

 private:
  using Register = std::uint32_t;

  struct Load {
    const StoredColumn* column;
    Register result;
    /// The keys of the rows in hand: their low halves where those tell all.
    Positions narrow;
    Buffer<Key> wide;
  };

  struct Step {
    Op op;
    Register result;
    std::array<Register, 4> args;
    /// For kMath, unless it is the square root.
    const MathFunction* function;
  };

  /// A register, and for an integer a bound on its absolute value.
  struct Operand {
    Register place;
    std::optional<double> magnitude;
  };

  Operand emit(const Expr& expr, const Segment& segment);
  Operand load(const Expr& tag, const Segment& segment);
  Operand constant(double value, bool is_integer);
  Operand step(Op op, std::initializer_list<Operand> args, std::optional<double> magnitude);
  Operand arithmetic(Op link, Operand a, Operand b);
  double* values(Register place) { return registers_.data() + place * kFormulaRows; }
  /// Whether the test holds for all values of the first and the last load within these bounds, or for none.
  std::optional<bool> judge(Bounds first, Bounds last);
  bool keep_by_values(std::uint32_t block, bool passing, Mask mask);
  /// Sets a bit for each of `count` loaded rows, from `first` on, where the test is true.
  void run(std::size_t first, std::size_t count, std::uint64_t* bits);

  std::vector<Load> loads_;
  std::vector<Step> steps_;
  Register result_ = 0;
  bool is_exact_ = true;
  std::optional<Band> band_;
  std::vector<Bounds> bounds_;
  Reals registers_;
  Positions positions_;
  Buffer<std::uint64_t> bits_;
  Buffer<std::uint64_t> passed_;
  Buffer<std::uint64_t> unsettled_;
};

}  // namespace skimdex
