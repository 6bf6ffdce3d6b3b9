#include "aggregate/binning.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace skimdex::aggregate {
namespace {

/// Values at each edge and beside it, among others that let the kernel skip its look at the edges.
std::vector<double> hard_values(const std::vector<double>& edges, std::mt19937_64& random) {
  std::vector<double> values{NAN, HUGE_VAL, -HUGE_VAL, -0.0};
  std::uniform_real_distribution<double> inside(edges.front(), edges.back());
  for (const double edge : edges) {
    for (const double value : {edge, std::nextafter(edge, -HUGE_VAL), std::nextafter(edge, HUGE_VAL)}) {
      values.push_back(value);
      std::generate_n(std::back_inserter(values), 8, [&] { return inside(random); });
    }
  }
  return values;
}

TEST(Binning, PutsEachValueBetweenItsEdges) {
  std::mt19937_64 random(24);  // NOLINT(bugprone-random-generator-seed)
  std::vector<HistogramOptions> all{{.bins = 10, .edges = {0, 1}},
                                    {.bins = 7, .edges = {1e13, 1e13 + 3}},
                                    {.bins = 1000, .edges = {-3.2, 3.2}},
                                    {.bins = 3, .edges = {-1e300, 1e300}},
                                    {.edges = {-1, 0, 0.1, 50}}};
  for (int i = 0; i < 50; ++i) {
    const double low = std::uniform_real_distribution<double>(-1000, 1000)(random);
    all.push_back(
        {.bins = 1 + random() % 200, .edges = {low, low + std::exp2(static_cast<double>(random() % 30) - 20)}});
  }
  for (const HistogramOptions& options : all) {
    const Binning binning(options);
    const std::vector<double>& edges = binning.edges();
    const std::vector<double> values = hard_values(edges, random);
    std::vector<std::uint32_t> bins(values.size());
    binning.bins_of(values, bins.data());
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto at_or_below = static_cast<std::size_t>(std::ranges::upper_bound(edges, values[i]) - edges.begin());
      ASSERT_EQ(bins[i], std::isnan(values[i]) ? edges.size() + 1 : at_or_below) << values[i];
    }
  }
}

}  // namespace
}  // namespace skimdex::aggregate
