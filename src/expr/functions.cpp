#include "expr/functions.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <numbers>

#include "base/text.h"

namespace skimdex::expr {
namespace {

using std::numbers::pi;

/// Returns the angle from `a` to `b`, within ±π, as ROOT::VecOps does.
double delta_phi(double a, double b) {
  const double turn = std::fmod(b - a, 2 * pi);
  if (std::abs(turn) <= pi) return turn;
  return turn - std::copysign(2 * pi, turn);
}

double delta_r_squared(const double* x) {
  const double phi = delta_phi(x[2], x[3]);
  return (x[0] - x[1]) * (x[0] - x[1]) + phi * phi;
}

double log_gamma(const double* x) {
  int sign = 0;
  return ::lgamma_r(x[0], &sign);  // std::lgamma writes a global.
}

int exponent_of(double value) { return std::isnan(value) ? 0 : static_cast<int>(std::clamp(value, -1e4, 1e4)); }

/// Returns `part(date, time_of_day)` for a Unix time, or NaN if the time is too far from 1970.
template <typename Part>
double calendar_part(double unix_seconds, const Part& part) {
  if (!(std::abs(unix_seconds) < 2.5e11)) return NAN;
  const std::chrono::sys_seconds time{std::chrono::seconds(static_cast<std::int64_t>(std::floor(unix_seconds)))};
  const std::chrono::sys_days day = std::chrono::floor<std::chrono::days>(time);
  return static_cast<double>(part(std::chrono::year_month_day(day), std::chrono::hh_mm_ss(time - day)));
}

template <RealFunction kKernel>
constexpr MathFunction with_kernel(std::string_view name, std::size_t arity) {
  const auto call = [](const double* x) {
    const std::array<const double*, kMaxMathArity> args{x, x + 1, x + 2, x + 3};
    double result = 0;
    apply_to_reals(kKernel, args.data(), 1, &result);
    return result;
  };
  return {.name = name, .arity = arity, .call = call, .kernel = kKernel};
}

/// Returns the chance that χ² with `x[1]` degrees of freedom exceeds `x[0]`, as TMath::Prob does.
double chi_squared_tail(const double* x) {
  constexpr double kMaxDegrees = 1e6;
  const double degrees = std::trunc(x[1]);
  const double half = x[0] / 2;
  if (std::isnan(half) || !(degrees <= kMaxDegrees)) return NAN;
  if (degrees <= 0 || half < 0 || std::isinf(half)) return 0;
  if (half == 0) return 1;
  // Each two more degrees add one term of Poisson's form. An odd number starts from the normal distribution.
  const bool is_odd = std::fmod(degrees, 2) == 1;
  double tail = is_odd ? std::erfc(std::sqrt(half)) : 0;
  for (int term = 0; term < static_cast<int>(degrees / 2); ++term) {
    const double next_power = term + (is_odd ? 1.5 : 1);
    tail += std::exp((next_power - 1) * std::log(half) - half - log_gamma(&next_power));
  }
  return std::min(tail, 1.0);
}

double phi_within_pi(const double* x) {
  const double rest = std::remainder(x[0], 2 * pi);
  return rest == pi ? -pi : rest;
}

// clang-format off
#define SKIMDEX_CALENDAR(name, part) MathFunction{name, 1, [](const double* x) { \
  return calendar_part(x[0], []([[maybe_unused]] auto date, [[maybe_unused]] auto clock) { return part; }); }, false, true}
#define SKIMDEX_CONSTANT(name, value) MathFunction{name, 0, [](const double*) { return value; }}
#define SKIMDEX_UNARY(name) MathFunction{#name, 1, [](const double* x) { return std::name(x[0]); }}
#define SKIMDEX_BINARY(name) MathFunction{#name, 2, [](const double* x) { return std::name(x[0], x[1]); }}
#define SKIMDEX_TEST(name) MathFunction{#name, 1, [](const double* x) { return std::name(x[0]) ? 1.0 : 0.0; }, true}

