#include "seismic/sta_lta.h"

namespace skimdex::seismic {
namespace {

constexpr double kMostLongSamples = 1e8;
/// A trigger that never ends would hold back all later tremors, and their waveforms.
constexpr std::int64_t kLongestTriggerInLtas = 10;
constexpr std::int64_t kSamplesInRound = 1024;

}  // namespace

void SlidingSum::turn() {
  for (std::size_t i = at_; i-- > 0;) values_[i] += values_[i + 1];
  at_ = 0;
  recent_ = 0;
}

void StaLta::restart() {
  if (options_.sta_s * grid_.rate_hz < 1 || options_.lta_s * grid_.rate_hz > kMostLongSamples) {
    fail(ErrorCode::kBadRequest, "at the {} Hz of {}, sta must be at least {} s, and lta at most {} s", grid_.rate_hz,
         sensor_, 1 / grid_.rate_hz, kMostLongSamples / grid_.rate_hz);
  }
  short_samples_ = static_cast<std::int64_t>(options_.sta_s * grid_.rate_hz);
  long_samples_ = static_cast<std::int64_t>(options_.lta_s * grid_.rate_hz);
  if (options_.band) filter_.emplace(*options_.band, grid_.rate_hz, sensor_);
  if (options_.is_classic) {
    short_sum_ = SlidingSum(short_samples_);
    long_sum_ = SlidingSum(long_samples_);
  }
  short_mean_ = long_mean_ = 0;
  samples_seen_ = 0;
  is_running_ = true;
}

void StaLta::end_trigger(std::int64_t last) {
  triggers_.push_back({grid_.time_at(*on_index_), grid_.time_at(last), sensor_, peak_ratio_});
  on_index_.reset();
}

void StaLta::judge(std::int64_t index, double ratio) {
  if (on_index_ && (!(ratio >= options_.off) || index - *on_index_ > kLongestTriggerInLtas * long_samples_))
    end_trigger(index - 1);
  if (!on_index_ && ratio >= options_.on) {
    on_index_ = index;
    peak_ratio_ = 0;
  }
  peak_ratio_ = std::max(peak_ratio_, ratio);
}

template <bool kIsClassic, bool kIsFiltered>
void StaLta::scan(std::span<const double> samples) {
  const double short_share = 1 / static_cast<double>(short_samples_);
  const double long_share = 1 / static_cast<double>(long_samples_);
  const std::int64_t first_judged = long_samples_ - (kIsClassic ? 1 : 0) - samples_seen_;
  // A little lower, so that only the ratio itself decides.
  const double near_on = options_.on * (1 - 1e-9);
  // Local copies stay in registers.
  std::optional<BandPass> filter = filter_;
  double short_mean = short_mean_;
  double long_mean = long_mean_;
  for (std::int64_t i = 0; i < std::ssize(samples); ++i) {
    const double value = kIsFiltered ? filter->next(samples[i] - offset_) : samples[i] - offset_;
    const double square = value * value;
    if constexpr (kIsClassic) {
      short_mean = short_sum_.next(square) * short_share;
      long_mean = long_sum_.next(square) * long_share;
    } else if (samples_seen_ + i > 0) {
      short_mean = short_share * square + (1 - short_share) * short_mean;
      long_mean = long_share * square + (1 - long_share) * long_mean;
    }
    if ((on_index_ || short_mean > near_on * long_mean) && i >= first_judged) [[unlikely]]
      judge(grid_.first + i, short_mean / long_mean);
  }
  filter_ = filter;
  short_mean_ = short_mean;
  long_mean_ = long_mean;
  samples_seen_ += std::ssize(samples);
  grid_.first += std::ssize(samples);
  has_warmed_up_ |= samples_seen_ > long_samples_;
}

void StaLta::feed(const Stretch& stretch) {
  if (stretch.origin != grid_.origin || stretch.rate_hz != grid_.rate_hz) close();
  grid_ = {stretch.origin, stretch.rate_hz, stretch.first};
  // The square of a greater one would overflow.
  const auto is_usable = [](double value) { return std::abs(value) < 1e140; };
  for (std::span<const double> rest = stretch.samples; !rest.empty();) {
    if (!is_usable(rest[0])) {
      close();
      ++grid_.first;
      rest = rest.subspan(1);
      continue;
    }
    if (!is_running_) restart();
    std::span round = rest.first(std::min<std::size_t>(rest.size(), kSamplesInRound - samples_seen_ % kSamplesInRound));
    round = {round.begin(), std::ranges::find_if_not(round, is_usable)};
    if (options_.is_classic) {
      filter_ ? scan<true, true>(round) : scan<true, false>(round);
    } else {
      filter_ ? scan<false, true>(round) : scan<false, false>(round);
    }
    rest = rest.subspan(round.size());
    if (samples_seen_ % kSamplesInRound != 0) continue;
    if (filter_) filter_->drop_tiny_state();
    if (short_mean_ < 1e-290) short_mean_ = 0;
    if (long_mean_ < 1e-290) long_mean_ = short_mean_ = 0;
  }
}

void StaLta::close() {
  if (on_index_) end_trigger(grid_.first - 1);
  is_running_ = false;
}

std::optional<Nanoseconds> StaLta::on_since() const {
  return on_index_ ? std::optional(grid_.time_at(*on_index_)) : std::nullopt;
}

}  // namespace skimdex::seismic
