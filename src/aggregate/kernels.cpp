#include "aggregate/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aggregate/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace skimdex::aggregate::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

bool guess_bins(std::span<const double> edges, double bins_in_unit, double slack, std::span<const double> values,
                std::uint32_t* bins) {
  const hn::ScalableTag<double> d;
  const hn::Rebind<std::int32_t, decltype(d)> narrow;
  const hn::Rebind<std::uint32_t, decltype(d)> stored;
  const hn::RebindToSigned<decltype(d)> wide;
  const auto half = hn::Set(d, 0.5);
  const auto sure_distance = hn::Set(d, 0.5 - 2 * slack - 1e-9);
  const auto first_edge = hn::Set(d, edges.front());
  const auto last_edge = hn::Set(d, edges.back());
  const auto last_guess = hn::Set(d, static_cast<double>(edges.size() - 2));
  const auto overflow = hn::Set(d, static_cast<double>(edges.size()));
  const auto no_guess = hn::Set(d, static_cast<std::int32_t>(kNoGuess));
  auto least = hn::Zero(d);
  const auto bins_of = [&](auto value) __attribute__((always_inline)) HWY_ATTR {
    const auto scaled = hn::Mul(hn::Sub(value, first_edge), hn::Set(d, bins_in_unit));
    const auto guess = hn::Min(hn::Floor(hn::IfThenElseZero(hn::Gt(scaled, hn::Zero(d)), scaled)), last_guess);
    const auto is_below = hn::Lt(value, first_edge);
    const auto is_above = hn::Ge(value, last_edge);
    const auto is_clear = hn::Lt(hn::Abs(hn::Sub(hn::Sub(scaled, guess), half)), sure_distance);
    auto bin = hn::Add(guess, hn::Set(d, 1));
    if (!hn::AllTrue(d, hn::Or(hn::Or(is_below, is_above), hn::Or(is_clear, hn::Eq(value, first_edge))))) {
      const auto at = hn::PromoteTo(wide, hn::DemoteInRangeTo(narrow, guess));
      const auto is_inside = hn::And(hn::Ge(value, hn::GatherIndex(d, edges.data(), at)),
                                     hn::Lt(value, hn::GatherIndex(d, edges.data() + 1, at)));
      bin = hn::IfThenElse(hn::Or(hn::Or(is_below, is_above), is_inside), bin, no_guess);
      least = hn::Min(least, bin);
    }
    bin = hn::IfThenZeroElse(is_below, hn::IfThenElse(is_above, overflow, bin));
    return hn::BitCast(stored, hn::DemoteInRangeTo(narrow, bin));
  };
  std::size_t i = 0;
  for (; i + hn::Lanes(d) <= values.size(); i += hn::Lanes(d))
    hn::StoreU(bins_of(hn::LoadU(d, values.data() + i)), stored, bins + i);
  if (const std::size_t rest = values.size() - i; rest > 0)
    hn::StoreN(bins_of(hn::LoadNOr(first_edge, d, values.data() + i, rest)), stored, bins + i, rest);
  return hn::ReduceMin(d, least) < 0;
}

}  // namespace
}  // namespace skimdex::aggregate::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace skimdex::aggregate {

HWY_EXPORT(guess_bins);

bool guess_bins(std::span<const double> edges, double bins_in_unit, double slack, std::span<const double> values,
                std::uint32_t* bins) {
  return HWY_DYNAMIC_DISPATCH(guess_bins)(edges, bins_in_unit, slack, values, bins);
}

}  // namespace skimdex::aggregate
#endif
