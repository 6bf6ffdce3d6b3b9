// A hash table from (run, event) to rows, in pages so that a look-up reads and checks only one.
#pragma once

#include "tag_index/layout.h"

namespace skimdex::tag_index {

/// Hashes the low 64 bits of both. The lumi block is left out, so that ids with and without one find the same rows.
std::uint64_t id_hash(std::uint64_t run, std::uint64_t event);

/// Writes the table, given the hash of each row. Returns the section that lists the pages.
Section write_id_table(std::span<const std::uint64_t> hashes, ObjectWriter& out);

/// Reads a segment's id table. It is cheap to construct, and not thread-safe.
class IdTable {
 public:
  IdTable(const ObjectReader& object, const SegmentRecord& segment);

  /// Appends each row whose id has this hash, and rarely a false match. Ascending hashes verify each page only once.
  void find(std::uint64_t hash, Buffer<std::uint32_t>& rows);

 private:
  const ObjectReader& object_;
  std::uint32_t segment_rows_;
  std::span<const Section> pages_;
  const Section* last_section_ = nullptr;
  std::span<const std::uint32_t> last_page_;
};

}  // namespace skimdex::tag_index
