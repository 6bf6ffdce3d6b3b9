// Selects records by id. An id is a tuple of integers, held in fields that the user names.
#pragma once

#include <atomic>

#include "records/batch.h"

namespace skimdex::pipeline {

/// An encoded id. Keys sort bytewise in the same order as their ids.
using IdKey = std::string;

/// Returns nullopt unless the event has an id whose fields are all integers.
std::optional<IdKey> id_key_of(const Event& event);

/// Keeps the events whose ids were requested, and tracks which of those ids were found.
class IdFilter {
 public:
  struct Range {
    IdKey first;
    IdKey last;
    std::string text;
  };

  /// `names`, if any, replace each event's id fields. Empty `ids` select all events. Throws if an id is malformed.
  IdFilter(std::vector<std::string> names, const std::vector<std::string>& ids);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// Returns the requested ranges, sorted by first id.
  [[nodiscard]] const std::vector<Range>& ranges() const { return ranges_; }
  /// Throws unless the requested ids have as many fields as `names`.
  void require_fields(const std::vector<std::string>& names) const;
  /// Sets the id fields of the live events, and rejects the events that were not requested. Thread-safe.
  void apply(records::EventBatch& batch);
  [[nodiscard]] std::vector<std::string> not_found() const;

 private:
  bool wants(const IdKey& key);

  std::vector<std::string> names_;
  std::vector<Range> ranges_;
  /// Both vectors are parallel to `ranges_`. The first holds the running maximum of the ranges' last ids.
  std::vector<IdKey> max_last_ids_;
  std::vector<std::atomic<bool>> was_found_;
};

}  // namespace skimdex::pipeline
