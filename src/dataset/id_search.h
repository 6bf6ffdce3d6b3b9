#pragma once

#include "dataset/event_id.h"
#include "dataset/matches.h"
#include "skimdex/run_options.h"

namespace skimdex {

/// The places of some ids in a snapshot.
class IdSearch {
 public:
  /// Throws if an id is wrong, or does not fit the dataset's id columns.
  IdSearch(const Snapshot& snapshot, const std::vector<std::string>& ids, const RunOptions& run);

  /// In dataset order, each event once.
  void for_each(const MatchVisitor& visitor) const;
  [[nodiscard]] std::vector<std::string> not_found() const;
  /// Tells of ids with several places, and of events that could not be searched.
  void notify_doubts(const RunOptions& run) const;

 private:
  struct Hit {
    std::uint32_t extent;
    std::uint32_t row;
    /// An index into `wanted_`.
    std::size_t id;

    auto operator<=>(const Hit&) const = default;
  };

  [[nodiscard]] std::vector<Hit> search(std::uint32_t segment, std::span<const std::uint32_t> extents) const;

  const Snapshot& snapshot_;
  std::vector<EventId> given_;
  /// Sorted, each once.
  std::vector<EventId> wanted_;
  std::vector<std::uint64_t> places_;
  std::vector<Hit> hits_;
  std::uint64_t unsearched_events_ = 0;
};

}  // namespace skimdex
