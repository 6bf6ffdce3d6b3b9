// A trace is cut into blocks, whose spectra serve all its pairs. As `a`, a block is padded with zeros; as `b`, with the
// samples around it. A pair sums the products over all blocks, and needs one inverse transform of a block's size.
#include "seismic/correlator.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "seismic/real_fft.h"
#include "tasks/parallel.h"

namespace skimdex::seismic {
namespace {

/// Fills `room` floats with up to `count` scaled samples from grid position `first`, and with zeros elsewhere.
void copy_from_grid(const PlacedSamples& trace, std::ptrdiff_t first, std::size_t count, float scale, float* out,
                    std::size_t room) {
  std::fill_n(out, room, 0.0F);
  const std::ptrdiff_t shift = first - static_cast<std::ptrdiff_t>(trace.offset);
  const std::ptrdiff_t end = std::min(static_cast<std::ptrdiff_t>(count), std::ssize(trace.samples) - shift);
  const float* samples = trace.samples.data();
  for (std::ptrdiff_t i = std::max<std::ptrdiff_t>(-shift, 0); i < end; ++i) out[i] = scale * samples[i + shift];
}

class Correlation {
 public:
  Correlation(const std::vector<PlacedSamples>& traces, const std::vector<TracePair>& pairs, std::size_t max_lag,
              const RunOptions& run)
      : traces_(traces), pairs_(pairs), max_lag_(max_lag), run_(run), slots_(2 * traces.size()) {
    for (const TracePair& pair : pairs) used_.insert(used_.end(), {2 * pair.a, 2 * pair.b + 1});
    std::ranges::sort(used_);
    used_.erase(std::ranges::unique(used_).begin(), used_.end());
    for (const std::size_t slot : used_)
      length_ = std::max(length_, traces[slot / 2].offset + traces[slot / 2].samples.size());
  }

  /// Returns the cheapest FFT size, or 0 if direct sums are cheaper. The costs are rough counts of CPU cycles.
  [[nodiscard]] std::size_t best_fft_size() const {
    const auto pairs = static_cast<double>(pairs_.size());
    double least = 0.06 * pairs * static_cast<double>(length_ * (lags() + 2));
    std::size_t best = 0;
    for (std::size_t power = 64; power < 16 * (length_ + lags()); power *= 2) {
      for (const std::size_t size : {power, power / 4 * 5, power / 2 * 3}) {
        if (size <= lags()) continue;
        const auto floats = static_cast<double>(size);
        const auto blocks = static_cast<double>(blocks_for(size));
        // A transform is slower if its arrays do not fit into the L1 cache.
        const double transform =
            (size * 2 * sizeof(float) <= 40 << 10 ? 0.15 : 0.25) * floats * std::log2(floats) + 200;
        const double cost = static_cast<double>(used_.size()) * blocks * (transform + floats) +
                            pairs * (0.4 * blocks * floats + transform);
        if (cost < least) std::tie(least, best) = std::pair(cost, size);
      }
    }
    return best;
  }

  void directly(const SequenceVisitor& visitor) {
    const std::size_t room = padded(length_) + lags() + kPadding;
    make_room(room);
    tasks::parallel_for_each(used_.size(), run_, [&](std::size_t i) {
      const std::size_t slot = used_[i];
      copy_from_grid(traces_[slot / 2], first_of(slot, 0), room, 1, slots_[slot], room);
    });
    tasks::parallel_for_each(pairs_.size(), run_, [&](std::size_t pair) {
      const AlignedFloats sequence(lags() + 3);
      correlate_directly(as_a(pair), as_b(pair), padded(length_), lags(), sequence.at());
      visitor(pair, {sequence.at(), lags()});
    });
  }

