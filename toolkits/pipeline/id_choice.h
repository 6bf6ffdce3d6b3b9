// Ids of records: any number of integers, in fields that the experiment names.
#pragma once

#include <atomic>

#include "records/batch.h"

namespace skimdex {

/// Bytes that sort as the ids do.
using IdKey = std::string;

/// Nothing unless it has an id, all of whose fields are integers.
std::optional<IdKey> id_key_of(const Event& event);

/// The events that a run wants, and which of them have turned up.
class IdChoice {
 public:
  struct Range {
    IdKey first;
    IdKey last;
    std::string text;
  };

  /// With `names`, those are each event's id. With no `ids`, all events are wanted. Throws if one is malformed.
  IdChoice(std::vector<std::string> names, const std::vector<std::string>& ids);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// Sorted by their first ids.
  [[nodiscard]] const std::vector<Range>& ranges() const { return ranges_; }
  /// Throws unless the ids that are wanted have these fields.
  void require_fields(const std::vector<std::string>& names) const;
  /// Gives the live events their ids, and rejects those that are not wanted. Thread-safe.
  void apply(EventBatch& batch);
  [[nodiscard]] std::vector<std::string> not_found() const;

 private:
  bool wants(const IdKey& key);

  std::vector<std::string> names_;
  std::vector<Range> ranges_;
  /// These two are in step with the ranges. The first holds the greatest last id so far.
  std::vector<IdKey> reaches_;
  std::vector<std::atomic<bool>> was_found_;
};

}  // namespace skimdex
