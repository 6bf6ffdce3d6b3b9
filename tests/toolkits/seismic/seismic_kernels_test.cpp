#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <random>

#include "seismic/correlator.h"
#include "seismic/kernels.h"

namespace skimdex::seismic {
namespace {

void on_each_target(const std::function<void()>& check) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

double plain_sum(const seismic::PlacedSamples& a, const seismic::PlacedSamples& b, std::ptrdiff_t lag) {
  double sum = 0;
  for (std::ptrdiff_t i = 0; i < std::ssize(a.samples); ++i) {
    const std::ptrdiff_t other = i + lag + static_cast<std::ptrdiff_t>(a.offset - b.offset);
    if (other >= 0 && other < std::ssize(b.samples)) sum += double{a.samples[i]} * b.samples[other];
  }
  return sum;
}

TEST(SeismicKernels, CorrelateAsPlainSumsDo) {
  std::mt19937 random(1);
  std::vector<seismic::PlacedSamples> traces(6);
  std::vector<seismic::TracePair> pairs;
  for (std::uint32_t a = 0; a < traces.size(); ++a) {
    traces[a] = {random() % 20, Buffer<float>(2500 + random() % 50)};
    for (float& sample : traces[a].samples) sample = std::normal_distribution<float>(0, 0.02F)(random);
    for (std::uint32_t b = 0; b <= a; ++b) pairs.push_back({a, b});
  }
  on_each_target([&] {
    for (const std::ptrdiff_t max_lag : {1, 30, 200}) {
      std::size_t seen = 0;
      const auto check = [&](std::size_t pair, std::span<const float> sequence) {
        ++seen;
        ASSERT_EQ(std::ssize(sequence), 2 * max_lag + 1);
        for (std::ptrdiff_t lag = -max_lag; lag <= max_lag; ++lag)
          ASSERT_NEAR(sequence[lag + max_lag], plain_sum(traces[pairs[pair].a], traces[pairs[pair].b], lag), 2e-6);
        const auto magnitude = [](float value) { return std::abs(value); };
        EXPECT_EQ(&sequence[seismic::index_of_peak(sequence.data(), sequence.size(), false)],
                  &*std::ranges::max_element(sequence));
        EXPECT_EQ(&sequence[seismic::index_of_peak(sequence.data(), sequence.size(), true)],
                  &*std::ranges::max_element(sequence, {}, magnitude));
      };
      seismic::correlate(traces, pairs, max_lag, check, {.threads = 1});
      EXPECT_EQ(seen, pairs.size());
    }
  });
}

TEST(SeismicKernels, FilterEachLaneToTheSameBits) {
  const seismic::BandPass fresh = seismic::BandPass::of({5, 20}, 100, "a");
  on_each_target([&] {
    seismic::LaneState state{};
    for (std::size_t i = 0; i < fresh.sections.size(); ++i) {
      state.sections[i].gain.fill(fresh.sections[i].gain);
      state.sections[i].a1.fill(fresh.sections[i].a1);
      state.sections[i].a2.fill(fresh.sections[i].a2);
    }
    state.short_weight.fill(0.1);
    std::vector<seismic::LaneSample> samples(50);
    for (std::size_t lane = 0; lane < seismic::kLanes; ++lane) samples[lane].value[lane] = 1;
    seismic::filter_and_average(state, true, 1, samples);
    for (std::size_t lane = 0; lane < seismic::kLanes; ++lane) {
      seismic::BandPass filter = fresh;
      double mean = 0;
      for (std::size_t i = 0; i < samples.size(); ++i) {
        const double value = filter.next(i == lane ? 1 : 0);
        mean = 0.1 * (value * value) + (1 - 0.1) * mean;
        ASSERT_EQ(samples[i].short_mean[lane], mean);
      }
    }
  });
}

}  // namespace
}  // namespace skimdex::seismic
