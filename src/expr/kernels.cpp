#include "expr/kernels.h"

#include <cmath>
#include <numbers>

#include "expr/combination_schedule.h"
#include "expr/nearest_mass.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "expr/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace skimdex::expr::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<double, kRunPadding / sizeof(double)>;
using IntegerTag = hn::RebindToSigned<Tag>;
using Vector = hn::Vec<Tag>;
using std::numbers::pi;

HWY_INLINE Vector all(double value) { return hn::Set(Tag(), value); }

/// Sets `out[i] = function(args[i]...)`.
template <typename Function, typename... Args>
HWY_INLINE void transform(std::size_t count, double* out, Function function, const Args*... args) {
  const Tag d;
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) hn::StoreU(function(hn::LoadU(d, args + i)...), d, out + i);
  if (i < count) hn::StoreN(function(hn::LoadN(d, args + i, count - i)...), d, out + i, count - i);
}

/// These loops are simple enough for the compiler to vectorise.
template <typename Result, typename Operation>
HWY_INLINE void for_pairs(RealOperand a, RealOperand b, std::size_t count, Result* out, Operation operation) {
  if (a.values == nullptr) {
    for (std::size_t i = 0; i < count; ++i) out[i] = operation(a.constant, b.values[i]);
  } else if (b.values == nullptr) {
    for (std::size_t i = 0; i < count; ++i) out[i] = operation(a.values[i], b.constant);
  } else {
    for (std::size_t i = 0; i < count; ++i) out[i] = operation(a.values[i], b.values[i]);
  }
}

void combine_reals(Op link, RealOperand a, RealOperand b, std::size_t count, double* out) {
  const auto run = [&](auto operation) HWY_ATTR {
    if (a.values == nullptr)
      return transform(count, out, [&](Vector y) HWY_ATTR { return operation(all(a.constant), y); }, b.values);
    if (b.values == nullptr)
      return transform(count, out, [&](Vector x) HWY_ATTR { return operation(x, all(b.constant)); }, a.values);
    transform(count, out, operation, a.values, b.values);
  };
  switch (link) {
    case Op::kAdd: return run([](Vector x, Vector y) HWY_ATTR { return hn::Add(x, y); });
    case Op::kSubtract: return run([](Vector x, Vector y) HWY_ATTR { return hn::Sub(x, y); });
    case Op::kMultiply: return run([](Vector x, Vector y) HWY_ATTR { return hn::Mul(x, y); });
    case Op::kDivide: return run([](Vector x, Vector y) HWY_ATTR { return hn::Div(x, y); });
    case Op::kMinimum:
      return run([](Vector x, Vector y) HWY_ATTR { return hn::IfThenElse(hn::Or(hn::Lt(y, x), hn::IsNaN(x)), y, x); });
    default:
      return run([](Vector x, Vector y) HWY_ATTR { return hn::IfThenElse(hn::Or(hn::Gt(y, x), hn::IsNaN(x)), y, x); });
  }
}

void compare_reals(Op link, RealOperand a, RealOperand b, std::size_t count, std::uint8_t* HWY_RESTRICT out) {
  switch (link) {
    case Op::kLess: return for_pairs(a, b, count, out, [](double x, double y) HWY_ATTR { return x < y; });
    case Op::kLessEqual: return for_pairs(a, b, count, out, [](double x, double y) HWY_ATTR { return x <= y; });
    case Op::kGreater: return for_pairs(a, b, count, out, [](double x, double y) HWY_ATTR { return x > y; });
    case Op::kGreaterEqual: return for_pairs(a, b, count, out, [](double x, double y) HWY_ATTR { return x >= y; });
    case Op::kEqual: return for_pairs(a, b, count, out, [](double x, double y) HWY_ATTR { return x == y; });
    default: return for_pairs(a, b, count, out, [](double x, double y) HWY_ATTR { return x != y; });
  }
}

constexpr double inverse_factorial(int n) {
  double factorial = 1;
  for (int i = 2; i <= n; ++i) factorial *= i;
  return 1 / factorial;
}

/// Returns 1/first! + y/(first + step)! + y²/(first + 2 step)! + ..., with `kTerms` terms. It halves the series again
/// and again (Estrin's scheme), so that its multiplications need not wait for each other.
template <int kFirst, int kStep, int kTerms>
HWY_INLINE Vector taylor_series(Vector y) {
  if constexpr (kTerms == 1) {
    constexpr double kCoefficient = inverse_factorial(kFirst);
    return all(kCoefficient);
  } else {
    const Vector squared = hn::Mul(y, y);
    return hn::Add(taylor_series<kFirst, 2 * kStep, (kTerms + 1) / 2>(squared),
                   hn::Mul(y, taylor_series<kFirst + kStep, 2 * kStep, kTerms / 2>(squared)));
  }
}

