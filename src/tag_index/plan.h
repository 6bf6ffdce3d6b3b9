#pragma once

#include "tag_index/id_ranges.h"
#include "tag_index/term.h"

namespace skimdex {

/// How one schema's files answer a cut. An event passes if it passes all three parts, which run in this order.
struct Plan {
  /// One operand of the cut's outermost &&, for `explain`.
  struct Step {
    std::vector<Place> places;
    bool reads_files = false;
  };

  Term on_tags;
  /// If not null, the ids that may pass. It counts as a part of `on_tags`.
  const IdRanges* ids = nullptr;
  /// What may overflow, if the tags hold all that it needs. It sees only events that pass all else, so whether it is
  /// an error does not depend on what is indexed.
  std::optional<Term> last_on_tags;
  std::optional<Expr> on_files;
  /// Like last_on_tags, after on_files.
  std::optional<Expr> last_on_files;
  std::vector<Step> steps;

  [[nodiscard]] bool reads_files() const { return on_files || last_on_files; }
};

Plan plan_cut(const Expr& cut, const Snapshot& snapshot, std::uint32_t schema);

/// Sorted. An event that passes a cut passes every cut whose digests are among its own.
std::vector<std::string> term_digests(const Expr& cut);

/// `expr` for one schema: labels become their values, what it lacks becomes kAbsent and, with `use_tags`, what the
/// index holds becomes kTag.
Expr specialised(Expr expr, const Snapshot& snapshot, std::uint32_t schema, bool use_tags);

/// False if the ranges of the segment's id columns show that no row passes.
bool may_match(const Term& term, const SegmentInfo& segment);

}  // namespace skimdex
