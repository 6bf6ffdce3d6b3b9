#include "aggregate/binning.h"

#include "aggregate/kernels.h"

#include <algorithm>

#include "base/fail.h"

namespace skimdex::aggregate {
namespace {

constexpr std::uint64_t kDefaultBins = 20;
constexpr std::uint64_t kMaxBins = 100'000;
constexpr double kMaxUnitBins = 50;
/// Differences of edges stay finite.
constexpr double kMaxEdge = 1e300;

/// Rounds to 15 digits, so that an edge is the 0.3 that a cut would name, and not a neighbouring double.
double as_typed(long double edge) { return std::strtod(fmt::format("{:.15g}", edge).c_str(), nullptr); }

/// Returns the least of 1, 2 and 5 times a power of ten that is not below `least`.
double round_step(double least) {
  const double decade = std::pow(10.0, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * decade >= least) return factor * decade;
  }
  return 10 * decade;
}

}  // namespace

void Binning::require_bin_count(std::uint64_t bins) {
  if (bins > kMaxBins) fail(ErrorCode::kBadRequest, "a histogram has at most {} bins, and not {}", kMaxBins, bins);
}

Binning::Binning(const HistogramOptions& options) : edges_(options.edges) {
  if (edges_.size() < 2) fail(ErrorCode::kBadRequest, "a histogram needs at least two edges");
  if (edges_.size() > 2 && options.bins != 0)
    fail(ErrorCode::kBadRequest, "give all edges or the number of bins, not both");
  const std::uint64_t bins = edges_.size() > 2 ? edges_.size() - 1 : options.bins == 0 ? kDefaultBins : options.bins;
  require_bin_count(bins);
  if (!std::ranges::all_of(edges_, [](double edge) { return std::abs(edge) <= kMaxEdge; })) {
    fail(ErrorCode::kBadRequest, "the edges of a histogram must lie between -{0} and {0}", kMaxEdge);
  }
  const auto ascends = [&] { return std::ranges::adjacent_find(edges_, std::greater_equal()) == edges_.end(); };
  if (!ascends()) fail(ErrorCode::kBadRequest, "the edges of a histogram must ascend");
  if (edges_.size() > 2) return;
  const long double low = edges_[0];
  const long double high = edges_[1];
  edges_.resize(bins + 1, edges_[1]);
  for (std::uint64_t i = 1; i < bins; ++i) {
    const long double edge = low + (high - low) * i / bins;
    edges_[i] = std::abs(edge) < (high - low) * 1e-15 ? 0 : as_typed(edge);
  }
  bins_in_unit_ = static_cast<double>(bins / (high - low));
  if (!ascends() || !std::isfinite(bins_in_unit_))
    fail(ErrorCode::kBadRequest, "the range is too narrow for {} bins", bins);
  slack_ = 0;
  for (std::size_t i = 0; i < edges_.size(); ++i)
    slack_ = std::max(slack_, std::abs(place_among_bins(edges_[i], edges_[0], bins_in_unit_) - static_cast<double>(i)));
}

void Binning::check() const {
  std::ignore = Binning(HistogramOptions{.bins = edges_.size() == 2 ? 1U : 0U, .edges = edges_});
  const double bins = bins_in_unit_ * (edges_.back() - edges_.front());
  if (!(bins >= 0 && bins <= 2 * kMaxBins)) fail(ErrorCode::kBadRequest, "the bins do not fit the edges");
}

Binning Binning::around(double least, double greatest, bool are_integers, std::uint64_t bins) {
  least = std::clamp(least, -kMaxEdge / 100, kMaxEdge / 100);
  greatest = std::clamp(greatest, least, kMaxEdge / 100);
  const auto wanted = static_cast<double>(bins == 0 ? kDefaultBins : bins);
  // Edges must differ within their 15 digits.
  const double least_step = std::max(1e-12 * std::max(std::abs(least), std::abs(greatest)), are_integers ? 1 : 1e-200);
  const bool wants_units = least == greatest || (are_integers && greatest - least < kMaxUnitBins);
  const double step = round_step(std::max(least_step, wants_units ? 1 : (greatest - least) / kDefaultBins));
  double first = std::floor(least / step);
  if (as_typed(first * step) > least) --first;
  double count = std::floor(greatest / step) + 1 - first;
  if (as_typed((first + count) * step) <= greatest) ++count;
  // Integers need bins of a whole width, or some bins would get more values than others.
  if (are_integers && bins != 0) count = std::ceil(count * step / wanted) * wanted / step;
  return Binning({.bins = bins == 0 ? static_cast<std::uint64_t>(count) : bins,
                  .edges = {as_typed(first * step), as_typed((first + count) * step)}});
}

void Binning::bins_of(std::span<const double> values, std::uint32_t* bins) const {
  if (!guess_bins(edges_, bins_in_unit_, slack_, values, bins)) return;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (bins[i] == kNoGuess) bins[i] = std::isnan(values[i]) ? edges_.size() + 1 : search(values[i]);
  }
}

std::size_t Binning::search(double value) const { return std::ranges::upper_bound(edges_, value) - edges_.begin(); }

}  // namespace skimdex::aggregate
