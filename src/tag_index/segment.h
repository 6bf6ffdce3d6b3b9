#pragma once

#include <deque>
#include <unordered_map>

#include "expr/value.h"
#include "tag_index/interval.h"
#include "tag_index/stream.h"
#include "tag_index/value_table.h"

namespace skimdex {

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
  /// The buckets of its sketch, or null.
  [[nodiscard]] const Stream* sketch() const { return sketch_ ? &*sketch_ : nullptr; }
  /// Null for a scalar. Arrays with equal lengths give the same pointer.
  [[nodiscard]] const StoredColumn* lengths() const { return lengths_; }

  [[nodiscard]] std::optional<KeyRange> keys_in(const Interval& interval) const;
  [[nodiscard]] std::optional<KeyRange> keys_of(std::string_view text) const;
  /// The tail that holds all of these keys, or null.
  [[nodiscard]] const Tail* tail_with(KeyRange range) const;

  /// Texts point into this column.
  [[nodiscard]] Value decode(const Buffer<Key>& keys) const;

 private:
  [[nodiscard]] const std::vector<std::string_view>& dictionary() const;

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
  Segment(const Store& store, const std::string& name);

  [[nodiscard]] const ObjectReader& object() const { return object_; }
  [[nodiscard]] const SegmentRecord& record() const { return record_; }
  [[nodiscard]] std::uint32_t rows_in(std::uint32_t block) const {
    return std::min(kBlockRows, record_.rows - block * kBlockRows);
  }
  /// The schema must list this tag.
  [[nodiscard]] const StoredColumn& column(std::string_view name) const { return find(name, true); }
  /// Reads every section, and throws if a checksum does not match.
  void check() const;

 private:
  [[nodiscard]] const StoredColumn& find(std::string_view name, bool may_be_array) const;

  ObjectReader object_;
  SegmentRecord record_;
  std::span<const DirectoryEntry> directory_;
  mutable std::recursive_mutex mutex_;
  /// By the offset of their record.
  mutable std::unordered_map<std::uint64_t, StoredColumn> columns_;
};

/// Reads tags for some rows of one block at a time. Not thread-safe.
class TagLoader {
 public:
  /// `rows` ascend, and count from the block's start.
  Value load(const StoredColumn& column, std::uint32_t block, std::span<const std::uint32_t> rows);

 private:
  const StoredColumn* lengths_ = nullptr;
  std::uint32_t block_ = 0;
  /// Where each row's elements start, for those lengths in that block.
  std::shared_ptr<const Positions> offsets_;
};

/// The object's name in the dataset's store.
inline std::string segment_path(const std::string& name) { return "segments/" + name; }

}  // namespace skimdex
