#include "tag_index/plan.h"

#include <fmt/ranges.h>

#include <deque>
#include <set>

#include "base/checksum.h"
#include "base/nested_columns.h"
#include "expr/needed_lengths.h"
#include "expr/program.h"
#include "expr/work_meter.h"
#include "tag_index/samples.h"

namespace skimdex::tag_index {
namespace {

/// Returns whether a file has the array of arrays that `name` lies in, and was indexed before those could be read.
bool is_in_unlisted_rows(std::string_view name, const Snapshot& snapshot, const SchemaRow& schema) {
  const std::vector<const ColumnInfo*> forms = snapshot.catalog().forms(name);
  if (const std::string_view outer = forms.empty() ? "" : row_lengths_of(forms[0]->length_group);
      !outer.empty() && outer != name)
    return is_in_unlisted_rows(outer, snapshot, schema);
  if (!name.ends_with(kRowLengthsSuffix) || form_in(schema, name, snapshot) != nullptr) return false;
  return form_in(schema, without_nesting(name), snapshot) != nullptr;
}

/// Replaces a column that the schema lacks. The file may still have its collection, without listing the members.
void stand_in_for(expr::Expr& leaf, const Snapshot& snapshot, const SchemaRow& schema) {
  if (is_in_unlisted_rows(leaf.text, snapshot, schema)) return;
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
  if (expr.op == expr::Op::kSumOfWeights) expr = sum_of_weights_for(schema.labels, snapshot, expr);
  for (expr::Expr& arg : expr.args) specialise(arg, snapshot, schema, use_tags);
  // The index has a fast form for a joined tag beside its flag.
  const auto is_tag = [](const expr::Expr& arg) { return arg.op == expr::Op::kTag && !arg.is_array; };
  if (expr.op == expr::Op::kWhen && std::ranges::all_of(expr.args, is_tag) && expr.args[1].kind == expr::Kind::kBool)
    expr.op = expr::Op::kGuard;
  if (expr.op != expr::Op::kColumn && expr.op != expr::Op::kLengthOf) return;
  const ColumnInfo* form = form_in(schema, expr.text, snapshot);
  if (form == nullptr) return stand_in_for(expr, snapshot, schema);
  const TagLevel level = schema.tag_levels[form - snapshot.manifest().columns.data()];
  if (!use_tags || level < (expr.op == expr::Op::kColumn ? TagLevel::kValues : TagLevel::kLength)) return;
  if (expr.op == expr::Op::kLengthOf) expr.text = length_tag(*form);
  expr.op = expr::Op::kTag;
}

void turn_into_tags(expr::Expr& expr, const Snapshot& snapshot, const SchemaRow& schema) {
  for (expr::Expr& arg : expr.args) turn_into_tags(arg, snapshot, schema);
  if (expr.op == expr::Op::kLengthOf) expr.text = length_tag(*form_in(schema, expr.text, snapshot));
  if (expr.op == expr::Op::kColumn || expr.op == expr::Op::kLengthOf) expr.op = expr::Op::kTag;
}

bool reads_files(const expr::Expr& expr) {
  return expr.op == expr::Op::kColumn || expr.op == expr::Op::kLengthOf || std::ranges::any_of(expr.args, reads_files);
}

void collect_conjuncts(const expr::Expr& expr, std::vector<const expr::Expr*>& conjuncts) {
  if (expr.op == expr::Op::kPasses && !expr.args[0].is_array) return collect_conjuncts(expr.args[0], conjuncts);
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

bool has_steps(const expr::Expr& expr) {
  return expr.op == expr::Op::kScope || std::ranges::any_of(expr.args, has_steps);
}

/// Spells the test as a user would, with an array's counter if it has one.
std::string text_of(const expr::NeededLength& needed, const expr::Catalog& catalog) {
  std::vector<std::string> lengths;
  for (const std::string& array : needed.arrays) {
    const std::string& group = catalog.forms(array).at(0)->length_group;
    const std::vector<const ColumnInfo*> counters = catalog.forms(group);
    lengths.push_back(!counters.empty() && !counters[0]->is_array ? group
                                                                  : fmt::format("len({})", without_nesting(array)));
  }
  return fmt::format("{} >= {}", fmt::join(lengths, " + "), needed.least);
}

class Planner {
 public:
  Planner(const Snapshot& snapshot, std::uint32_t schema) : snapshot_(snapshot), schema_(schema) {}

  ScanPlan plan(const expr::Expr& cut) && {
    const auto [groups, risky] = grouped(cut);
    for (const Group& group : groups) add(group, false);
    if (!risky.empty()) add(risky, true);
    plan_.on_tags = all_of(std::move(terms_));
    if (!on_files_.empty()) plan_.on_files = specialised(conjunction(on_files_), snapshot_, schema_, false);
    if (last_.empty()) return std::move(plan_);
    const expr::Expr on_tags = specialised(conjunction(last_), snapshot_, schema_, true);
    const bool needs_files = plan_.on_files || reads_files(on_tags);
    for (const std::size_t step : last_steps_) plan_.steps[step].reads_files = needs_files;
    if (needs_files) {
      plan_.last_on_files = specialised(conjunction(last_), snapshot_, schema_, false);
    } else {
      plan_.last_on_tags = term_of(on_tags);
    }
    return std::move(plan_);
  }

 private:
  void add(const Group& group, bool may_overflow) {
    const expr::Expr whole = conjunction(group);
    const expr::Expr on_tags = specialised(whole, snapshot_, schema_, true);
    for (const expr::NeededLength& needed :
         has_steps(whole) ? expr::needed_lengths(whole) : std::vector<expr::NeededLength>()) {
      // Every plan has the step, even one in which the loop's result is a tag.
      ScanPlan::Step& step = plan_.steps.emplace_back();
      if (!has_steps(on_tags)) continue;
      step.text = text_of(needed, snapshot_.catalog());
      const expr::Expr& test = needed_.emplace_back(needed.as_cut());
      add_inputs(test, step.inputs);
      step.reads_files = add_ordinary({&test}, specialised(test, snapshot_, schema_, true));
    }
    ScanPlan::Step& step = plan_.steps.emplace_back();
    for (const expr::Expr* conjunct : group) step.places.push_back(conjunct->place);
    add_inputs(whole, step.inputs);
    if (may_overflow || expr::may_fail(on_tags)) {
      last_.insert(last_.end(), group.begin(), group.end());
      last_steps_.push_back(plan_.steps.size() - 1);
    } else {
      step.reads_files = add_ordinary(group, on_tags);
    }
  }

  /// Returns whether the group reads the files.
  bool add_ordinary(const Group& group, const expr::Expr& on_tags) {
    if (!reads_files(on_tags)) {
      terms_.push_back(term_of(on_tags));
      return false;
    }
    on_files_.insert(on_files_.end(), group.begin(), group.end());
    return true;
  }

  const Snapshot& snapshot_;
  std::uint32_t schema_;
  ScanPlan plan_;
  std::vector<Term> terms_;
  Group on_files_;
  Group last_;
  std::vector<std::size_t> last_steps_;
  /// The tests of lengths that the groups point to.
  std::deque<expr::Expr> needed_;
};

}  // namespace

const ColumnInfo* form_in(const SchemaRow& schema, std::string_view name, const Snapshot& snapshot) {
  for (const ColumnInfo* form : snapshot.catalog().forms(name)) {
    if (schema.tag_levels[form - snapshot.manifest().columns.data()] != TagLevel::kAbsent) return form;
  }
  return nullptr;
}

ScanPlan plan_on_columns(const ScanPlan& plan, const Snapshot& snapshot, std::uint32_t schema) {
  const auto term_on_columns = [&](expr::Expr cut) {
    turn_into_tags(cut, snapshot, snapshot.manifest().schemas[schema]);
    return term_of(cut);
  };
  ScanPlan on_columns;
  if (plan.on_files) {
    const auto [groups, risky] = grouped(*plan.on_files);
    std::vector<Term> terms;
    for (const Group& group : groups) terms.push_back(term_on_columns(conjunction(group)));
    if (!risky.empty()) terms.push_back(term_on_columns(conjunction(risky)));
    on_columns.on_tags = all_of(std::move(terms));
  }
  if (plan.last_on_files) on_columns.last_on_tags = term_on_columns(*plan.last_on_files);
  return on_columns;
}

std::vector<ScanPlan> plans_of_terms_on_files(const ScanPlan& plan) {
  std::vector<ScanPlan> plans;
  for (const Group& group : plan.on_files ? grouped(*plan.on_files).first : std::vector<Group>())
    plans.push_back({.on_files = conjunction(group)});
  return plans;
}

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
  if (expr::is_program(expr)) expr::drop_unused_steps(expr);
  return expr;
}

ScanPlan plan_cut(const expr::Expr& cut, const Snapshot& snapshot, std::uint32_t schema) {
  return Planner(snapshot, schema).plan(cut);
}

bool may_match(const Term& term, std::span<const IdColumn> ids) {
  if (term.inverted) return true;
  const auto part_may_match = [&](const Term& part) { return may_match(part, ids); };
  if (term.kind == Term::Kind::kAll) return std::ranges::all_of(term.parts, part_may_match);
  if (term.kind == Term::Kind::kAny) return std::ranges::any_of(term.parts, part_may_match);
  const auto id = std::ranges::find(ids, term.tag, &IdColumn::tag);
  return term.kind != Term::Kind::kRange || id == ids.end() ||
         (term.interval.satisfies_low(static_cast<expr::Exact>(id->greatest)) &&
          term.interval.satisfies_high(static_cast<expr::Exact>(id->least)));
}

}  // namespace skimdex::tag_index