/// Adding this rounds a small real to an integer, which then stands in the lowest bits.
constexpr double kRounder = 0x1.8p52;
/// Up to here, the reduction of an angle below is exact enough.
constexpr double kMaxFastAngle = 1e5;
constexpr double kMaxFastExponent = 700;

/// Returns sin(x), or with `kIsCosine` cos(x), from a series on [-π/2, π/2].
template <bool kIsCosine>
HWY_INLINE Vector sine(Vector x) {
  // π in three parts. The first two are short, so that their products with a number of turns are exact.
  constexpr double kPiHigh = 0x1.921fb544p+1;
  constexpr double kPiMiddle = 0x1.0b4611a6p-33;
  constexpr double kPiLow = 0x1.3198a2e037073p-68;
  const Vector shift = all(kIsCosine ? 0.5 : 0);
  const Vector rounded = hn::Add(hn::Add(hn::Mul(x, all(1 / pi)), shift), all(kRounder));
  const Vector turns = hn::Sub(hn::Sub(rounded, all(kRounder)), shift);
  Vector rest = x;
  for (const double part : {kPiHigh, kPiMiddle, kPiLow}) rest = hn::Sub(rest, hn::Mul(turns, all(part)));
  const Vector minus_squared = hn::Neg(hn::Mul(rest, rest));
  const Vector value = hn::Add(rest, hn::Mul(hn::Mul(rest, minus_squared), taylor_series<3, 2, 10>(minus_squared)));
  return hn::Xor(value, hn::BitCast(Tag(), hn::ShiftLeft<63>(hn::BitCast(IntegerTag(), rounded))));
}

HWY_INLINE Vector hyperbolic_sine(Vector x) {
  constexpr double kLog2High = 0x1.62e42fefp-1;
  constexpr double kLog2Low = 0x1.473de6af278edp-34;
  const Vector size = hn::Abs(x);
  const Vector rounded = hn::Add(hn::Mul(size, all(std::numbers::log2e)), all(kRounder));
  const Vector doublings = hn::Sub(rounded, all(kRounder));
  const Vector rest = hn::Sub(hn::Sub(size, hn::Mul(doublings, all(kLog2High))), hn::Mul(doublings, all(kLog2Low)));
  const Vector power = hn::BitCast(
      Tag(), hn::Add(hn::ShiftLeft<52>(hn::BitCast(IntegerTag(), rounded)), hn::BitCast(IntegerTag(), all(1))));
  // Working with exp(x) - 1 keeps the digits of a small result.
  const Vector of_rest = hn::Add(rest, hn::Mul(hn::Mul(rest, rest), taylor_series<2, 1, 12>(rest)));
  const Vector less_one = hn::Add(hn::Mul(power, of_rest), hn::Sub(power, all(1)));
  return hn::CopySignToAbs(hn::Mul(hn::Add(less_one, hn::Div(less_one, hn::Add(less_one, all(1)))), all(0.5)), x);
}

/// Applies `fast` to the arguments up to `limit`, and the C library's `slow` to the others.
template <typename Fast>
HWY_INLINE void transform_within(double limit, const double* x, std::size_t count, double* out, Fast fast,
                                 double (*slow)(double)) {
  const auto either = [&](Vector some) HWY_ATTR {
    const Tag d;
    const Vector results = fast(some);
    if (HWY_LIKELY(hn::AllTrue(d, hn::Le(hn::Abs(some), all(limit))))) return results;
    std::array<double, kRunPadding / sizeof(double)> args{};
    auto mended = args;
    hn::StoreU(some, d, args.data());
    hn::StoreU(results, d, mended.data());
    for (std::size_t i = 0; i < args.size(); ++i) mended[i] = std::abs(args[i]) <= limit ? mended[i] : slow(args[i]);
    return hn::LoadU(d, mended.data());
  };
  transform(count, out, either, x);
}

HWY_INLINE Vector square(Vector x) { return hn::Mul(x, x); }
HWY_INLINE Vector signed_sqrt(Vector x) { return hn::CopySignToAbs(hn::Sqrt(hn::Abs(x)), x); }

HWY_INLINE Vector squared_mass(Vector px, Vector py, Vector pz, Vector energy) {
  return hn::Sub(square(energy), hn::Add(hn::Add(square(px), square(py)), square(pz)));
}

