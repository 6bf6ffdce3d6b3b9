#include "expr/catalog.h"

#include "base/nested_columns.h"
#include "base/text.h"
#include "expr/lexer.h"

namespace skimdex::expr {
namespace {

/// RNTuple names may not hold dots, so ATLAS writes colons there.
constexpr std::string_view kSeparators = ".:";

bool is_separator(char c) { return kSeparators.find(c) != std::string_view::npos; }

bool ends_in_members(std::string_view name, std::string_view typed) {
  if (typed.size() > name.size()) return false;
  const std::size_t start = name.size() - typed.size();
  if (start > 0 && !is_separator(name[start - 1])) return false;
  return std::ranges::equal(name.substr(start), typed, [](char a, char b) { return a == b || (a == ':' && b == '.'); });
}

/// TTree::Draw also takes `BRANCH.LEAF` for a branch of one leaf.
bool is_branch_and_leaf(const ColumnInfo& column, std::string_view typed) {
  return !column.alias.empty() && typed.size() == column.name.size() + 1 + column.alias.size() &&
         typed.starts_with(column.name) && typed[column.name.size()] == '.' && typed.ends_with(column.alias) &&
         column.name.find('.') == std::string::npos;
}

}  // namespace

Catalog::Catalog(std::span<const ColumnInfo> columns, std::span<const Definition> definitions,
                 std::span<const LabelInfo> labels)
    : columns_(columns), definitions_(definitions), labels_(labels) {
  by_name_.reserve(columns.size());
  for (const ColumnInfo& column : columns) {
    if (column.formula.empty()) by_name_.emplace(column.name, &column);
    if (!column.name.empty() && !is_nesting_part(column.name) && needs_backticks(column.name))
      names_needing_backticks_.emplace_back(column.name);
  }
}

std::vector<std::string> Catalog::matches(std::string_view typed) const {
  if (by_name_.contains(typed)) return {std::string(typed)};
  std::vector<std::string> by_alias;
  std::vector<std::string> by_ending;
  std::vector<std::string> by_leaf;
  for (const ColumnInfo& column : columns_) {
    if (!column.formula.empty()) continue;
    if (!typed.empty() && column.alias == typed) by_alias.push_back(column.name);
    if (ends_in_members(column.name, typed)) by_ending.push_back(column.name);
    if (is_branch_and_leaf(column, typed)) by_leaf.push_back(column.name);
  }
  std::vector<std::string> found = std::move(!by_alias.empty() ? by_alias : !by_ending.empty() ? by_ending : by_leaf);
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

std::vector<const ColumnInfo*> Catalog::forms(std::string_view name) const {
  std::vector<const ColumnInfo*> found;
  for (auto [at, end] = by_name_.equal_range(name); at != end; ++at) found.push_back(at->second);
  return found;
}

std::vector<std::string> Catalog::readable_matching(const std::string& glob) const {
  std::vector<std::string> names;
  for (const ColumnInfo& column : columns_) {
    if (column.type != Type::kOpaque && !column.name.ends_with(kRowLengthsSuffix) && column_matches(glob, column))
      names.emplace_back(without_nesting(column.name));
  }
  return names;
}

std::set<std::string> Catalog::formulas(std::string_view name) const {
  std::set<std::string> found;
  for (const ColumnInfo& column : columns_) {
    if (!column.formula.empty() && column.name == name) found.insert(column.formula);
  }
  return found;
}

bool Catalog::knows(std::string_view name) const {
  return by_name_.contains(name) || std::ranges::find(definitions_, name, &Definition::name) != definitions_.end();
}

std::string Catalog::suggestion(std::string_view typed, std::vector<std::string> known) const {
  for (const ColumnInfo& column : columns_) {
    if (is_nesting_part(column.name)) continue;
    known.push_back(column.name);
    if (member_name(column.name) != column.name) known.emplace_back(member_name(column.name));
    if (!column.alias.empty()) known.push_back(column.alias);
  }
  for (const Definition& definition : definitions_) known.push_back(definition.name);
  for (const LabelInfo& each : labels_) known.push_back(each.name);
  std::vector<std::string> nearest = nearest_names(typed, known);
  for (std::string& name : nearest) {
    // A colon can be typed as a dot.
    std::string dotted = name;
    std::ranges::replace(dotted, ':', '.');
    if (needs_backticks(name))
      name = needs_backticks(dotted) || dotted.find("..") != std::string::npos ? fmt::format("`{}`", name) : dotted;
  }
  return nearest.empty() ? "" : fmt::format("; did you mean {}?", join_some(nearest));
}

const ColumnInfo* Catalog::unnamed_flags_like(std::string_view name) const {
  const std::size_t end = name.find('_');
  if (end == std::string_view::npos) return nullptr;
  const auto found = by_name_.find(std::string(name.substr(0, end + 1)) + '*');
  return found != by_name_.end() && found->second->type == Type::kOpaque ? found->second : nullptr;
}

const LabelInfo* Catalog::label(std::string_view name) const {
  const auto found = std::ranges::find(labels_, name, &LabelInfo::name);
  return found == labels_.end() ? nullptr : &*found;
}

void require_plain_name(std::string_view name, std::string_view what) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0 || !std::ranges::all_of(name, is_word) ||
      tokenize(name)[0].kind != TokenKind::kName) {
    fail(ErrorCode::kBadRequest, "'{}' cannot name a {}; use letters, digits and _", name, what);
  }
  if (name == "file" || name == "entry") fail(ErrorCode::kBadRequest, "{} is built in; choose another name", name);
}

std::string_view member_name(std::string_view name) { return name.substr(name.find_last_of(kSeparators) + 1); }

bool needs_backticks(std::string_view name) { return !is_one_name(name); }

bool branch_matches(const std::string& pattern, const std::string& name) {
  if (pattern.size() > 2 && pattern.front() == '`' && pattern.back() == '`')
    return std::string_view(pattern).substr(1, pattern.size() - 2) == name;
  if (glob_matches(pattern, name)) return true;
  if (pattern.find('[') == std::string::npos || name.find('[') == std::string::npos) return false;
  std::string escaped;
  for (const char c : pattern) escaped += c == '[' ? std::string("\\[") : std::string(1, c);
  return glob_matches(escaped, name);
}

bool column_matches(const std::string& pattern, const ColumnInfo& column) {
  if (is_nesting_part(column.name))
    return column_matches(pattern,
                          {std::string(without_nesting(column.name)), std::string(without_nesting(column.alias))});
  if (branch_matches(pattern, column.name) || (!column.alias.empty() && branch_matches(pattern, column.alias)))
    return true;
  for (std::size_t at = 0; at < column.name.size(); ++at) {
    if (is_separator(column.name[at]) && branch_matches(pattern, column.name.substr(at + 1))) return true;
  }
  return false;
}

}  // namespace skimdex::expr
