#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "expr/kernels.h"

namespace skimdex::expr {

/// No function takes more arguments, which functions.cpp checks at compile time. Callers size their buffers by this.
inline constexpr std::size_t kMaxMathArity = 4;

/// A function from reals to a real, or to a truth value.
struct MathFunction {
  std::string_view name;
  std::size_t arity = 0;
  double (*call)(const double* args) = nullptr;
  bool gives_flag = false;
  /// True for a function such as hour(), which takes Unix seconds and returns a whole number.
  bool is_calendar_part = false;
  /// If set, this computes many values at once, and the same ones as `call`.
  std::optional<RealFunction> kernel;
};

std::span<const MathFunction> math_functions();
const MathFunction* find_math(std::string_view name, std::size_t arity);

/// Returns a function's name without its namespace, spelled as in <cmath>: "atan2" for "TMath::ATan2".
std::string canonical_function(std::string_view name);

/// Returns the value of a named constant, such as M_PI.
std::optional<double> math_constant(std::string_view name);

}  // namespace skimdex::expr
