// A join matches ids in partitions that each fit in memory. Equal ids lie in the same partition, whatever their side.
#pragma once

#include <array>

#include "base/scratch_file.h"

namespace skimdex::tag_index {

/// The low 64 bits of each of an id's fields, and then a bit for each field that is negative.
using IdWords = std::array<std::uint64_t, 4>;

/// The ids of consecutive rows, stored in one slice of a scratch file for each partition.
struct IdBatch {
  static constexpr std::uint32_t kRowBits = 21;
  static constexpr std::uint32_t kMaxRows = 1 << kRowBits;

  std::string path;
  std::uint64_t rows = 0;
  /// A record has the row in three bytes, and then each word less its least value, in that word's number of bytes.
  std::vector<std::uint64_t> least_words;
  std::vector<std::uint32_t> word_bytes;
  /// The offset, size and checksum of each slice.
  Buffer<std::array<std::uint64_t, 3>> slices;

  SKIMDEX_FIELDS(path, rows, least_words, word_bytes, slices)
};

/// Collects the ids of consecutive rows into batches.
class IdBatchWriter {
 public:
  /// `partitions` is a power of two.
  IdBatchWriter(const std::string& path, std::uint32_t partitions) : file_(path), partitions_(partitions) {}

  void add(const IdWords& id) {
    ids_.push_back(id);
    rows_of_ids_.push_back(rows_);
    skip();
  }
  /// Passes over a row that has no id.
  void skip() {
    if (++rows_ == IdBatch::kMaxRows) flush();
  }
  std::vector<IdBatch> finish();
  /// Returns whether a batch could not be written.
  [[nodiscard]] bool has_failed() const { return !batches_.empty() && batches_.back().slices.empty(); }

 private:
  void flush();

  ScratchFile file_;
  std::uint32_t partitions_;
  std::uint32_t rows_ = 0;
  Buffer<IdWords> ids_;
  Buffer<std::uint32_t> rows_of_ids_;
  std::vector<IdBatch> batches_;
};

/// The ids that a joined tree has in one partition.
class IdPartition {
 public:
  /// Two entries that have the same id.
  struct Repeat {
    IdWords id;
    std::uint64_t first = 0;
    std::uint64_t second = 0;
  };

  /// The entries are counted through all `batches`.
  IdPartition(std::span<const IdBatch> batches, std::uint32_t partition);

  [[nodiscard]] const std::optional<Repeat>& repeat() const { return repeat_; }
  /// Returns a word for each row of `events` whose id is here: the entry, and in IdBatch::kRowBits below it the row.
  Buffer<std::uint64_t> match(const IdBatch& events);
  /// Returns how many rows were matched with an entry that an earlier row had been matched with.
  [[nodiscard]] std::uint64_t further_matches() const { return further_matches_; }

 private:
  /// Returns the bucket that has the id, or the empty one where it belongs.
  [[nodiscard]] std::size_t bucket_of(const IdWords& id, std::size_t bucket) const;
  [[nodiscard]] std::size_t first_bucket_of(const IdWords& id) const;

  std::uint32_t partition_;
  Buffer<IdWords> ids_;
  Buffer<std::uint64_t> entries_;
  Buffer<std::uint8_t> are_matched_;
  /// One more than the index of an id, or 0.
  Buffer<std::uint32_t> buckets_;
  std::optional<Repeat> repeat_;
  std::uint64_t further_matches_ = 0;
};

}  // namespace skimdex::tag_index