HWY_INLINE Vector mass(Vector px, Vector py, Vector pz, Vector energy) {
  return signed_sqrt(squared_mass(px, py, pz, energy));
}

void apply_to_reals(RealFunction function, const double* const* args, std::size_t count, double* out) {
  const double* first = args[0];
  const auto unary = [&](auto operation) HWY_ATTR { transform(count, out, operation, first); };
  switch (function) {
    case RealFunction::kAbs: return unary([](Vector x) HWY_ATTR { return hn::Abs(x); });
    case RealFunction::kNegate: return unary([](Vector x) HWY_ATTR { return hn::Neg(x); });
    case RealFunction::kSqrt: return unary([](Vector x) HWY_ATTR { return hn::Sqrt(x); });
    case RealFunction::kSquare: return unary([](Vector x) HWY_ATTR { return square(x); });
    case RealFunction::kSignedSqrt: return unary([](Vector x) HWY_ATTR { return signed_sqrt(x); });
    case RealFunction::kSin:
      return transform_within(
          kMaxFastAngle, first, count, out, [](Vector x) HWY_ATTR { return sine<false>(x); }, std::sin);
    case RealFunction::kCos:
      return transform_within(
          kMaxFastAngle, first, count, out, [](Vector x) HWY_ATTR { return sine<true>(x); }, std::cos);
    case RealFunction::kSinh:
      return transform_within(
          kMaxFastExponent, first, count, out, [](Vector x) HWY_ATTR { return hyperbolic_sine(x); }, std::sinh);
    case RealFunction::kWrapAngle:
      return unary([](Vector x) HWY_ATTR {
        return hn::Sub(x, hn::Mul(hn::Floor(hn::Add(hn::Mul(x, all(0.5 / pi)), all(0.5))), all(2 * pi)));
      });
    case RealFunction::kEnergy: {
      const auto energy = [](Vector pt, Vector pz, Vector mass) HWY_ATTR {
        const Vector squared = hn::Add(hn::Add(square(pt), square(pz)), hn::Mul(mass, hn::Abs(mass)));
        return hn::Sqrt(hn::IfThenZeroElse(hn::Lt(squared, all(0)), squared));
      };
      return transform(count, out, energy, first, args[1], args[2]);
    }
    case RealFunction::kMass:
      return transform(
          count, out, [](Vector x, Vector y, Vector z, Vector t) HWY_ATTR { return mass(x, y, z, t); }, first, args[1],
          args[2], args[3]);
  }
}

// Runs are short and of many lengths, so the next kernels take whole steps, and let each run overwrite what the one
// before it wrote past its end.

void copy_runs(std::span<const Run> runs, int slot, const void* elements, std::size_t width, void* out) {
  auto* to = static_cast<std::uint8_t*>(out);
  for (const Run& run : runs) {
    const std::uint8_t* from = static_cast<const std::uint8_t*>(elements) + run.starts[slot] * width;
    const std::size_t bytes = run.lanes * width;
    const hn::CappedTag<std::uint8_t, kRunPadding> d;
    for (std::size_t i = 0; i < bytes; i += hn::Lanes(d)) hn::StoreU(hn::LoadU(d, from + i), d, to + i);
    to += bytes;
  }
}

template <std::size_t kTerms>
HWY_INLINE void mass_of_terms(std::span<const Run> runs, std::array<VectorsOfRuns, kTerms> terms,
                              double* HWY_RESTRICT out) {
  const Tag d;
  for (const Run& run : runs) {
    std::array<std::size_t, kTerms> starts{};
    for (std::size_t term = 0; term < kTerms; ++term) starts[term] = run.starts[terms[term].slot];
    const std::size_t lanes = run.lanes;
    for (std::size_t i = 0; i < lanes; i += hn::Lanes(d)) {
      const auto sum = [&](std::size_t component) HWY_ATTR {
        Vector total = hn::LoadU(d, terms[0].components[component] + starts[0] + i);
        for (std::size_t term = 1; term < kTerms; ++term)
          total = hn::Add(total, hn::LoadU(d, terms[term].components[component] + starts[term] + i));
        return total;
      };
      hn::StoreU(mass(sum(0), sum(1), sum(2), sum(3)), d, out + i);
    }
    out += lanes;
  }
}

void mass_of_runs(std::span<const Run> runs, std::span<const VectorsOfRuns> terms, double* out) {
  if (terms.size() == 2) return mass_of_terms<2>(runs, {terms[0], terms[1]}, out);
  mass_of_terms<3>(runs, {terms[0], terms[1], terms[2]}, out);
}

