#include "tables/cells.h"

#include <array>

#include "base/text.h"
#include "records/field.h"

namespace skimdex::tables {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kLongestNumberBytes = 400;

std::size_t leading_digits(std::string_view text) {
  return std::ranges::find_if(text, [](char c) { return c < '0' || c > '9'; }) - text.begin();
}

/// Moves the groups of three digits at the start of `rest` to `plain`. All groups must use the same separator.
void take_thousands(std::string_view& rest, char decimal_mark, std::string& plain) {
  const std::array<std::string_view, 6> marks{decimal_mark == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
  for (const std::string_view mark : marks) {
    if (!rest.starts_with(mark)) continue;
    while (rest.starts_with(mark) && leading_digits(rest.substr(mark.size())) == 3) {
      plain += rest.substr(mark.size(), 3);
      rest.remove_prefix(mark.size() + 3);
    }
    return;
  }
}

}  // namespace

std::optional<FieldValue> number_in_cell(std::string_view cell, char decimal_mark) {
  if (const auto integer = number_in<std::int64_t>(cell)) return *integer;
  if (cell == "nan" || cell == "NaN" || cell == "inf" || cell == "-inf") return *number_in<double>(cell);
  if (cell.size() > kLongestNumberBytes) return std::nullopt;
  std::string plain;
  for (const std::string_view sign : {"-", "\u2212", "+"}) {
    if (!cell.starts_with(sign)) continue;
    cell.remove_prefix(sign.size());
    plain = sign == "+" ? "" : "-";
    break;
  }
  const std::string_view lead = cell.substr(0, leading_digits(cell));
  if (lead.empty() && !cell.starts_with(decimal_mark)) return std::nullopt;
  plain += lead;
  cell.remove_prefix(lead.size());
  if (!lead.empty() && lead.size() <= 3 && lead[0] != '0') take_thousands(cell, decimal_mark, plain);
  if (cell.empty()) {
    if (const auto integer = number_in<std::int64_t>(plain)) return *integer;
    if (const auto large = number_in<std::uint64_t>(plain)) return *large;
    return std::nullopt;
  }
  if (cell[0] != decimal_mark && cell[0] != 'e' && cell[0] != 'E') return std::nullopt;
  plain += cell[0] == decimal_mark ? '.' : 'e';
  if (const auto real = number_in<double>(plain.append(cell.substr(1)))) return *real;
  return std::nullopt;
}

std::optional<bool> flag_in_cell(std::string_view cell) {
  if (cell == "true" || cell == "TRUE" || cell == "True") return true;
  if (cell == "false" || cell == "FALSE" || cell == "False") return false;
  return std::nullopt;
}

bool is_placeholder(std::string_view cell) {
  constexpr std::array<std::string_view, 9> kPlaceholders{"na",  "n/a", "#n/a",   "null",  "none",
                                                          "\\n", "-",   "\u2013", "\u2014"};
  return cell.size() <= 4 && std::ranges::count(kPlaceholders, lower_case(cell)) > 0;
}

bool looks_like_code(std::string_view cell) {
  constexpr std::size_t kShortestCodeWithExponent = 5;
  constexpr std::size_t kShortestTelephoneNumber = 8;
  const std::string_view unsigned_part = cell.substr(cell.starts_with('-') || cell.starts_with('+') ? 1 : 0);
  const std::size_t lead = leading_digits(unsigned_part);
  if (lead > 1 && unsigned_part[0] == '0') return true;
  if (std::ranges::count(cell, '.') == 3 && cell.find(',') == std::string_view::npos) return true;
  if (lead == unsigned_part.size()) return cell.starts_with('+') && cell.size() >= kShortestTelephoneNumber;
  const bool has_bare_exponent = (unsigned_part[lead] | 0x20) == 'e' &&
                                 unsigned_part.find_first_not_of(kDigits, lead + 1) == std::string_view::npos;
  return has_bare_exponent && cell.size() >= kShortestCodeWithExponent;
}

bool round_trips(const FieldValue& number, std::string_view cell) {
  std::string typed(cell);
  std::ranges::replace(typed, ',', '.');
  const std::string printed = records::plain_text(number);
  return typed == printed || (std::holds_alternative<double>(number) && typed == printed + ".0");
}

}  // namespace skimdex::tables
