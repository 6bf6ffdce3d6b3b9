#include "rootio/clue_reader.h"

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

ClueReader::ClueReader(SourceFile& file, std::string events_path, ColumnSource* events)
    : file_(file), events_path_(std::move(events_path)), events_(events) {}

ColumnSource* ClueReader::columns_of(const Clue& clue) {
  const std::string& path = tree_of(clue);
  if (path == events_path_ && events_ != nullptr) return events_;
  if (std::ranges::count(file_.tree_paths(), path) == 0) return nullptr;
  std::unique_ptr<ColumnSource>& columns = opened_[path];
  if (!columns) columns = open_columns(file_, path);
  return columns.get();
}

bool ClueReader::evaluate(const Clue& clue, const std::string& text, std::uint64_t most_entries,
                          const std::function<void(Value&, Kind)>& visitor) {
  ColumnSource* source = columns_of(clue);
  if (source == nullptr || source->entries() == 0) return false;
  Expr expr;
  try {
    expr = compile(text, Catalog(source->columns(), {}));
  } catch (const Error&) {
    return false;
  }
  for_each_batch(*source, file_.source().address, expr, {{0, std::min(most_entries, source->entries())}},
                 [&](const SourceBatch& batch) {
                   Value value = batch.evaluator().value_of(expr);
                   visitor(value, expr.kind);
                 });
  return true;
}

bool ClueReader::fits(const Clue& clue) {
  if (!clue.path.empty() && !search_pattern(clue.path, file_.source().address)) return false;
  if (!clue.tree.empty() && std::ranges::count(file_.tree_paths(), clue.tree) == 0) return false;
  for (const std::string& glob : clue.branches) {
    const ColumnSource* source = columns_of(clue);
    const auto matches = [&](const ColumnInfo& column) { return column_matches(glob, column); };
    if (source == nullptr || std::ranges::none_of(source->columns(), matches)) return false;
  }
  if (clue.condition.empty()) return true;
  bool passes = false;
  evaluate(clue, fmt::format("Any({})", clue.condition), 1,
           [&](Value& value, Kind kind) { passes = first_as_text(value, kind) == "true"; });
  return passes;
}

bool ClueReader::any_fits(std::span<const Clue> clues) {
  return std::ranges::any_of(clues, [&](const Clue& clue) { return fits(clue); });
}

std::string ClueReader::value(std::span<const Clue> clues) {
  for (const Clue& clue : clues) {
    if (!fits(clue)) continue;
    std::string text = clue.text;
    if (!clue.expression.empty()) {
      evaluate(clue, clue.expression, 1, [&](Value& value, Kind kind) { text = first_as_text(value, kind); });
    } else if (text.empty()) {
      text = search_pattern(clue.path, file_.source().address).value_or("");
    }
    if (!text.empty()) return text;
  }
  return "";
}

std::optional<WeightSum> ClueReader::sum(std::span<const Clue> clues) {
  for (const Clue& clue : clues) {
    Exact total = 0;
    bool is_number = true;
    const auto add = [&](Value& value, Kind kind) {
      is_number = kind != Kind::kText;
      for (std::size_t i = 0; is_number && i < value.size(); ++i)
        total += value.state(i) == kPresent ? value.number(i) : 0;
    };
    if (fits(clue) && evaluate(clue, clue.expression, UINT64_MAX, add) && is_number) {
      return WeightSum{static_cast<double>(total), tree_of(clue)};
    }
  }
  return std::nullopt;
}

std::optional<std::string> tree_for(const Profile& profile, const SourceFile& file, const std::string& wanted) {
  const auto is_there = [&](const std::string& path) { return std::ranges::count(file.tree_paths(), path) > 0; };
  if (wanted.empty()) {
    const auto found = std::ranges::find_if(profile.trees, is_there);
    return found == profile.trees.end() ? std::nullopt : std::optional(*found);
  }
  const bool is_known = std::ranges::count(profile.trees, wanted) > 0 || any_glob_matches(profile.linked_trees, wanted);
  return is_known && is_there(wanted) ? std::optional(wanted) : std::nullopt;
}

}  // namespace skimdex