template <bool kWantsGreatest>
HWY_INLINE void keep_best(std::span<const Run> runs, const double* values, double* all_best, std::int64_t* all_codes) {
  const Tag d;
  const IntegerTag di;
  for (const Run& run : runs) {
    double* best = all_best + run.first_lane;
    std::int64_t* codes = all_codes + run.first_lane;
    const std::size_t lanes = run.lanes;
    const auto code = hn::Set(di, run.code);
    for (std::size_t i = 0; i < lanes; i += hn::Lanes(d)) {
      const Vector value = hn::LoadU(d, values + i);
      const Vector old = hn::LoadU(d, best + i);
      auto wins = hn::AndNot(kWantsGreatest ? hn::Le(value, old) : hn::Ge(value, old), hn::Eq(value, value));
      if (lanes - i < hn::Lanes(d)) wins = hn::And(wins, hn::FirstN(d, lanes - i));
      hn::StoreU(hn::IfThenElse(wins, value, old), d, best + i);
      hn::StoreU(hn::IfThenElse(hn::RebindMask(di, wins), code, hn::LoadU(di, codes + i)), di, codes + i);
    }
    values += lanes;
  }
}

void keep_best_of_runs(std::span<const Run> runs, const double* values, bool wants_greatest, double* best,
                       std::int64_t* codes) {
  wants_greatest ? keep_best<true>(runs, values, best, codes) : keep_best<false>(runs, values, best, codes);
}

/// The particles of some rows, one row in each lane. Where a row has no more, they are NaN.
class ParticlesInLanes {
 public:
  /// Returns the greatest number of particles.
  std::uint32_t load(const NearestMassSearch& search, std::span<const std::uint32_t> rows) {
    const std::uint32_t* offsets = search.offsets->data();
    const std::uint32_t most = offsets[rows[0] + 1] - offsets[rows[0]];
    values_.resize(most * kStride);
    if (rows.size() < kLanes || offsets[rows.back() + 1] - offsets[rows.back()] < most) std::ranges::fill(values_, NAN);
    const std::array components = search.components;
    for (std::size_t lane = 0; lane < rows.size(); ++lane) {
      double* to = values_.data() + lane;
      for (std::size_t from = offsets[rows[lane]], end = offsets[rows[lane] + 1]; from < end; ++from, to += kStride) {
        for (std::size_t component = 0; component < 4; ++component)
          to[component * kLanes] = components[component][from];
      }
    }
    return most;
  }

  struct Sum {
    Vector px, py, pz, energy;
  };
  [[nodiscard]] HWY_INLINE Sum at(std::size_t position) const {
    const Tag d;
    const double* first = values_.data() + position * kStride;
    return {hn::LoadU(d, first), hn::LoadU(d, first + kLanes), hn::LoadU(d, first + 2 * kLanes),
            hn::LoadU(d, first + 3 * kLanes)};
  }
  [[nodiscard]] HWY_INLINE Sum added(const Sum& sum, std::size_t position) const {
    const Sum more = at(position);
    return {hn::Add(sum.px, more.px), hn::Add(sum.py, more.py), hn::Add(sum.pz, more.pz),
            hn::Add(sum.energy, more.energy)};
  }

  static constexpr std::size_t kLanes = hn::MaxLanes(Tag());

 private:
  static constexpr std::size_t kStride = 4 * kLanes;
  Reals values_;
};

/// The squares of the masses that lie within some distance of a wanted one, with a margin for rounding.
class MassWindow {
 public:
  /// A distance that is NaN leaves out no mass.
  HWY_INLINE MassWindow(Vector wanted, Vector distance) {
    const Vector reach = hn::Add(distance, hn::MulAdd(hn::Add(distance, hn::Abs(wanted)), all(1e-12), all(1e-100)));
    low_ = hn::Mul(hn::Sub(wanted, reach), hn::Abs(hn::Sub(wanted, reach)));
    high_ = hn::Mul(hn::Add(wanted, reach), hn::Abs(hn::Add(wanted, reach)));
  }

  [[nodiscard]] HWY_INLINE bool has_none_of(Vector squares) const {
    return hn::AllTrue(Tag(), hn::Or(hn::IsNaN(squares), hn::Or(hn::Lt(squares, low_), hn::Gt(squares, high_))));
  }

 private:
  Vector low_;
  Vector high_;
};

