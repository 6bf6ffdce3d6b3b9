// The range of a segment's event numbers says little if its files have numbers from all over a sample, as simulated
// files do. A filter lists the largest gaps in that range, so that a pick need not open the segment.
#pragma once

#include "tag_index/records.h"

namespace skimdex::tag_index {

/// Divides a range of event numbers into at most 2²² equal buckets.
class EventBuckets {
 public:
  explicit EventBuckets(const IdColumn& range);

  /// `event` must lie in the range. Its low 64 bits tell its bucket.
  [[nodiscard]] std::uint32_t of(std::uint64_t event) const { return (event - least_) >> shift_; }
  [[nodiscard]] std::uint32_t count() const { return count_; }

 private:
  std::uint64_t least_;
  int shift_;
  std::uint32_t count_;
};

class EventFilterWriter {
 public:
  explicit EventFilterWriter(const IdColumn& range) : buckets_(range), is_used_(buckets_.count() / 64 + 1, 0) {}

  void add(std::uint64_t event) {
    const std::uint32_t bucket = buckets_.of(event);
    is_used_[bucket / 64] |= std::uint64_t{1} << (bucket % 64);
  }
  /// Returns the filter, or an empty text if it would rule out less than half of the range.
  [[nodiscard]] std::string finish() const;

 private:
  EventBuckets buckets_;
  Buffer<std::uint64_t> is_used_;
};

/// Returns false if a segment with this filter and this range, in which `event` lies, does not have that event.
bool may_have_event(std::string_view filter, const IdColumn& range, expr::Wide event);

}  // namespace skimdex::tag_index