constexpr std::array kFunctions = {
    SKIMDEX_UNARY(cbrt), SKIMDEX_UNARY(exp), SKIMDEX_UNARY(exp2), SKIMDEX_UNARY(expm1),
    SKIMDEX_UNARY(log), SKIMDEX_UNARY(log2), SKIMDEX_UNARY(log10), SKIMDEX_UNARY(log1p), SKIMDEX_UNARY(logb),
    SKIMDEX_UNARY(sin), SKIMDEX_UNARY(cos), SKIMDEX_UNARY(tan), SKIMDEX_UNARY(asin), SKIMDEX_UNARY(acos),
    SKIMDEX_UNARY(atan), SKIMDEX_UNARY(sinh), SKIMDEX_UNARY(cosh), SKIMDEX_UNARY(tanh), SKIMDEX_UNARY(asinh),
    SKIMDEX_UNARY(acosh), SKIMDEX_UNARY(atanh), SKIMDEX_UNARY(erf), SKIMDEX_UNARY(erfc), SKIMDEX_UNARY(tgamma),
    SKIMDEX_UNARY(floor), SKIMDEX_UNARY(ceil), SKIMDEX_UNARY(trunc), SKIMDEX_UNARY(round), SKIMDEX_UNARY(rint),
    SKIMDEX_BINARY(atan2), SKIMDEX_BINARY(hypot), SKIMDEX_BINARY(fmod), SKIMDEX_BINARY(remainder),
    SKIMDEX_BINARY(copysign), SKIMDEX_BINARY(fdim), SKIMDEX_BINARY(nextafter),
    SKIMDEX_TEST(isnan), SKIMDEX_TEST(isinf), SKIMDEX_TEST(isfinite), SKIMDEX_TEST(isnormal), SKIMDEX_TEST(signbit),
    SKIMDEX_CONSTANT("pi", pi), SKIMDEX_CONSTANT("twopi", 2 * pi), SKIMDEX_CONSTANT("piover2", pi / 2),
    SKIMDEX_CONSTANT("piover4", pi / 4), SKIMDEX_CONSTANT("invpi", 1 / pi), SKIMDEX_CONSTANT("e", std::numbers::e),
    SKIMDEX_CONSTANT("radtodeg", 180 / pi), SKIMDEX_CONSTANT("degtorad", pi / 180),
    SKIMDEX_CONSTANT("sqrt2", std::numbers::sqrt2), SKIMDEX_CONSTANT("ln10", std::numbers::ln10),
    SKIMDEX_CONSTANT("infinity", HUGE_VAL), SKIMDEX_CONSTANT("quietnan", double{NAN}),
    SKIMDEX_CALENDAR("year", int{date.year()}), SKIMDEX_CALENDAR("month", unsigned{date.month()}),
    SKIMDEX_CALENDAR("day", unsigned{date.day()}), SKIMDEX_CALENDAR("weekday", std::chrono::weekday(date).iso_encoding()),
    SKIMDEX_CALENDAR("hour", clock.hours().count()), SKIMDEX_CALENDAR("minute", clock.minutes().count()),
    MathFunction{"lgamma", 1, log_gamma},
    with_kernel<RealFunction::kSqrt>("sqrt", 1), with_kernel<RealFunction::kSquare>("sq", 1),
    MathFunction{"prob", 2, chi_squared_tail}, MathFunction{"Phi_mpi_pi", 1, phi_within_pi},
    // The formulas of four-vectors use these.
    with_kernel<RealFunction::kSin>("vector::sin", 1), with_kernel<RealFunction::kCos>("vector::cos", 1),
    with_kernel<RealFunction::kSinh>("vector::sinh", 1), with_kernel<RealFunction::kWrapAngle>("vector::wrap", 1),
    with_kernel<RealFunction::kSignedSqrt>("vector::root", 1), with_kernel<RealFunction::kEnergy>("vector::energy", 3),
    with_kernel<RealFunction::kMass>("vector::mass", 4),
    MathFunction{"double", 1, [](const double* x) { return x[0]; }},
    MathFunction{"float", 1, [](const double* x) { return double{static_cast<float>(x[0])}; }},
    MathFunction{"ldexp", 2, [](const double* x) { return std::ldexp(x[0], exponent_of(x[1])); }},
    MathFunction{"hypot", 3, [](const double* x) { return std::hypot(x[0], x[1], x[2]); }},
    MathFunction{"fma", 3, [](const double* x) { return std::fma(x[0], x[1], x[2]); }},
    MathFunction{"lerp", 3, [](const double* x) { return std::lerp(x[0], x[1], x[2]); }},
    MathFunction{"DeltaPhi", 2, [](const double* x) { return delta_phi(x[0], x[1]); }},
    MathFunction{"DeltaR2", 4, delta_r_squared},
    MathFunction{"DeltaR", 4, [](const double* x) { return std::sqrt(delta_r_squared(x)); }},
};

constexpr auto kSynonyms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"fabs", "abs"}, {"labs", "abs"}, {"llabs", "abs"}, {"fmin", "min"}, {"fmax", "max"}, {"power", "pow"},
    {"nearbyint", "rint"}, {"nint", "rint"}, {"lrint", "rint"}, {"llrint", "rint"}, {"lround", "round"},
    {"llround", "round"}, {"floornint", "floor"}, {"ceilnint", "ceil"}, {"scalbn", "ldexp"}, {"gamma", "tgamma"},
    {"lngamma", "lgamma"}, {"finite", "isfinite"}, {"long", "int"},
});
// clang-format on

static_assert(std::ranges::max(kFunctions, {}, &MathFunction::arity).arity <= kMaxMathArity, "raise kMaxMathArity");

}  // namespace

std::span<const MathFunction> math_functions() { return kFunctions; }

const MathFunction* find_math(std::string_view name, std::size_t arity) {
  const auto* found = std::ranges::find_if(
      kFunctions, [&](const MathFunction& function) { return function.name == name && function.arity == arity; });
  return found == kFunctions.end() ? nullptr : found;
}

std::string canonical_function(std::string_view name) {
  for (const std::string_view space : {"std::", "ROOT::", "VecOps::", "Math::", "VectorUtil::", "TVector2::"}) {
    if (name.starts_with(space)) name.remove_prefix(space.size());
  }
  constexpr std::string_view kTMath = "TMath::";
  std::string bare = name.starts_with(kTMath) ? lower_case(name.substr(kTMath.size())) : std::string(name);
  for (const auto& [synonym, canonical] : kSynonyms) {
    if (bare == synonym) return std::string(canonical);
  }
  return bare;
}

std::optional<double> math_constant(std::string_view name) {
  if (name == "M_PI" || name == "pi") return pi;
  if (name == "M_PI_2") return pi / 2;
  if (name == "M_E") return std::numbers::e;
  if (name == "M_SQRT2") return std::numbers::sqrt2;
  if (name == "INFINITY" || name == "inf") return HUGE_VAL;
  if (name == "NAN" || name == "nan") return NAN;
  return std::nullopt;
}

}  // namespace skimdex::expr
