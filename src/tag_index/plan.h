#pragma once

#include "tag_index/id_ranges.h"
#include "tag_index/source_batch.h"
#include "tag_index/term.h"

namespace skimdex::tag_index {

/// Says how a cut is evaluated on the files of one schema. An event must pass all parts, which run in this order.
struct ScanPlan {
  /// One operand of the cut's outermost &&, for `explain`.
  struct Step {
    std::vector<expr::Place> places;
    bool reads_files = false;
    /// For a test that the next operand implies, and that therefore has no place in the cut.
    std::string text;
    /// The columns that it names.
    std::vector<Input> inputs;
  };

  Term on_tags;
  /// If not null, only these ids may pass. The test counts as a part of `on_tags`.
  const IdRanges* ids = nullptr;
  /// The terms that may overflow or fail, if they need only tags. They see only events that pass all other terms, so
  /// whether that is an error does not depend on what is indexed.
  std::optional<Term> last_on_tags;
  std::optional<expr::Expr> on_files;
  /// Those terms, if they or `on_files` need the files.
  std::optional<expr::Expr> last_on_files;
  std::vector<Step> steps;

  [[nodiscard]] bool reads_files() const { return on_files || last_on_files; }
};

ScanPlan plan_cut(const expr::Expr& cut, const Snapshot& snapshot, std::uint32_t schema);

/// Returns the variant of the column `name` that a schema has, or null.
const ColumnInfo* form_in(const SchemaRow& schema, std::string_view name, const Snapshot& snapshot);

/// Returns a plan for the terms of `plan` that read files, on a segment whose tags are the columns that they read. The
/// schema must list all of those.
ScanPlan plan_on_columns(const ScanPlan& plan, const Snapshot& snapshot, std::uint32_t schema);

/// Returns a plan for each term of `plan.on_files`, which has that term alone.
std::vector<ScanPlan> plans_of_terms_on_files(const ScanPlan& plan);

/// Returns the sorted digests of a cut's terms. A cut implies every cut whose digests are a subset of its own.
std::vector<std::string> term_digests(const expr::Expr& cut);

/// Returns `expr` adapted to one schema. Labels become their values, columns that the schema lacks become kAbsent and,
/// with `use_tags`, indexed columns become kTag.
expr::Expr specialised(expr::Expr expr, const Snapshot& snapshot, std::uint32_t schema, bool use_tags);

/// Returns false if the bounds of some id columns show that no row passes.
bool may_match(const Term& term, std::span<const IdColumn> ids);

}  // namespace skimdex::tag_index
