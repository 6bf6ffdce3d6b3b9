#include "seismic/sta_lta.h"

namespace skimdex::seismic {
namespace {

constexpr double kMaxLongSamples = 1e8;
/// A trigger that never ends would hold back all later tremors, and their waveforms.
constexpr std::int64_t kLongestTriggerInLtas = 10;
/// The fast pre-check uses a slightly lower threshold, so that only the exact ratio decides.
constexpr double kPrecheckMargin = 1 - 1e-9;
constexpr std::int64_t kSamplesInRound = 128;

/// Rejects NaN, and values so large that their squares could overflow.
bool is_usable(double value) { return std::abs(value) < 1e140; }

}  // namespace

void StaLta::restart() {
  if (options_.sta_s * grid_.rate_hz < 1 || options_.lta_s * grid_.rate_hz > kMaxLongSamples) {
    fail(ErrorCode::kBadRequest, "at the {} Hz of {}, sta must be at least {} s, and lta at most {} s", grid_.rate_hz,
         sensor_, 1 / grid_.rate_hz, kMaxLongSamples / grid_.rate_hz);
  }
  short_samples_ = static_cast<std::int64_t>(options_.sta_s * grid_.rate_hz);
  long_samples_ = static_cast<std::int64_t>(options_.lta_s * grid_.rate_hz);
  if (options_.band) filter_ = BandPass::of(*options_.band, grid_.rate_hz, sensor_);
  if (options_.is_classic) {
    short_sum_ = SlidingSum(short_samples_);
    long_sum_ = SlidingSum(long_samples_);
  }
  short_mean_ = long_mean_ = 0;
  samples_seen_ = 0;
  is_running_ = true;
}

void StaLta::end_trigger(std::int64_t last) {
  triggers_.push_back({on_time_, grid_.time_at(last), sensor_, peak_ratio_});
  on_index_.reset();
}

void StaLta::update_trigger(std::int64_t index, double ratio) {
  if (on_index_ && (!(ratio >= options_.off) || index - *on_index_ > kLongestTriggerInLtas * long_samples_))
    end_trigger(index - 1);
  if (!on_index_ && ratio >= options_.on) {
    on_index_ = index;
    on_time_ = grid_.time_at(index);
    peak_ratio_ = 0;
  }
  peak_ratio_ = std::max(peak_ratio_, ratio);
}

std::span<const double> StaLta::next_round(const Recording::Channel& channel) {
  while (rest_.empty() ? segments_left_ > 0 : !is_usable(rest_[0])) {
    if (rest_.empty()) {
      const TraceSegment& segment = channel.segments[channel.segments.size() - segments_left_--];
      if (segment.first == 0) close();
      grid_ = {segment.origin, segment.rate_hz, segment.first};
      rest_ = segment.samples;
    } else {
      close();
      ++grid_.first;
      rest_ = rest_.subspan(1);
    }
  }
  if (rest_.empty()) return {};
  if (!is_running_) restart();
  const std::int64_t room = samples_seen_ == 0 ? 1 : kSamplesInRound - samples_seen_ % kSamplesInRound;
  return rest_.first(std::min<std::size_t>(rest_.size(), room));
}

void StaLta::load(LaneState& state, std::size_t lane) const {
  for (std::size_t i = 0; const BandPass::Section<double>& own : filter_.sections) {
    auto& [gain, a1, a2, first, second] = state.sections[i++];
    std::tie(gain[lane], a1[lane], a2[lane], first[lane], second[lane]) =
        std::tie(own.gain, own.a1, own.a2, own.first, own.second);
  }
  // The recursive means start from the second sample.
  state.short_weight[lane] = samples_seen_ == 0 ? 0 : 1 / static_cast<double>(short_samples_);
  state.long_weight[lane] = samples_seen_ == 0 ? 0 : 1 / static_cast<double>(long_samples_);
  state.short_mean[lane] = short_mean_;
  state.long_mean[lane] = long_mean_;
}

void StaLta::end_round(const LaneState& state, std::size_t lane, std::span<const LaneSample> samples) {
  const std::int64_t first_checked = long_samples_ - (options_.is_classic ? 1 : 0) - samples_seen_;
  if (options_.is_classic) {
    const double scale = static_cast<double>(long_samples_) / static_cast<double>(short_samples_);
    const double least_share = options_.on * kPrecheckMargin / scale;
    for (std::int64_t i = 0; i < std::ssize(samples); ++i) {
      const double short_sum = short_sum_.next(samples[i].value[lane]);
      const double long_sum = long_sum_.next(samples[i].value[lane]);
      if ((on_index_ || short_sum > least_share * long_sum) && i >= first_checked)
        update_trigger(grid_.first + i, scale * short_sum / long_sum);
    }
  } else if (on_index_ || state.excess[lane] > 0) {
    for (std::int64_t i = std::max<std::int64_t>(first_checked, 0); i < std::ssize(samples); ++i)
      update_trigger(grid_.first + i, samples[i].short_mean[lane] / samples[i].long_mean[lane]);
  }
  samples_seen_ += std::ssize(samples);
  grid_.first += std::ssize(samples);
  rest_ = rest_.subspan(samples.size());
  has_warmed_up_ |= samples_seen_ > long_samples_;
  // In silence, the state would sink to denormal numbers, which are slow.
  const auto kept = [&](double value, double least) {
    return samples_seen_ % kSamplesInRound == 0 && std::abs(value) < least ? 0 : value;
  };
  for (std::size_t i = 0; BandPass::Section<double>& own : filter_.sections) {
    own.first = kept(state.sections[i].first[lane], 1e-140);
    own.second = kept(state.sections[i++].second[lane], 1e-140);
  }
  short_mean_ = kept(state.short_mean[lane], 1e-280);
  long_mean_ = kept(state.long_mean[lane], 1e-300);
}

void StaLta::feed(std::span<StaLta> detectors, std::span<const Recording::Channel> channels) {
  for (std::size_t lane = 0; lane < detectors.size(); ++lane) detectors[lane].segments_left_ = channels[lane].fresh;
  const TriggerOptions& options = detectors[0].options_;
  alignas(sizeof(Lanes)) std::array<LaneSample, kSamplesInRound> room{};
  while (true) {
    LaneState state{};
    std::array<bool, kLanes> is_busy{};
    std::size_t count = room.size();
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const std::span round =
          lane < detectors.size() ? detectors[lane].next_round(channels[lane]) : std::span<const double>();
      is_busy[lane] = !round.empty();
      if (!is_busy[lane]) {
        for (LaneSample& sample : room) sample.value[lane] = 0;
        continue;
      }
      detectors[lane].load(state, lane);
      const double offset = detectors[lane].offset_;
      std::size_t taken = 0;
      for (const std::size_t most = std::min(count, round.size()); taken < most && is_usable(round[taken]); ++taken)
        room[taken].value[lane] = round[taken] - offset;
      count = taken;
    }
    if (std::ranges::count(is_busy, true) == 0) return;
    filter_and_average(state, options.band.has_value(), options.on * kPrecheckMargin, std::span(room).first(count));
    for (std::size_t lane = 0; lane < detectors.size(); ++lane) {
      if (is_busy[lane]) detectors[lane].end_round(state, lane, std::span(room).first(count));
    }
  }
}

void StaLta::close() {
  if (on_index_) end_trigger(grid_.first - 1);
  is_running_ = false;
}

std::optional<records::Nanoseconds> StaLta::on_since() const {
  return on_index_ ? std::optional(on_time_) : std::nullopt;
}

}  // namespace skimdex::seismic