  void by_fft(std::size_t size, const SequenceVisitor& visitor) {
    const RealFft& fft = RealFft::of(size);
    const std::size_t floats = padded(size + 2);
    transform_traces(fft, size, floats);
    // Pairs are grouped by a few traces `a`, whose spectra stay in the CPU cache while the traces `b` stream past.
    std::vector<std::size_t> order(pairs_.size());
    std::iota(order.begin(), order.end(), 0);
    const auto group_of = [&](std::size_t pair) { return std::pair(pairs_[pair].a / kPairsAtOnce, pairs_[pair].b); };
    std::ranges::sort(order, {}, group_of);
    std::vector<std::span<const std::size_t>> groups;
    for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
      while (end < std::min(order.size(), first + kPairsAtOnce) && group_of(order[end]) == group_of(order[first]))
        ++end;
      groups.emplace_back(&order[first], end - first);
    }
    const std::size_t share = groups.size() / 64 + 1;
    tasks::parallel_for_each((groups.size() + share - 1) / share, run_, [&](std::size_t number) {
      const AlignedFloats sums(kPairsAtOnce * floats);
      const AlignedFloats sequence(size);
      const AlignedFloats scratch(floats);
      for (const auto& group :
           std::span(groups).subspan(number * share, std::min(share, groups.size() - number * share))) {
        std::array<const float*, kPairsAtOnce> a{};
        std::array<float*, kPairsAtOnce> out{};
        for (std::size_t i = 0; i < kPairsAtOnce; ++i) {
          a[i] = as_a(group[std::min(i, group.size() - 1)]);
          out[i] = sums.at(i * floats);
        }
        sum_cross_spectra(a, as_b(group[0]), blocks_for(size), floats, out);
        for (std::size_t i = 0; i < group.size(); ++i) {
          fft.inverse(out[i], scratch.at(), sequence.at());
          visitor(group[i], {sequence.at(), lags()});
        }
      }
    });
  }

 private:
  [[nodiscard]] std::size_t lags() const { return 2 * max_lag_ + 1; }
  [[nodiscard]] std::size_t blocks_for(std::size_t size) const { return (length_ - 1) / (size - 2 * max_lag_) + 1; }
  [[nodiscard]] const float* as_a(std::size_t pair) const { return slots_[2 * pairs_[pair].a]; }
  [[nodiscard]] const float* as_b(std::size_t pair) const { return slots_[2 * pairs_[pair].b + 1]; }
  [[nodiscard]] std::ptrdiff_t first_of(std::size_t slot, std::size_t start) const {
    return static_cast<std::ptrdiff_t>(start - slot % 2 * max_lag_);
  }

  void make_room(std::size_t floats_of_each) {
    memory_ = AlignedFloats(used_.size() * padded(floats_of_each));
    for (std::size_t i = 0; i < used_.size(); ++i) slots_[used_[i]] = memory_.at(i * padded(floats_of_each));
  }

  void transform_traces(const RealFft& fft, std::size_t size, std::size_t floats) {
    const std::size_t step = size - 2 * max_lag_;
    make_room(blocks_for(size) * floats);
    tasks::parallel_for_each(used_.size(), run_, [&](std::size_t i) {
      const std::size_t slot = used_[i];
      const bool is_b = slot % 2 == 1;
      const AlignedFloats block(size);
      const AlignedFloats scratch(floats);
      for (std::size_t number = 0; number < blocks_for(size); ++number) {
        const float scale = is_b ? 1 : 0.25F / static_cast<float>(size);
        copy_from_grid(traces_[slot / 2], first_of(slot, number * step), is_b ? size : step, scale, block.at(), size);
        float* spectrum = slots_[slot] + number * floats;
        std::fill(spectrum + size, spectrum + floats, 0.0F);
        fft.forward(block.at(), scratch.at(), spectrum);
      }
    });
  }

  const std::vector<PlacedSamples>& traces_;
  const std::vector<TracePair>& pairs_;
  std::size_t max_lag_;
  const RunOptions& run_;
  /// Slot 2i holds trace i prepared as `a`, and slot 2i + 1 holds it prepared as `b`.
  std::vector<float*> slots_;
  AlignedFloats memory_;
  std::vector<std::size_t> used_;
  std::size_t length_ = 0;
};

}  // namespace

void correlate(const std::vector<PlacedSamples>& traces, const std::vector<TracePair>& pairs, std::size_t max_lag,
               const SequenceVisitor& visitor, const RunOptions& run) {
  if (pairs.empty()) return;
  Correlation correlation(traces, pairs, max_lag, run);
  const std::size_t size = correlation.best_fft_size();
  size == 0 ? correlation.directly(visitor) : correlation.by_fft(size, visitor);
}

}  // namespace skimdex::seismic
