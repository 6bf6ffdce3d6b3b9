// A term fitted to one segment: its bounds turned into keys, its cheapest way chosen, its parts ordered.
#pragma once

#include "tag_index/formula.h"
#include "tag_index/segment.h"
#include "tag_index/term.h"

namespace skimdex {

struct Probe {
  enum class Way : std::uint8_t { kAll, kAny, kScan, kSketch, kLists, kTail, kCount, kFormula, kEvaluate };

  Way way = Way::kAll;
  bool inverted = false;
  /// For kCount, the lengths of its arrays.
  const StoredColumn* column = nullptr;
  /// For kCount, of counts.
  KeyRange keys;
  /// For kSketch: the buckets that hold those keys, and whether the first and the last hold others too.
  KeyRange buckets;
  bool is_first_mixed = false;
  bool is_last_mixed = false;
  std::vector<const roaring::Roaring*> lists;
  const StoredColumn::Tail* tail = nullptr;
  std::vector<Probe> parts;
  std::unique_ptr<Formula> formula;
  const Expr* expr = nullptr;

  /// Guesses: the share of rows that pass, and the bytes read for each row, or their worth in time.
  double share = 1;
  double cost = 0;
  /// How many rows of the whole segment pass, where its tables tell.
  std::optional<std::uint64_t> known_count;

  /// Whether all rows of a block pass or none, where the ranges of its keys tell.
  [[nodiscard]] std::optional<bool> verdict(std::uint32_t block) const;
};

/// For the blocks from `first_block` up to `end_block`. The result refers to the term and the segment.
Probe fit(const Term& term, const Segment& segment, std::uint32_t first_block, std::uint32_t end_block);

}  // namespace skimdex
