#include "seismic/kernels.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "seismic/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace skimdex::seismic::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, kPadding>;
using Vector = hn::Vec<Tag>;

void sum_cross_spectra(const std::array<const float*, kPairsAtOnce>& a, const float* b, std::size_t blocks,
                       std::size_t floats, const std::array<float*, kPairsAtOnce>& out) {
#if HWY_TARGET == HWY_SCALAR
  for (std::size_t pair = 0; pair < kPairsAtOnce; ++pair) {
    std::fill_n(out[pair], floats, 0.0F);
    for (std::size_t at = 0; at < blocks * floats; at += 2) {
      out[pair][at % floats] += a[pair][at] * b[at] + a[pair][at + 1] * b[at + 1];
      out[pair][at % floats + 1] += a[pair][at] * b[at + 1] - a[pair][at + 1] * b[at];
    }
  }
#else
  const Tag tag;
  // A few blocks at a time, so that the reads form few streams.
  constexpr std::size_t kBlocksAtOnce = 4;
  for (std::size_t first = 0; first < blocks; first += kBlocksAtOnce) {
    const std::size_t end = std::min(blocks, first + kBlocksAtOnce) * floats;
    for (std::size_t i = 0; i < floats; i += hn::Lanes(tag)) {
      Vector sum0 = first == 0 ? hn::Zero(tag) : hn::LoadU(tag, out[0] + i);
      Vector sum1 = first == 0 ? hn::Zero(tag) : hn::LoadU(tag, out[1] + i);
      Vector sum2 = first == 0 ? hn::Zero(tag) : hn::LoadU(tag, out[2] + i);
      Vector sum3 = first == 0 ? hn::Zero(tag) : hn::LoadU(tag, out[3] + i);
      for (std::size_t at = first * floats + i; at < end; at += floats) {
        const Vector straight = hn::LoadU(tag, b + at);
        const Vector turned = hn::Reverse2(tag, hn::OddEven(straight, hn::Neg(straight)));
        const auto add = [&](const float* own, Vector sum) HWY_ATTR {
          const Vector value = hn::LoadU(tag, own + at);
          return hn::MulAdd(hn::DupOdd(value), turned, hn::MulAdd(hn::DupEven(value), straight, sum));
        };
        sum0 = add(a[0], sum0);
        sum1 = add(a[1], sum1);
        sum2 = add(a[2], sum2);
        sum3 = add(a[3], sum3);
      }
      hn::StoreU(sum0, tag, out[0] + i);
      hn::StoreU(sum1, tag, out[1] + i);
      hn::StoreU(sum2, tag, out[2] + i);
      hn::StoreU(sum3, tag, out[3] + i);
    }
  }
#endif
}

void correlate_directly(const float* a, const float* b, std::size_t count, std::size_t lags, float* out) {
  const Tag tag;
  constexpr std::size_t kSamplesInCache = 2048;
  std::fill_n(out, lags + 3, 0.0F);
  for (std::size_t first = 0; first < count; first += kSamplesInCache) {
    for (std::size_t lag = 0; lag < lags; lag += 4) {
      Vector sum0 = hn::Zero(tag);
      Vector sum1 = sum0;
      Vector sum2 = sum0;
      Vector sum3 = sum0;
      for (std::size_t i = first; i < std::min(count, first + kSamplesInCache); i += hn::Lanes(tag)) {
        const Vector own = hn::LoadU(tag, a + i);
        sum0 = hn::MulAdd(own, hn::LoadU(tag, b + i + lag), sum0);
        sum1 = hn::MulAdd(own, hn::LoadU(tag, b + i + lag + 1), sum1);
        sum2 = hn::MulAdd(own, hn::LoadU(tag, b + i + lag + 2), sum2);
        sum3 = hn::MulAdd(own, hn::LoadU(tag, b + i + lag + 3), sum3);
      }
      out[lag] += hn::ReduceSum(tag, sum0);
      out[lag + 1] += hn::ReduceSum(tag, sum1);
      out[lag + 2] += hn::ReduceSum(tag, sum2);
      out[lag + 3] += hn::ReduceSum(tag, sum3);
    }
  }
}

std::size_t place_of_peak(const float* values, std::size_t count, bool takes_magnitude) {
  const Tag tag;
  const auto load = [&](std::size_t at) HWY_ATTR {
    const Vector own = hn::LoadNOr(hn::Set(tag, values[0]), tag, values + at, count - at);
    return takes_magnitude ? hn::Abs(own) : own;
  };
  Vector greatest = load(0);
  for (std::size_t at = 0; at < count; at += hn::Lanes(tag)) greatest = hn::Max(greatest, load(at));
  greatest = hn::MaxOfLanes(tag, greatest);
  for (std::size_t at = 0; at < count; at += hn::Lanes(tag)) {
    const auto is_peak = hn::Eq(load(at), greatest);
    if (!hn::AllFalse(tag, is_peak)) return at + hn::FindKnownFirstTrue(tag, is_peak);
  }
  return 0;
}

}  // namespace
}  // namespace skimdex::seismic::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace skimdex::seismic {

HWY_EXPORT(sum_cross_spectra);
HWY_EXPORT(correlate_directly);
HWY_EXPORT(place_of_peak);

void sum_cross_spectra(const std::array<const float*, kPairsAtOnce>& a, const float* b, std::size_t blocks,
                       std::size_t floats, const std::array<float*, kPairsAtOnce>& out) {
  HWY_DYNAMIC_DISPATCH(sum_cross_spectra)(a, b, blocks, floats, out);
}

void correlate_directly(const float* a, const float* b, std::size_t count, std::size_t lags, float* out) {
  HWY_DYNAMIC_DISPATCH(correlate_directly)(a, b, count, lags, out);
}

std::size_t place_of_peak(const float* values, std::size_t count, bool takes_magnitude) {
  return HWY_DYNAMIC_DISPATCH(place_of_peak)(values, count, takes_magnitude);
}

}  // namespace skimdex::seismic
#endif
