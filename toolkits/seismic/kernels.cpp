#include "seismic/kernels.h"

#include <hwy/cache_control.h>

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
  const Tag tag;
  // Only a few blocks are summed at a time, so that few streams of memory are read at once.
  constexpr std::size_t kBlocksAtOnce = 4;
  constexpr std::size_t kFloatsAhead = 512;
  for (std::size_t first = 0; first < blocks; first += kBlocksAtOnce) {
    const std::size_t end = std::min(blocks, first + kBlocksAtOnce) * floats;
    for (std::size_t i = 0; i < floats; i += hn::Lanes(tag)) {
      Vector sum0 = first == 0 ? hn::Zero(tag) : hn::LoadU(tag, out[0] + i);
      Vector sum1 = first == 0 ? hn::Zero(tag) : hn::LoadU(tag, out[1] + i);
      Vector sum2 = first == 0 ? hn::Zero(tag) : hn::LoadU(tag, out[2] + i);
      Vector sum3 = first == 0 ? hn::Zero(tag) : hn::LoadU(tag, out[3] + i);
      for (std::size_t at = first * floats + i; at < end; at += floats) {
        hwy::Prefetch(b + at + kFloatsAhead);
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
}

void fold_spectrum(const float* in, const float* twiddles, std::size_t half, float* out) {
  const Tag tag;
  for (std::size_t i = 0; i < 2 * half; i += hn::Lanes(tag)) {
    const Vector own = hn::LoadU(tag, in + i);
    const Vector mirrored = hn::Reverse(tag, hn::LoadU(tag, in + 2 * half + 2 - i - hn::Lanes(tag)));
    const Vector other = hn::ComplexConj(hn::Reverse2(tag, mirrored));
    hn::StoreU(hn::MulComplexAdd(hn::LoadU(tag, twiddles + i), hn::Sub(own, other), hn::Add(own, other)), tag, out + i);
  }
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

void filter_and_average(LaneState& state, bool is_filtered, double ratio, std::span<LaneSample> samples) {
  const hn::CappedTag<double, kLanes> tag;
  for (std::size_t lane = 0; lane < kLanes; lane += hn::Lanes(tag)) {
    const auto load = [&](const Lanes& values) HWY_ATTR { return hn::LoadU(tag, &values[lane]); };
    // A local copy cannot be aliased, so it stays in registers.
    std::array sections = state.sections;
    const auto short_weight = load(state.short_weight);
    const auto long_weight = load(state.long_weight);
    const auto short_rest = hn::Sub(hn::Set(tag, 1), short_weight);
    const auto long_rest = hn::Sub(hn::Set(tag, 1), long_weight);
    auto short_mean = load(state.short_mean);
    auto long_mean = load(state.long_mean);
    auto excess = hn::Zero(tag);
    for (LaneSample& sample : samples) {
      auto value = load(sample.value);
      for (std::size_t i = 0; is_filtered && i < sections.size(); ++i) {
        BandPass::Section<Lanes>& section = sections[i];
        const auto scaled = hn::Mul(load(section.gain), value);
        value = hn::Add(scaled, load(section.first));
        hn::StoreU(hn::Sub(load(section.second), hn::Mul(load(section.a1), value)), tag, &section.first[lane]);
        hn::StoreU(hn::Sub(hn::Neg(scaled), hn::Mul(load(section.a2), value)), tag, &section.second[lane]);
      }
      value = hn::Mul(value, value);
      short_mean = hn::Add(hn::Mul(short_weight, value), hn::Mul(short_rest, short_mean));
      long_mean = hn::Add(hn::Mul(long_weight, value), hn::Mul(long_rest, long_mean));
      excess = hn::Max(excess, hn::Sub(short_mean, hn::Mul(hn::Set(tag, ratio), long_mean)));
      hn::StoreU(value, tag, &sample.value[lane]);
      hn::StoreU(short_mean, tag, &sample.short_mean[lane]);
      hn::StoreU(long_mean, tag, &sample.long_mean[lane]);
    }
    state.sections = sections;
    hn::StoreU(short_mean, tag, &state.short_mean[lane]);
    hn::StoreU(long_mean, tag, &state.long_mean[lane]);
    hn::StoreU(excess, tag, &state.excess[lane]);
  }
}

std::size_t index_of_peak(const float* values, std::size_t count, bool takes_magnitude) {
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
HWY_EXPORT(filter_and_average);
HWY_EXPORT(fold_spectrum);
HWY_EXPORT(index_of_peak);

void fold_spectrum(const float* in, const float* twiddles, std::size_t half, float* out) {
  HWY_DYNAMIC_DISPATCH(fold_spectrum)(in, twiddles, half, out);
}

void filter_and_average(LaneState& state, bool is_filtered, double ratio, std::span<LaneSample> samples) {
  HWY_DYNAMIC_DISPATCH(filter_and_average)(state, is_filtered, ratio, samples);
}

void sum_cross_spectra(const std::array<const float*, kPairsAtOnce>& a, const float* b, std::size_t blocks,
                       std::size_t floats, const std::array<float*, kPairsAtOnce>& out) {
  HWY_DYNAMIC_DISPATCH(sum_cross_spectra)(a, b, blocks, floats, out);
}

void correlate_directly(const float* a, const float* b, std::size_t count, std::size_t lags, float* out) {
  HWY_DYNAMIC_DISPATCH(correlate_directly)(a, b, count, lags, out);
}

std::size_t index_of_peak(const float* values, std::size_t count, bool takes_magnitude) {
  return HWY_DYNAMIC_DISPATCH(index_of_peak)(values, count, takes_magnitude);
}

}  // namespace skimdex::seismic
#endif
