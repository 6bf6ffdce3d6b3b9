// A probe is a term fitted to one segment, with its bounds as keys, its cheapest method chosen and its parts ordered.
#pragma once

#include "tag_index/formula.h"
#include "tag_index/segment.h"
#include "tag_index/term.h"

namespace skimdex::tag_index {

struct Probe {
  enum class Method : std::uint8_t { kAll, kAny, kScan, kSketch, kLists, kTail, kCount, kFormula, kEvaluate };

  Method method = Method::kAll;
  bool inverted = false;
  /// The column to test. For kCount, it is the column that holds the arrays' lengths.
  const StoredColumn* column = nullptr;
  /// The keys that pass. For kCount, these are numbers of elements.
  KeyRange keys;
  /// For kSketch, the buckets that hold `keys`, and whether the first and the last also hold other keys.
  KeyRange buckets;
  bool is_first_mixed = false;
  bool is_last_mixed = false;
  std::vector<const roaring::Roaring*> lists;
  const StoredColumn::Tail* tail = nullptr;
  std::vector<Probe> parts;
  std::unique_ptr<Formula> formula;
  const expr::Expr* expr = nullptr;

  /// Estimates of the fraction of rows that pass, and of the time for a row, in units of one scanned byte.
  double pass_fraction = 1;
  double cost = 0;

  /// Returns true if all rows of a block pass, false if none does, and nothing if its key bounds do not tell.
  [[nodiscard]] std::optional<bool> verdict(std::uint32_t block) const;
};

/// Fits `term` to the blocks [first_block, end_block). The term and the segment must outlive the result.
Probe fit(const Term& term, const Segment& segment, std::uint32_t first_block, std::uint32_t end_block);

/// Returns how many rows of the whole segment pass `term`, if it is a range of a tag whose values are counted already.
std::optional<std::uint64_t> count_from_value_table(const Term& term, const Segment& segment);

}  // namespace skimdex::tag_index