void find_nearest_masses(const NearestMassSearch& search, std::span<const std::uint32_t> rows, std::int64_t* codes) {
  // Roots take most of the time. Among this many combinations few are the best so far, and the others need none.
  constexpr double kManyCombinations = 200;
  constexpr std::size_t kLanes = ParticlesInLanes::kLanes;
  const IntegerTag di;
  const int bits = bits_of_position(search.arity);
  const Vector wanted = all(search.mass);
  ParticlesInLanes particles;
  for (; !rows.empty(); rows = rows.subspan(std::min(kLanes, rows.size()))) {
    const std::span<const std::uint32_t> own = rows.first(std::min(kLanes, rows.size()));
    const std::int64_t count = particles.load(search, own);
    // As integers, distances sort as they do as reals, and a NaN lies above infinity. Comparing integers is quicker.
    auto best = hn::Add(hn::BitCast(di, all(HUGE_VAL)), hn::Set(di, 1));
    auto best_code = hn::Set(di, -1);
    const bool skips_far_masses = combinations_of(count, search.arity) > kManyCombinations;
    MassWindow window(wanted, all(HUGE_VAL));
    const auto try_last_particles = [&](const ParticlesInLanes::Sum& others, std::int64_t code_of_others,
                                        std::int64_t first) HWY_ATTR {
      auto code = hn::Set(di, code_of_others << bits | first);
      for (std::int64_t last = first; last < count; ++last, code = hn::Add(code, hn::Set(di, 1))) {
        const ParticlesInLanes::Sum sum = particles.added(others, last);
        const Vector squares = squared_mass(sum.px, sum.py, sum.pz, sum.energy);
        if (skips_far_masses && window.has_none_of(squares)) continue;
        const auto distance = hn::BitCast(di, hn::Abs(hn::Sub(signed_sqrt(squares), wanted)));
        const auto wins = hn::Lt(distance, best);
        best = hn::IfThenElse(wins, distance, best);
        best_code = hn::IfThenElse(wins, code, best_code);
        if (skips_far_masses) window = MassWindow(wanted, hn::BitCast(Tag(), best));
      }
    };
    for (std::int64_t i = 0; i + search.arity <= count; ++i) {
      if (search.arity == 2) try_last_particles(particles.at(i), i, i + 1);
      for (std::int64_t j = i + 1; search.arity == 3 && j + 1 < count; ++j)
        try_last_particles(particles.added(particles.at(i), j), i << bits | j, j + 1);
    }
    std::array<std::int64_t, kLanes> found{};
    hn::StoreU(best_code, di, found.data());
    for (std::size_t lane = 0; lane < own.size(); ++lane) codes[own[lane]] = found[lane];
  }
}

}  // namespace
}  // namespace skimdex::expr::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace skimdex::expr {

HWY_EXPORT(combine_reals);
HWY_EXPORT(compare_reals);
HWY_EXPORT(apply_to_reals);
HWY_EXPORT(copy_runs);
HWY_EXPORT(mass_of_runs);
HWY_EXPORT(keep_best_of_runs);
HWY_EXPORT(find_nearest_masses);

void combine_reals(Op link, RealOperand a, RealOperand b, std::size_t count, double* out) {
  if (count > 0) HWY_DYNAMIC_DISPATCH(combine_reals)(link, a, b, count, out);
}

void compare_reals(Op link, RealOperand a, RealOperand b, std::size_t count, std::uint8_t* out) {
  if (count > 0) HWY_DYNAMIC_DISPATCH(compare_reals)(link, a, b, count, out);
}

void apply_to_reals(RealFunction function, const double* const* args, std::size_t count, double* out) {
  HWY_DYNAMIC_DISPATCH(apply_to_reals)(function, args, count, out);
}

void copy_runs(std::span<const Run> runs, int slot, const void* elements, std::size_t width, void* out) {
  HWY_DYNAMIC_DISPATCH(copy_runs)(runs, slot, elements, width, out);
}

void mass_of_runs(std::span<const Run> runs, std::span<const VectorsOfRuns> terms, double* out) {
  HWY_DYNAMIC_DISPATCH(mass_of_runs)(runs, terms, out);
}

void keep_best_of_runs(std::span<const Run> runs, const double* values, bool wants_greatest, double* best,
                       std::int64_t* codes) {
  HWY_DYNAMIC_DISPATCH(keep_best_of_runs)(runs, values, wants_greatest, best, codes);
}

void find_nearest_masses(const NearestMassSearch& search, std::span<const std::uint32_t> rows, std::int64_t* codes) {
  HWY_DYNAMIC_DISPATCH(find_nearest_masses)(search, rows, codes);
}

}  // namespace skimdex::expr
#endif
