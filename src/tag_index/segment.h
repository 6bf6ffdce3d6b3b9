#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "expr/value.h"
#include "tag_index/interval.h"
#include "tag_index/stream.h"
#include "tag_index/value_table.h"

namespace skimdex::tag_index {

/// One tag of a segment. Thread-safe.
class StoredColumn {
 public:
  struct Tail {
    const TailInfo* info;
    Stream keys;
    Stream positions;
  };

  StoredColumn(const ObjectReader& object, std::uint32_t rows, ColumnRecord record, const StoredColumn* lengths);

  [[nodiscard]] const ColumnRecord& record() const { return record_; }
  [[nodiscard]] const Stream& keys() const { return keys_; }
  [[nodiscard]] const ValueTable& values() const { return values_; }
  /// Returns the stream of the sketch's buckets, or null if there is no sketch.
  [[nodiscard]] const Stream* sketch() const { return sketch_ ? &*sketch_ : nullptr; }
  /// Returns the column of an array's lengths, or null for a scalar. Arrays with equal lengths share one.
  [[nodiscard]] const StoredColumn* lengths() const { return lengths_; }

  [[nodiscard]] std::optional<KeyRange> keys_in(const Interval& interval) const;
  [[nodiscard]] std::optional<KeyRange> keys_of(std::string_view text) const;
  /// Returns the tail that holds all keys of `range`, or null.
  [[nodiscard]] const Tail* tail_with(KeyRange range) const;

  /// Converts keys back to values. Texts point into this column.
  [[nodiscard]] expr::Value decode(const Buffer<Key>& keys) const;
  /// These return the values at ascending `positions` of a block, and `count` values from `first` on.
  [[nodiscard]] expr::Value values_at(std::uint32_t block, std::span<const std::uint32_t> positions) const;
  [[nodiscard]] expr::Value values_from(std::uint32_t block, std::uint32_t first, std::uint32_t count) const;
  /// Verifies the keys, lengths and dictionary now, so that reading them later cannot throw for damage.
  void verify() const;

 private:
  [[nodiscard]] const std::vector<std::string_view>& dictionary() const;
  /// Whether the low 32 bits of a key tell its value, which decode_narrow() then gives.
  [[nodiscard]] bool is_narrow() const;
  [[nodiscard]] expr::Value decode_narrow(const expr::Positions& keys) const;

  const ObjectReader& object_;
  std::uint32_t blocks_;
  ColumnRecord record_;
  const StoredColumn* lengths_;
  Stream keys_;
  ValueTable values_;
  std::optional<Stream> sketch_;
  mutable std::mutex mutex_;
  mutable std::deque<Tail> tails_;
  mutable std::vector<std::string_view> dictionary_;
};

/// The tags of up to kMaxSegmentRows events that share a schema. Thread-safe; reads each part when first asked for it.
class Segment {
 public:
  Segment(const storage::Store& store, const std::string& name);
  /// Joins the tags of several segments, at least one, which hold the same events. Equal columns are opened once.
  explicit Segment(std::vector<ObjectReader> objects);

  /// These two are those of the first object.
  [[nodiscard]] const ObjectReader& object() const { return objects_[0]; }
  [[nodiscard]] const SegmentRecord& record() const { return record_; }
  [[nodiscard]] std::uint32_t rows_in(std::uint32_t block) const {
    return std::min(kBlockRows, record_.rows - block * kBlockRows);
  }
  /// Returns the tag `name`, which the segment's schema must list.
  [[nodiscard]] const StoredColumn& column(std::string_view name) const { return find(name, nullptr); }
  /// Returns the mean number of values of a tag in a row.
  [[nodiscard]] double elements_in_row(std::string_view name) const {
    return static_cast<double>(column(name).record().count) / std::max(record_.rows, 1U);
  }
  /// Reads every section, and throws if a checksum does not match.
  void check() const;

 private:
  struct Entry : DirectoryEntry {
    const ObjectReader* object = nullptr;
  };

  /// To find an array's lengths, pass the object that holds the array.
  [[nodiscard]] const StoredColumn& find(std::string_view name, const ObjectReader* of_array) const;

  std::vector<ObjectReader> objects_;
  SegmentRecord record_;
  std::vector<Entry> directory_;
  mutable std::recursive_mutex mutex_;
  /// The columns opened so far, keyed by the offset and the checksum of their record.
  mutable std::map<std::pair<std::uint64_t, std::uint64_t>, StoredColumn> columns_;
};

/// Reads tags for some rows of one block at a time. Not thread-safe.
class TagLoader {
 public:
  /// Returns the values of `rows`, which must ascend, and count from the block's start.
  expr::Value load(const StoredColumn& column, std::uint32_t block, std::span<const std::uint32_t> rows);

 private:
  /// What the arrays with one column of lengths share.
  struct Shape {
    std::uint32_t block = 0;
    /// Where the elements of each row of the block start.
    std::shared_ptr<const expr::Positions> starts;
    /// The rows that were last asked for, their offsets and, unless they are consecutive, their elements.
    expr::Positions rows;
    std::shared_ptr<const expr::Positions> offsets;
    expr::Positions elements;
  };

  const Shape& shape_of(const StoredColumn& lengths, std::uint32_t block, std::span<const std::uint32_t> rows);

  std::unordered_map<const StoredColumn*, Shape> shapes_;
};

/// Returns the path of a segment in the dataset's store.
inline std::string segment_path(const std::string& name) { return "segments/" + name; }

}  // namespace skimdex::tag_index
