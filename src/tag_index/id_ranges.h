// Sets of ids that are given as ranges: lumi masks, and ranges of events.
#pragma once

#include "tag_index/segment.h"
#include "tag_index/snapshot.h"

namespace skimdex::tag_index {

/// The values of up to three id columns, padded with zeros.
using Id = std::array<expr::Wide, 3>;

/// A list of indices into Settings::ids.
using IdFields = std::vector<std::size_t>;

/// Tells the segments that have the dataset's current id columns from those that were indexed without.
class CurrentIds {
 public:
  explicit CurrentIds(const Snapshot& snapshot);

  [[nodiscard]] bool are(std::span<const IdColumn> ids) const {
    return std::ranges::equal(ids, tags_, {}, &IdColumn::tag);
  }
  /// Visits the extents that lack them.
  void for_each_without(const std::function<void(const Extent&)>& visitor) const;
  /// Returns their ranges over all segments that have them, or nothing if none has.
  [[nodiscard]] std::vector<IdColumn> ranges() const;

 private:
  const Snapshot& snapshot_;
  std::vector<std::string> tags_;
};

/// Reads some id columns of a segment that has them. Not thread-safe.
class IdReader {
 public:
  IdReader(const Snapshot& snapshot, const SegmentInfo& segment, const IdFields& fields);

  /// Returns a lower and an upper bound on the ids of a block.
  [[nodiscard]] std::pair<Id, Id> bounds(std::uint32_t block) const;
  /// Returns whether a row can lack its id, which happens when an id field is a definition.
  [[nodiscard]] bool has_gaps() const { return !presences_.empty(); }
  /// Loads and returns those of the ascending `rows` that have an id. at() and repeats_previous() index the result.
  std::span<const std::uint32_t> load(std::uint32_t block, std::span<const std::uint32_t> rows);

  /// Returns the rows whose ids equal `id`, in a segment whose ids ascend and have no gaps.
  EntryRange bisect(const Id& id);
  [[nodiscard]] Id at(std::size_t i) const {
    Id id{};
    for (std::size_t field = 0; field < fields_.size(); ++field)
      id[field] = fields_[field].keys[i] - fields_[field].bias;
    return id;
  }
  [[nodiscard]] bool repeats_previous(std::size_t i) const {
    return i > 0 &&
           std::ranges::all_of(fields_, [i](const Field& field) { return field.keys[i] == field.keys[i - 1]; });
  }

 private:
  struct Field {
    const Stream* stream;
    expr::Wide bias;
    Buffer<Key> keys;
  };

  std::shared_ptr<const Segment> segment_;
  std::vector<Field> fields_;
  std::vector<const Stream*> presences_;
  expr::Positions present_;
};

/// A range of ids in lexicographic order. Both ends are included.
struct IdRange {
  Id first{};
  Id last{};
};

class IdRanges {
 public:
  /// The ranges may overlap, and have any order.
  IdRanges(IdFields fields, std::vector<IdRange> ranges);

  [[nodiscard]] const IdFields& fields() const { return fields_; }
  [[nodiscard]] std::string content_digest() const;
  /// Returns false if no id within these bounds is in the set. Empty `bounds` are unknown.
  [[nodiscard]] bool may_overlap(std::span<const IdColumn> bounds) const;
  /// Returns true if all rows of a block are in the set, false if none is, and nothing if its bounds do not tell.
  [[nodiscard]] std::optional<bool> verdict(const IdReader& ids, std::uint32_t block) const;
  /// Keeps the set bits of the rows whose id is in the set. Returns whether any bit is left.
  bool keep(IdReader& ids, std::uint32_t block, Mask mask) const;

 private:
  [[nodiscard]] std::optional<bool> verdict(const Id& least, const Id& greatest) const;

  IdFields fields_;
  /// The ranges are sorted and disjoint.
  std::vector<IdRange> ranges_;
};

}  // namespace skimdex::tag_index
