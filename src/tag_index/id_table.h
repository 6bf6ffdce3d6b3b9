// A hash table from (run, event) to rows, in pages so that a look-up reads and checks only one.
#pragma once

#include "tag_index/layout.h"

namespace skimdex {

/// Of the low 64 bits of each. The lumi block is left out, so that ids with and without one find the same rows.
std::uint64_t id_hash(std::uint64_t run, std::uint64_t event);

/// `hashes` has one for each row. Returns the section that lists the pages.
Section write_id_table(std::span<const std::uint64_t> hashes, ObjectWriter& out);

/// Not thread-safe, and cheap to make.
class IdTable {
 public:
  IdTable(const ObjectReader& object, const SegmentRecord& segment);

  /// Appends every row that has an id of this hash, and rarely another. Ascending hashes check each page once.
  void find(std::uint64_t hash, Buffer<std::uint32_t>& rows);

 private:
  const ObjectReader& object_;
  std::uint32_t segment_rows_;
  std::span<const Section> pages_;
  const Section* last_section_ = nullptr;
  std::span<const std::uint32_t> last_page_;
};

}  // namespace skimdex
