#include "tag_index/plan.h"

#include <set>

#include "base/checksum.h"
#include "expr/work_meter.h"

namespace skimdex::tag_index {
namespace {

/// Returns the schema's variant of the column `name`, or null if the schema lacks it.
const ColumnInfo* form_in(const SchemaRow& schema, std::string_view name, const Snapshot& snapshot) {
  for (const ColumnInfo* form : snapshot.catalog().forms(name)) {
    if (schema.tag_levels[form - snapshot.manifest().columns.data()] != TagLevel::kAbsent) return form;
  }
  return nullptr;
}

/// Replaces a column that the schema lacks. The file may still have its collection, without listing the members.
void stand_in_for(expr::Expr& leaf, const Snapshot& snapshot, const SchemaRow& schema) {
  for (std::size_t dot = leaf.text.find('.'); dot != std::string::npos; dot = leaf.text.find('.', dot + 1)) {
    const ColumnInfo* outer = form_in(schema, std::string_view(leaf.text).substr(0, dot), snapshot);
    if (outer == nullptr || outer->members == Unlisted::kNo) continue;
    if (outer->members == Unlisted::kUnreadable) {
      fail(ErrorCode::kUnsupported,
           "{} cannot be read in some files, where {} holds objects of several or unknown classes", leaf.text,
           outer->name);
    }
    leaf = {.op = leaf.is_array ? expr::Op::kEmpty : expr::Op::kLiteral,
            .kind = leaf.kind,
            .is_array = leaf.is_array,
            .place = leaf.place};
    return;
  }
  leaf.op = expr::Op::kAbsent;
}

void specialise(expr::Expr& expr, const Snapshot& snapshot, const SchemaRow& schema, bool use_tags) {
  expr::note_work(1);
  if (use_tags && expr.op == expr::Op::kDefined &&
      std::ranges::find(schema.derived, expr.text) != schema.derived.end()) {
    expr.op = expr::Op::kGuard;
    expr.args =
        expr::list_of(expr::Expr{.op = expr::Op::kTag, .kind = expr.kind, .text = expr.text},
                      expr::Expr{.op = expr::Op::kTag, .kind = expr::Kind::kBool, .text = presence_tag(expr.text)});
    return;
  }
  for (expr::Expr& arg : expr.args) specialise(arg, snapshot, schema, use_tags);
  if (expr.op != expr::Op::kColumn && expr.op != expr::Op::kLengthOf) return;
  const ColumnInfo* form = form_in(schema, expr.text, snapshot);
  if (form == nullptr) return stand_in_for(expr, snapshot, schema);
  const TagLevel level = schema.tag_levels[form - snapshot.manifest().columns.data()];
  if (!use_tags || level < (expr.op == expr::Op::kColumn ? TagLevel::kValues : TagLevel::kLength)) return;
  if (expr.op == expr::Op::kLengthOf) expr.text = length_tag(*form);
  expr.op = expr::Op::kTag;
}

bool reads_files(const expr::Expr& expr) {
  return expr.op == expr::Op::kColumn || expr.op == expr::Op::kLengthOf || std::ranges::any_of(expr.args, reads_files);
}

void collect_conjuncts(const expr::Expr& expr, std::vector<const expr::Expr*>& conjuncts) {
  if (expr.op != expr::Op::kAnd) return conjuncts.push_back(&expr);
  for (const expr::Expr& arg : expr.args) collect_conjuncts(arg, conjuncts);
}

/// Conjuncts that must be evaluated together.
using Group = std::vector<const expr::Expr*>;

expr::Expr conjunction(const Group& group) {
  if (group.size() == 1) return *group[0];
  std::vector<expr::Expr> args;
  for (const expr::Expr* conjunct : group) args.push_back(*conjunct);
  return expr::make_node(expr::Op::kAnd, expr::Kind::kBool, std::move(args));
}

/// Splits a cut into the groups that cannot overflow, and the single group that can.
std::pair<std::vector<Group>, Group> grouped(const expr::Expr& cut) {
  Group conjuncts;
  collect_conjuncts(cut, conjuncts);
  // A scalar stands alone. Arrays stay together, since one element must pass them all.
  std::vector<Group> groups;
  Group arrays;
  Group risky;
  const bool arrays_are_risky =
      std::ranges::any_of(conjuncts, [](const expr::Expr* x) { return x->is_array && x->may_overflow; });
  for (const expr::Expr* conjunct : conjuncts) {
    const bool is_risky = conjunct->is_array ? arrays_are_risky : conjunct->may_overflow;
    (is_risky ? risky : conjunct->is_array ? arrays : groups.emplace_back()).push_back(conjunct);
  }
  if (!arrays.empty()) groups.push_back(arrays);
  return {groups, risky};
}

}  // namespace

std::vector<std::string> term_digests(const expr::Expr& cut) {
  auto [groups, risky] = grouped(cut);
  if (!risky.empty()) groups.push_back(risky);
  std::set<std::string> digests;
  for (const Group& group : groups) {
    const expr::Expr term = conjunction(group);
    std::string meaning = expr::meaning_of(term);
    // Kinds decide what a branch that a file lacks counts as.
    expr::for_each_node(term, [&](const expr::Expr& node) { serial::put(meaning, node.kind); });
    digests.insert(digest(meaning));
  }
  return {digests.begin(), digests.end()};
}

expr::Expr specialised(expr::Expr expr, const Snapshot& snapshot, std::uint32_t schema, bool use_tags) {
  const SchemaRow& row = snapshot.manifest().schemas[schema];
  if (!snapshot.catalog().labels().empty()) expr::apply_labels(expr, row.labels);
  specialise(expr, snapshot, row, use_tags);
  return expr;
}

ScanPlan plan_cut(const expr::Expr& cut, const Snapshot& snapshot, std::uint32_t schema) {
  const auto [groups, risky] = grouped(cut);
  ScanPlan plan;
  const auto note = [&](const Group& group, bool from_files) {
    ScanPlan::Step& step = plan.steps.emplace_back(ScanPlan::Step{.reads_files = from_files});
    for (const expr::Expr* conjunct : group) step.places.push_back(conjunct->place);
  };
  std::vector<Term> terms;
  Group from_files;
  for (const Group& group : groups) {
    const expr::Expr on_tags = specialised(conjunction(group), snapshot, schema, true);
    note(group, reads_files(on_tags));
    if (plan.steps.back().reads_files) {
      from_files.insert(from_files.end(), group.begin(), group.end());
    } else {
      terms.push_back(term_of(on_tags));
    }
  }
  plan.on_tags = all_of(std::move(terms));
  if (!from_files.empty()) plan.on_files = specialised(conjunction(from_files), snapshot, schema, false);
  if (risky.empty()) return plan;
  const expr::Expr on_tags = specialised(conjunction(risky), snapshot, schema, true);
  note(risky, plan.on_files || reads_files(on_tags));
  if (plan.steps.back().reads_files) {
    plan.last_on_files = specialised(conjunction(risky), snapshot, schema, false);
  } else {
    plan.last_on_tags = term_of(on_tags);
  }
  return plan;
}

bool may_match(const Term& term, const SegmentInfo& segment) {
  if (term.inverted) return true;
  const auto part_may_match = [&](const Term& part) { return may_match(part, segment); };
  if (term.kind == Term::Kind::kAll) return std::ranges::all_of(term.parts, part_may_match);
  if (term.kind == Term::Kind::kAny) return std::ranges::any_of(term.parts, part_may_match);
  const auto id = std::ranges::find(segment.ids, term.tag, &IdColumn::tag);
  return term.kind != Term::Kind::kRange || id == segment.ids.end() ||
         (term.interval.satisfies_low(static_cast<expr::Exact>(id->greatest)) &&
          term.interval.satisfies_high(static_cast<expr::Exact>(id->least)));
}

}  // namespace skimdex::tag_index
