#include "rootio/matcher_evaluator.h"

#include "base/text.h"
#include "expr/binder.h"
#include "profile/pattern.h"
#include "rootio/columns.h"
#include "rootio/histograms.h"
#include "tag_index/source_batch.h"

namespace skimdex::rootio {
namespace {

std::string first_as_text(const expr::Value& value, expr::Kind kind) {
  if (value.size() == 0 || value.state(0) != expr::kPresent) return "";
  if (kind == expr::Kind::kText) return std::string(trimmed(std::get<expr::Texts>(value.data)[0]));
  if (kind == expr::Kind::kBool) return value.number(0) != 0 ? "true" : "false";
  return kind == expr::Kind::kReal ? fmt::format("{}", static_cast<double>(value.number(0)))
                                   : fmt::format("{}", static_cast<expr::Wide>(value.number(0)));
}

}  // namespace

MatcherEvaluator::MatcherEvaluator(SourceFile& file, std::string events_path, ColumnSource* events)
    : file_(file), events_path_(std::move(events_path)), events_(events) {}

ColumnSource* MatcherEvaluator::columns_of(const tag_index::FileMatcher& matcher) {
  const std::string& path = tree_of(matcher);
  if (path == events_path_ && events_ != nullptr) return events_;
  if (!file_.has_tree(path)) return nullptr;
  std::unique_ptr<ColumnSource>& columns = opened_[path];
  if (!columns) columns = open_columns(file_, path);
  return columns.get();
}

bool MatcherEvaluator::evaluate(const tag_index::FileMatcher& matcher, const std::string& text,
                                std::uint64_t max_entries,
                                const std::function<void(expr::Value&, expr::Kind)>& visitor) {
  ColumnSource* source = columns_of(matcher);
  if (source == nullptr || source->entries() == 0) return false;
  expr::Expr expr;
  try {
    expr = expr::compile(text, expr::Catalog(source->columns(), {}));
  } catch (const Error&) {
    return false;
  }
  tag_index::for_each_batch(*source, file_.source().address, expr, {{0, std::min(max_entries, source->entries())}},
                            [&](const tag_index::SourceBatch& batch) {
                              expr::Value value = batch.evaluator().value_of(expr);
                              visitor(value, expr.kind);
                            });
  return true;
}

bool MatcherEvaluator::matches(const tag_index::FileMatcher& matcher) {
  if (!matcher.path.empty() && !profile::search_pattern(matcher.path, file_.source().address)) return false;
  if (!matcher.tree.empty() && !file_.has_tree(matcher.tree)) return false;
  for (const std::string& glob : matcher.branches) {
    const ColumnSource* source = columns_of(matcher);
    const auto is_named = [&](const ColumnInfo& column) { return expr::column_matches(glob, column); };
    if (source == nullptr || std::ranges::none_of(source->columns(), is_named)) return false;
  }
  if (matcher.condition.empty()) return true;
  bool passes = false;
  evaluate(matcher, fmt::format("Any({})", matcher.condition), 1,
           [&](expr::Value& value, expr::Kind kind) { passes = first_as_text(value, kind) == "true"; });
  return passes;
}

bool MatcherEvaluator::any_matches(std::span<const tag_index::FileMatcher> matchers) {
  return std::ranges::any_of(matchers, [&](const tag_index::FileMatcher& matcher) { return matches(matcher); });
}

std::string MatcherEvaluator::value(std::span<const tag_index::FileMatcher> matchers) {
  for (const tag_index::FileMatcher& matcher : matchers) {
    if (!matches(matcher)) continue;
    std::string text = matcher.text;
    if (!matcher.expression.empty()) {
      evaluate(matcher, matcher.expression, 1,
               [&](expr::Value& value, expr::Kind kind) { text = first_as_text(value, kind); });
    } else if (text.empty()) {
      text = profile::search_pattern(matcher.path, file_.source().address).value_or("");
    }
    if (!text.empty()) return text;
  }
  return "";
}

std::optional<tag_index::WeightSum> MatcherEvaluator::sum(std::span<const tag_index::FileMatcher> matchers) {
  for (const tag_index::FileMatcher& matcher : matchers) {
    if (matcher.expression.empty()) {
      if (const std::optional<double> total = total_of_histogram(file_, matcher.tree))
        return tag_index::WeightSum{*total, matcher.tree};
      continue;
    }
    expr::Exact total = 0;
    bool is_number = true;
    const auto add = [&](expr::Value& value, expr::Kind kind) {
      is_number = kind != expr::Kind::kText;
      for (std::size_t i = 0; is_number && i < value.size(); ++i)
        total += value.state(i) == expr::kPresent ? value.number(i) : 0;
    };
    if (matches(matcher) && evaluate(matcher, matcher.expression, UINT64_MAX, add) && is_number) {
      return tag_index::WeightSum{static_cast<double>(total), tree_of(matcher)};
    }
  }
  return std::nullopt;
}

std::optional<std::string> find_event_tree(const tag_index::Profile& profile, const SourceFile& file,
                                           const std::string& wanted) {
  const auto is_there = [&](const std::string& path) { return file.has_tree(path); };
  if (wanted.empty()) {
    const auto found = std::ranges::find_if(profile.trees, is_there);
    return found == profile.trees.end() ? std::nullopt : std::optional(*found);
  }
  const bool is_known = any_glob_matches(profile.trees, wanted) || any_glob_matches(profile.linked_trees, wanted);
  return is_known && is_there(wanted) ? std::optional(wanted) : std::nullopt;
}

}  // namespace skimdex::rootio
