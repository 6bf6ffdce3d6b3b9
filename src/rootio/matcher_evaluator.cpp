#include "rootio/matcher_evaluator.h"

#include "base/text.h"
#include "expr/binder.h"
#include "profile/pattern.h"
#include "rootio/columns.h"
#include "tag_index/source_batch.h"

namespace skimdex {
namespace {

std::string first_as_text(const Value& value, Kind kind) {
  if (value.size() == 0 || value.state(0) != kPresent) return "";
  if (kind == Kind::kText) return std::string(trimmed(std::get<Texts>(value.data)[0]));
  if (kind == Kind::kBool) return value.number(0) != 0 ? "true" : "false";
  return kind == Kind::kReal ? fmt::format("{}", static_cast<double>(value.number(0)))
                             : fmt::format("{}", static_cast<Wide>(value.number(0)));
}

}  // namespace

MatcherEvaluator::MatcherEvaluator(SourceFile& file, std::string events_path, ColumnSource* events)
    : file_(file), events_path_(std::move(events_path)), events_(events) {}

ColumnSource* MatcherEvaluator::columns_of(const FileMatcher& matcher) {
  const std::string& path = tree_of(matcher);
  if (path == events_path_ && events_ != nullptr) return events_;
  if (std::ranges::count(file_.tree_paths(), path) == 0) return nullptr;
  std::unique_ptr<ColumnSource>& columns = opened_[path];
  if (!columns) columns = open_columns(file_, path);
  return columns.get();
}

bool MatcherEvaluator::evaluate(const FileMatcher& matcher, const std::string& text, std::uint64_t max_entries,
                                const std::function<void(Value&, Kind)>& visitor) {
  ColumnSource* source = columns_of(matcher);
  if (source == nullptr || source->entries() == 0) return false;
  Expr expr;
  try {
    expr = compile(text, Catalog(source->columns(), {}));
  } catch (const Error&) {
    return false;
  }
  for_each_batch(*source, file_.source().address, expr, {{0, std::min(max_entries, source->entries())}},
                 [&](const SourceBatch& batch) {
                   Value value = batch.evaluator().value_of(expr);
                   visitor(value, expr.kind);
                 });
  return true;
}

bool MatcherEvaluator::matches(const FileMatcher& matcher) {
  if (!matcher.path.empty() && !search_pattern(matcher.path, file_.source().address)) return false;
  if (!matcher.tree.empty() && std::ranges::count(file_.tree_paths(), matcher.tree) == 0) return false;
  for (const std::string& glob : matcher.branches) {
    const ColumnSource* source = columns_of(matcher);
    const auto is_named = [&](const ColumnInfo& column) { return column_matches(glob, column); };
    if (source == nullptr || std::ranges::none_of(source->columns(), is_named)) return false;
  }
  if (matcher.condition.empty()) return true;
  bool passes = false;
  evaluate(matcher, fmt::format("Any({})", matcher.condition), 1,
           [&](Value& value, Kind kind) { passes = first_as_text(value, kind) == "true"; });
  return passes;
}

bool MatcherEvaluator::any_matches(std::span<const FileMatcher> matchers) {
  return std::ranges::any_of(matchers, [&](const FileMatcher& matcher) { return matches(matcher); });
}

std::string MatcherEvaluator::value(std::span<const FileMatcher> matchers) {
  for (const FileMatcher& matcher : matchers) {
    if (!matches(matcher)) continue;
    std::string text = matcher.text;
    if (!matcher.expression.empty()) {
      evaluate(matcher, matcher.expression, 1, [&](Value& value, Kind kind) { text = first_as_text(value, kind); });
    } else if (text.empty()) {
      text = search_pattern(matcher.path, file_.source().address).value_or("");
    }
    if (!text.empty()) return text;
  }
  return "";
}

std::optional<WeightSum> MatcherEvaluator::sum(std::span<const FileMatcher> matchers) {
  for (const FileMatcher& matcher : matchers) {
    Exact total = 0;
    bool is_number = true;
    const auto add = [&](Value& value, Kind kind) {
      is_number = kind != Kind::kText;
      for (std::size_t i = 0; is_number && i < value.size(); ++i)
        total += value.state(i) == kPresent ? value.number(i) : 0;
    };
    if (matches(matcher) && evaluate(matcher, matcher.expression, UINT64_MAX, add) && is_number) {
      return WeightSum{static_cast<double>(total), tree_of(matcher)};
    }
  }
  return std::nullopt;
}

std::optional<std::string> find_event_tree(const Profile& profile, const SourceFile& file, const std::string& wanted) {
  const auto is_there = [&](const std::string& path) { return std::ranges::count(file.tree_paths(), path) > 0; };
  if (wanted.empty()) {
    const auto found = std::ranges::find_if(profile.trees, is_there);
    return found == profile.trees.end() ? std::nullopt : std::optional(*found);
  }
  const bool is_known = std::ranges::count(profile.trees, wanted) > 0 || any_glob_matches(profile.linked_trees, wanted);
  return is_known && is_there(wanted) ? std::optional(wanted) : std::nullopt;
}

}  // namespace skimdex
