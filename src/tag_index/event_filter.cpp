#include "tag_index/event_filter.h"

#include <bit>

#include "tag_index/kernels.h"

namespace skimdex::tag_index {
namespace {

constexpr int kBucketBits = 22;
/// This keeps a filter within 32 kB.
constexpr std::size_t kMaxGaps = 4096;

/// Buckets that hold no event, without `end`.
struct Gap {
  std::uint32_t begin;
  std::uint32_t end;
};

}  // namespace

EventBuckets::EventBuckets(const IdColumn& range) : least_(static_cast<std::uint64_t>(range.least)) {
  const auto span = static_cast<std::uint64_t>(range.greatest - range.least);
  shift_ = std::max(static_cast<int>(std::bit_width(span)) - kBucketBits, 0);
  count_ = (span >> shift_) + 1;
}

std::string EventFilterWriter::finish() const {
  if (2 * count_bits(is_used_) > buckets_.count()) return {};
  std::vector<Gap> gaps;
  std::uint32_t next = 0;
  for (std::size_t word = 0; word < is_used_.size(); ++word) {
    for (std::uint64_t bits = is_used_[word]; bits != 0; bits &= bits - 1) {
      const auto bucket = static_cast<std::uint32_t>(64 * word + std::countr_zero(bits));
      if (bucket > next) gaps.push_back({next, bucket});
      next = bucket + 1;
    }
  }
  const auto length_of = [](const Gap& gap) { return gap.end - gap.begin; };
  if (gaps.size() > kMaxGaps) {
    std::ranges::nth_element(gaps, gaps.begin() + kMaxGaps, std::greater(), length_of);
    gaps.resize(kMaxGaps);
    std::ranges::sort(gaps, {}, &Gap::begin);
  }
  std::uint64_t ruled_out = 0;
  for (const Gap& gap : gaps) ruled_out += length_of(gap);
  return std::string(2 * ruled_out < buckets_.count() ? "" : bytes_of(gaps));
}

bool may_have_event(std::string_view filter, const IdColumn& range, expr::Wide event) {
  const std::uint32_t bucket = EventBuckets(range).of(static_cast<std::uint64_t>(event));
  const std::span<const Gap> gaps = values_in<Gap>(filter);
  const auto gap = std::ranges::upper_bound(gaps, bucket, {}, &Gap::end);
  return gap == gaps.end() || gap->begin > bucket;
}

}  // namespace skimdex::tag_index
