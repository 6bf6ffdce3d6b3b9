#include "pipeline/table_spool.h"

#include <cmath>
#include <set>

#include "base/text.h"
#include "records/field.h"
#include "records/json.h"

namespace skimdex::pipeline {
namespace {

constexpr std::size_t kCellsInRecord = 50'000;
constexpr std::size_t kMaxBranches = 10'000;

template <typename Variant>
tasks::TableCell table_cell_of(const Variant& value) {
  return std::visit(
      []<typename Held>(const Held& held) -> tasks::TableCell {
        if constexpr (std::is_same_v<Held, JsonText>) {
          return held.text;
        } else if constexpr (std::is_constructible_v<tasks::TableCell, const Held&>) {
          return held;
        } else {
          return tasks::MissingCell();
        }
      },
      value);
}

/// Returns a unique branch name without punctuation, which ROOT would interpret. Inner dots stay, as in split objects.
std::string branch_name_for(std::string name, std::set<std::string>& taken) {
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.'; }, '_');
  if (name.ends_with('.')) name.back() = '_';
  if (name.empty() || name[0] == '.' || std::isdigit(static_cast<unsigned char>(name[0])) != 0) name.insert(0, "_");
  while (!taken.insert(name).second) name += '_';
  return name;
}

}  // namespace

void TableSpool::ValueSummary::note(const tasks::TableCell& cell) {
  has_flags |= std::holds_alternative<bool>(cell);
  const auto* real = std::get_if<double>(&cell);
  has_reals |= real != nullptr && std::isfinite(*real);
  has_gaps |= (real != nullptr && !std::isfinite(*real)) || std::holds_alternative<tasks::MissingCell>(cell);
  has_texts |= std::holds_alternative<std::string>(cell);
  const auto* integer = std::get_if<std::int64_t>(&cell);
  const bool is_large = std::holds_alternative<std::uint64_t>(cell);
  has_integers |= integer != nullptr || is_large;
  has_negatives |= integer != nullptr && *integer < 0;
  exceeds_double |= is_large || (integer != nullptr && (*integer > 1LL << 53 || *integer < -(1LL << 53)));
  exceeds_int64 |= is_large;
}

Type TableSpool::ValueSummary::type(std::string_view name) const {
  const char* clash = has_scalars && has_arrays                               ? "arrays and single values"
                      : has_texts && (has_flags || has_integers || has_reals) ? "text and numbers"
                      : (has_reals || has_gaps) && exceeds_double             ? "reals and integers that no real holds"
                      : has_negatives && exceeds_int64                        ? "negative integers and ones above 2^63"
                                                                              : nullptr;
  if (clash != nullptr) fail(ErrorCode::kDamaged, "the branch {} would have to hold both {}", name, clash);
  if (has_texts) return Type::kText;
  if (has_reals || has_gaps || (!has_integers && !has_flags)) return Type::kDouble;
  return exceeds_int64 ? Type::kUInt64 : has_integers ? Type::kInt64 : Type::kBool;
}

void TableSpool::add(std::span<const Field> nested) {
  const std::vector<Field> fields = records::flattened(nested);
  const auto is_unknown = [&](const Field& field) { return !numbers_.contains(field.name); };
  if (columns_.size() + fields.size() > kMaxBranches &&
      columns_.size() + std::ranges::count_if(fields, is_unknown) > kMaxBranches)
    fail(ErrorCode::kDamaged, "the tree would have more than {} fields", kMaxBranches);
  tasks::TableRow row;
  std::vector<ValueSummary> kinds;
  for (const Field& field : fields) {
    const auto [number, is_new] = numbers_.try_emplace(field.name, columns_.size());
    if (is_new) columns_.emplace_back(field.name, ValueSummary());
    if (std::holds_alternative<std::monostate>(field.value)) continue;
    std::vector<tasks::TableCell>& cells = row.emplace_back(tasks::TableValue{number->second}).cells;
    const auto* elements = std::get_if<std::vector<Scalar>>(&field.value);
    elements != nullptr ? void(std::ranges::transform(*elements, std::back_inserter(cells), table_cell_of<Scalar>))
                        : cells.push_back(table_cell_of(field.value));
    ValueSummary& own = kinds.emplace_back(columns_[number->second].second);
    ++(cells.empty() ? own.empty_lists : own.events);
    (elements != nullptr ? own.has_arrays : own.has_scalars) |= !cells.empty();
    for (const tasks::TableCell& cell : cells) {
      own.note(cell);
      const auto* text = std::get_if<std::string>(&cell);
      buffered_cells_ += 1 + (text != nullptr ? text->size() / sizeof cell : 0);
    }
    std::ignore = own.type(field.name);
  }
  for (std::size_t i = 0; i < row.size(); ++i) columns_[row[i].column].second = kinds[i];
  ++events_;
  buffer_.push_back(std::move(row));
  if (++buffered_cells_ < kCellsInRecord) return;
  file_.add_record(encode(std::exchange(buffer_, {})));
  buffered_cells_ = 0;
}

void TableSpool::merge_empty_fields(std::vector<tasks::TableBranch>& branches) {
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const auto& [name, kinds] = columns_[i];
    for (std::uint32_t other = 0; kinds.events == 0 && other < columns_.size(); ++other) {
      auto& [other_name, member] = columns_[other];
      if (!records::is_member_of(other_name, name)) continue;
      branches[i].name.clear();
      if (!member.has_arrays) continue;
      branches[i].members.push_back(other);
      member.empty_lists += kinds.empty_lists;
    }
  }
}

tasks::TableContents TableSpool::finish(std::string tree, std::vector<std::string>& notices) {
  file_.add_record(encode(buffer_));
  tasks::TableContents table{std::move(tree), {}, file_.path(), file_.records()};
  std::set<std::string> taken;
  for (const auto& [name, kinds] : columns_) table.branches.push_back({branch_name_for(name, taken)});
  merge_empty_fields(table.branches);
  std::vector<std::string> renamed;
  std::vector<std::string> with_gaps;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const auto& [name, kinds] = columns_[i];
    tasks::TableBranch& branch = table.branches[i];
    if (branch.name.empty()) continue;
    if (branch.name != name) renamed.push_back(fmt::format("{} as {}", name, branch.name));
    branch.type = kinds.type(name);
    branch.is_array = kinds.is_array();
    if (branch.is_array && branch.type != Type::kText) {
      // ROOT finds no counter that has a dot in its name.
      std::string counter = "n_" + branch.name;
      std::ranges::replace(counter, '.', '_');
      branch.counter = branch_name_for(std::move(counter), taken);
    }
    if (kinds.events + (branch.is_array ? kinds.empty_lists : 0) == events_) continue;
    branch.presence = branch_name_for("has_" + branch.name, taken);
    with_gaps.push_back(branch.name);
  }
  if (!renamed.empty()) notices.push_back("it stores " + join_some(renamed));
  if (!with_gaps.empty())
    notices.push_back(fmt::format("some events lack {}; a branch has_NAME tells which", join_some(with_gaps)));
  return table;
}

}  // namespace skimdex::pipeline
