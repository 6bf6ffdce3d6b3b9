#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace skimdex {

/// A function from reals to a real, or to a truth value.
struct MathFunction {
  std::string_view name;
  std::size_t arity = 0;
  double (*call)(const double* args) = nullptr;
  bool gives_flag = false;
  /// Such as hour(). It takes Unix seconds, and gives a whole number.
  bool is_of_calendar = false;
};

std::span<const MathFunction> math_functions();
const MathFunction* find_math(std::string_view name, std::size_t arity);

/// A function's name without its namespace, in the spelling of <cmath>: "atan2" for "TMath::ATan2".
std::string canonical_function(std::string_view name);

/// The value of a name such as M_PI.
std::optional<double> math_constant(std::string_view name);

}  // namespace skimdex
