#include "tables/column_survey.h"

#include <set>

#include "base/text.h"
#include "records/field.h"
#include "tables/cells.h"

namespace skimdex::tables {
namespace {

constexpr std::string_view kDecimalMarks = ".,";
constexpr std::size_t kMaxShownBytes = 40;
/// A column with at least this many numbers for each text was probably meant to be numeric.
constexpr std::uint64_t kNumbersForEachStrayText = 4;

bool is_exact_as_real(const FieldValue& number) {
  const expr::Wide integer = records::integer_of(number).value_or(0);
  return integer >= -(expr::Wide{1} << 53) && integer <= expr::Wide{1} << 53;
}

}  // namespace

FieldValue ColumnType::value_of(const std::string& column, std::string cell) const {
  const std::string_view text = trimmed(cell);
  if (kind == Kind::kText) return text.empty() && !keeps_empty_text ? FieldValue() : std::move(cell);
  if (text.empty()) return {};
  const char other_mark = decimal_mark == '.' ? ',' : '.';
  const std::optional<FieldValue> number = number_in_cell(text, decimal_mark);
  const std::optional<FieldValue> otherwise = has_other_mark ? number_in_cell(text, other_mark) : std::nullopt;
  if (otherwise && !(number && records::is_same_value(*number, *otherwise))) {
    fail(ErrorCode::kDamaged,
         "its {} is {}, and the table has numbers with the decimal mark '{}' too; mend it, or give {}", column, text,
         number ? other_mark : decimal_mark, option_text("texts", column));
  }
  if (number) return kind == Kind::kReal && is_exact_as_real(*number) ? *records::real_of(*number) : *number;
  if (const std::optional<bool> flag = flag_in_cell(text)) return *flag;
  return is_placeholder(text) ? FieldValue() : std::move(cell);
}

void ColumnSurvey::CellSample::add(std::string_view cell, const records::RawRecord& record) {
  if (count++ > 0) return;
  first = cell.substr(0, kMaxShownBytes);
  place = record.place();
}

void ColumnSurvey::ColumnStats::add(std::string_view cell, const records::RawRecord& record) {
  if (cell.empty() || (use.is_text && !use.is_number)) return;
  const std::size_t mark = cell.find_first_of(kDecimalMarks);
  const std::optional<FieldValue> with_point = number_in_cell(cell, '.');
  // Where the comma is not the usual decimal mark, 10.200.100.101 is an address or a version, and not a number.
  const bool may_have_comma =
      with_point || record.origin->header.delimiter == ';' || cell.find(',') != std::string_view::npos;
  const std::array readings{with_point,
                            mark == std::string_view::npos || !may_have_comma ? with_point : number_in_cell(cell, ',')};
  if (!readings[0] && !readings[1]) {
    if (flag_in_cell(cell)) return void(++flags);
    is_placeholder(cell) ? void(++placeholders) : texts.add(cell, record);
    return;
  }
  ++numbers;
  const std::size_t chosen =
      readings[0] && readings[1] ? mark != std::string_view::npos && cell[mark] == ',' : !readings[0];
  if (!readings[0] || !readings[1]) {
    ++unambiguous[chosen];
  } else if (mark != std::string_view::npos) {
    ambiguous[chosen].add(cell, record);
  }
  for (std::size_t i = 0; i < readings.size(); ++i)
    has_reals[i] |= readings[i] && std::holds_alternative<double>(*readings[i]);
  has_codes |= looks_like_code(cell);
  has_altered_keys |= use.is_key && !round_trips(*readings[chosen], cell);
  has_local_forms |= use.is_key && !number_in<double>(cell);
}

bool ColumnSurvey::ColumnStats::is_text() const {
  if (use.is_number) return has_altered_keys && !has_local_forms;
  const bool is_of_one_kind = (flags > 0) != (numbers > 0);
  return use.is_text || texts.count > 0 || has_codes || has_altered_keys || !is_of_one_kind;
}

void ColumnSurvey::add(const records::RawRecord& record) {
  if (record.origin->encoding != records::Encoding::kCsv || !record.fault.empty()) return;
  const records::CsvHeader& header = record.origin->header;
  if (record.origin != origin_) {
    origin_ = record.origin;
    columns_.clear();
    for (const std::string& name : header.names) {
      const auto [stats, is_new] = stats_[header.delimiter].try_emplace(name);
      if (is_new)
        stats->second.use =
            std::ranges::count(options_.texts, name) > 0 ? records::FieldUse{.is_text = true} : use_of_(name);
      columns_.push_back(&stats->second);
    }
  }
  try {
    records::split_row(record.bytes, header, cells_);
  } catch (const Error&) {
    return;
  }
  for (std::size_t i = 0; i < cells_.size(); ++i) columns_[i]->add(trimmed(cells_[i]), record);
}

std::optional<char> ColumnSurvey::decimal_mark_for(char delimiter) const {
  if (options_.has_decimal_comma) return *options_.has_decimal_comma ? ',' : '.';
  std::array<std::uint64_t, 2> unambiguous{};
  std::array<std::uint64_t, 2> ambiguous{};
  for (const auto& [name, stats] : stats_.at(delimiter)) {
    for (std::size_t i = 0; i < unambiguous.size() && !stats.is_text(); ++i) {
      unambiguous[i] += stats.unambiguous[i];
      ambiguous[i] += stats.ambiguous[i].count;
    }
  }
  if (unambiguous[0] != unambiguous[1]) return unambiguous[0] > unambiguous[1] ? '.' : ',';
  // Spreadsheets separate cells with semicolons where the comma is the decimal mark.
  const std::size_t usual = delimiter == ';' ? 1 : 0;
  if (unambiguous[0] > 0 || ambiguous[usual] > 0 || ambiguous[1 - usual] == 0) return kDecimalMarks[usual];
  return std::nullopt;
}

std::vector<std::string> ColumnSurvey::decide() {
  std::vector<std::string> warnings;
  std::set<std::string> texts;
  std::set<std::string> reals;
  for (const auto& [delimiter, columns] : stats_) {
    const std::optional<char> mark = decimal_mark_for(delimiter);
    const std::size_t chosen = mark == ',' ? 1 : 0;
    for (const auto& [name, stats] : columns) {
      types_[{name, delimiter}] = {.decimal_mark = kDecimalMarks[chosen],
                                   .has_other_mark = stats.unambiguous[1 - chosen] > 0};
      if (stats.has_reals[chosen]) reals.insert(name);
      if (stats.is_text() &&
          (stats.use.is_text || stats.texts.count + stats.flags + stats.numbers + stats.placeholders > 0))
        texts.insert(name);
      if (!stats.use.is_key && !stats.use.is_number && stats.texts.count > 0 && !stats.has_codes &&
          stats.texts.count * kNumbersForEachStrayText <= stats.numbers) {
        warnings.push_back(fmt::format("{}: '{}' is no number, so all of the column {} is read as text",
                                       stats.texts.place, stats.texts.first, name));
      }
      const CellSample& ambiguous = stats.ambiguous[delimiter == ';' ? 0 : 1];
      if (mark || ambiguous.count == 0 || stats.is_text()) continue;
      const std::string message =
          fmt::format("{}: its {} is {}, which may have decimals or a mark between thousands; give {} or false",
                      ambiguous.place, name, ambiguous.first, option_text("decimal_comma", "true"));
      if (stats.use.is_number) fail(ErrorCode::kBadRequest, "{}", message);
      warnings.push_back(message + ". Until then the column is read as text");
      texts.insert(name);
    }
  }
  for (auto& [column, type] : types_) {
    using enum ColumnType::Kind;
    type.kind = texts.contains(column.first) ? kText : reals.contains(column.first) ? kReal : kInteger;
    type.keeps_empty_text = std::ranges::count(options_.texts, column.first) > 0;
  }
  return warnings;
}

ColumnType ColumnSurvey::type_of(const std::string& column, char delimiter) const {
  const auto known = types_.find({column, delimiter});
  return known == types_.end() ? ColumnType() : known->second;
}

}  // namespace skimdex::tables
