// Ids as people type them, and lists of ids as people and programs save them.
#include "query/event_id.h"

#include <fmt/ranges.h>

#include <charconv>

#include "base/file.h"
#include "base/text.h"
#include "skimdex/dataset.h"
#include "tag_index/conventions.h"

namespace skimdex::query {
namespace {

using Fields = std::vector<std::string_view>;

constexpr std::size_t kMaxBytesQuoted = 100;
/// A real with more digits may be a rounded id.
constexpr std::size_t kExactDigitsOfReal = 15;

bool is_real_number(std::string_view text) {
  double value = 0;
  return !text.empty() && std::from_chars(text.begin(), text.end(), value).ptr == text.end();
}

expr::Wide parse_number(std::string_view field) {
  std::string_view digits = field;
  if (digits.ends_with(".0") && digits.size() <= kExactDigitsOfReal + 2) digits.remove_suffix(2);
  const bool is_negative = digits.starts_with('-');
  if (is_negative || digits.starts_with('+')) digits.remove_prefix(1);
  std::uint64_t size = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), size);
  const expr::Wide value = is_negative ? -expr::Wide{size} : expr::Wide{size};
  if (end == digits.end() && error == std::errc() && value >= expr::kMinInteger) return value;
  field = field.substr(0, kMaxBytesQuoted);
  if (end == digits.end() && !digits.empty()) fail(ErrorCode::kBadRequest, "{} does not fit in 64 bits", field);
  if (field.find_first_of("0123456789") != std::string_view::npos && is_real_number(field)) {
    fail(ErrorCode::kBadRequest,
         "{} is a rounded number, not an id; TTree::Scan needs the option \"colsize=20\", and a spreadsheet needs the "
         "column as text",
         field);
  }
  fail(ErrorCode::kBadRequest,
       "'{}' is not a whole number; an id is RUN:LUMI:EVENT, RUN:EVENT or EVENT, and a header names those columns",
       field);
}

/// Returns the line's field separator. A space stands for any run of spaces and tabs.
char separator_of(std::string_view line) {
  for (const char separator : std::string_view("*|:;\t,")) {
    if (line.find(separator) != std::string_view::npos) return separator;
  }
  return ' ';
}

Fields split(std::string_view line, char separator) {
  Fields fields;
  const auto add = [&](std::string_view field) {
    field = trimmed(field);
    if (field.size() > 1 && (field[0] == '"' || field[0] == '\'') && field.back() == field[0]) {
      field = trimmed(field.substr(1, field.size() - 2));
    }
    if (!field.empty() || separator != ' ') fields.push_back(field);
  };
  bool is_quoted = false;
  std::size_t begin = 0;
  for (std::size_t i = 0; i < line.size(); ++i) {
    is_quoted ^= line[i] == '"';
    if (is_quoted || (line[i] != separator && (separator != ' ' || line[i] != '\t'))) continue;
    add(line.substr(begin, i - begin));
    begin = i + 1;
  }
  add(line.substr(begin));
  // Drop the borders of a table, and the empty columns that spreadsheets save.
  while (separator != ':' && !fields.empty() && fields.back().empty()) fields.pop_back();
  if ((separator == '*' || separator == '|') && !fields.empty() && fields[0].empty()) fields.erase(fields.begin());
  return fields;
}

EventId id_of(const Fields& fields) {
  EventId id{.size = fields.size()};
  if (id.size == 0 || id.size > id.fields.size()) {
    fail(ErrorCode::kBadRequest, "an id has one to three numbers, and this has {}", id.size);
  }
  std::ranges::transform(fields, id.fields.begin(), parse_number);
  return id;
}

/// A line that names the columns.
struct Header {
  char separator = ' ';
  std::size_t columns = 0;
  /// The column numbers of the id's fields, in the id's order.
  std::vector<std::size_t> places;
};

std::optional<Header> header_of(std::string_view line) {
  const char separator = separator_of(line);
  const Fields names = split(line, separator);
  std::array<std::vector<std::size_t>, 3> by_role;
  for (std::size_t place = 0; place < names.size(); ++place) {
    // TTree::Scan cuts names at nine letters.
    const std::string_view name = names[place] == "luminosit"   ? "lumi"
                                  : names[place] == "eventNumb" ? "event"
                                                                : names[place];
    if (const std::optional<tag_index::IdRole> role = tag_index::id_role(name))
      by_role[static_cast<std::size_t>(*role)].push_back(place);
  }
  const auto& [runs, lumis, events] = by_role;
  if (events.size() != 1 || runs.size() > 1 || lumis.size() > runs.size()) return std::nullopt;
  Header header{separator, names.size()};
  for (const std::vector<std::size_t>& places : by_role)
    header.places.insert(header.places.end(), places.begin(), places.end());
  return header;
}

EventId id_under(const Header& header, std::string_view line) {
  const Fields all = split(line, header.separator);
  // Between blanks, an empty field cannot be seen, and would shift the others.
  const std::size_t least = header.separator == ' ' ? header.columns : std::ranges::max(header.places) + 1;
  if (all.size() > header.columns || all.size() < least) {
    fail(ErrorCode::kBadRequest, "the header has {}, and this line has {}", counted(header.columns, "column"),
         all.size());
  }
  Fields fields;
  for (const std::size_t place : header.places) fields.push_back(all[place]);
  return id_of(fields);
}

/// Returns where the line's comment begins. A spreadsheet error such as `#N/A` marks a lost id, and is not a comment.
std::size_t comment_in(std::string_view line) {
  constexpr std::array kErrors{"#N/A",  "#REF!",  "#DIV/0!", "#VALUE!", "#NAME?",
                               "#NUM!", "#NULL!", "#SPILL!", "#ERROR!"};
  for (std::size_t at = line.find('#'); at != std::string_view::npos; at = line.find('#', at + 1)) {
    const auto stands_here = [&](std::string_view error) { return line.substr(at).starts_with(error); };
    if ((at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t') && std::ranges::none_of(kErrors, stands_here))
      return at;
  }
  return line.size();
}

/// Returns the line without its comment. The borders, prompts and totals around a table give an empty text.
std::string_view content_of(std::string_view line) {
  constexpr std::array kTableDecorations{"==>", "(long long)", "Type <CR>", "sep=", "```"};
  if (std::ranges::any_of(kTableDecorations, [&](std::string_view start) { return line.starts_with(start); }) ||
      line.find_first_not_of("*|-+=,; \t") == std::string_view::npos) {
    return {};
  }
  return trimmed(line.substr(0, comment_in(line)));
}

/// Returns the index of the header line. Only titles, which do not start with a number, may come before it.
std::optional<std::size_t> find_header(std::span<const std::string_view> lines) {
  for (std::size_t number = 0; number < lines.size(); ++number) {
    const std::string_view line = content_of(lines[number]);
    if (header_of(line)) return number;
    const Fields fields = split(line, separator_of(line));
    if (!fields.empty() && is_real_number(fields[0])) break;
  }
  return std::nullopt;
}

std::string_view unquoted(std::string_view text) {
  text = trimmed(text);
  const bool is_one_text =
      text.size() > 1 && (text[0] == '"' || text[0] == '\'') && text.find(text[0], 1) == text.size() - 1;
  return is_one_text ? trimmed(text.substr(1, text.size() - 2)) : text;
}

/// Returns the position of the dash between the ends of a range, or npos. Any other dash is a minus sign.
std::size_t dash_in(std::string_view text) {
  for (std::size_t at = text.find('-'); at != std::string_view::npos; at = text.find('-', at + 1)) {
    const std::string_view before = trimmed(text.substr(0, at));
    if (before.find(':') != std::string_view::npos && !before.ends_with(':') && !before.ends_with('e')) return at;
  }
  return std::string_view::npos;
}

EventId end_of_range(std::string_view text) {
  Fields fields = split(text, ':');
  for (std::string_view& field : fields) {
    const std::string word = lower_case(field.substr(0, 4));
    field = word == "min" ? "-9223372036854775808" : word == "max" ? "18446744073709551615" : field;
  }
  return id_of(fields);
}

/// Splits a line into ids. It may hold several if they are written with colons, as in a CMS configuration.
Fields items_in(std::string_view line) {
  if (line.find(':') == std::string_view::npos) return {line};
  for (const char separator : std::string_view(",; ")) {
    Fields items = split(line, separator);
    const auto is_whole = [](std::string_view item) {
      return item.find(':') != std::string_view::npos && !item.starts_with(':') && !item.ends_with(':') &&
             !item.ends_with('-');
    };
    // After a blank, a dash could start a run or join a range.
    const bool may_be_range = separator == ' ' && dash_in(line) != std::string_view::npos &&
                              std::ranges::any_of(items, [](std::string_view item) { return item.starts_with('-'); });
    if (line.find(separator) != std::string_view::npos && std::ranges::all_of(items, is_whole) && !may_be_range)
      return items;
  }
  return {line};
}

}  // namespace

std::string EventId::text() const { return fmt::format("{}", fmt::join(std::span(fields).first(size), ":")); }

std::string EventIds::text() const {
  if (!is_range()) return first.text();
  std::string words;
  for (const EventId* end : {&first, &last}) {
    for (std::size_t i = 0; i < end->size; ++i) {
      const expr::Wide field = end->fields[i];
      words += i > 0 ? ":" : end == &last ? "-" : "";
      words += field == expr::kMinInteger ? "min" : field == expr::kMaxInteger ? "max" : fmt::format("{}", field);
    }
  }
  return words;
}

EventIds parse_event_ids(std::string_view text) {
  text = unquoted(text);
  const std::size_t dash = dash_in(text);
  if (dash == std::string_view::npos) {
    const char separator = separator_of(text);
    const EventId id = id_of(split(text, separator == '\t' ? ' ' : separator));
    return {id, id};
  }
  const EventIds range{end_of_range(text.substr(0, dash)), end_of_range(text.substr(dash + 1))};
  if (range.first.size != range.last.size) {
    fail(ErrorCode::kBadRequest, "both ends of a range need the same fields, as in 1:10-1:20");
  }
  if (range.is_range() && range.last.event() == 0) {
    fail(ErrorCode::kBadRequest, "CMS reads an end at event 0 as the last event, and others do not; write max");
  }
  if (range.first > range.last) fail(ErrorCode::kBadRequest, "the range goes backwards");
  return range;
}

std::vector<std::string> parse_id_list(std::string_view text, std::string_view name) {
  const std::vector<std::string_view> lines = text_lines(text, name);
  std::vector<std::string> ids;
  const std::optional<std::size_t> header_number = find_header(lines);
  const std::string_view header_line = header_number ? content_of(lines[*header_number]) : "";
  const std::optional<Header> header = header_of(header_line);
  for (std::size_t number = header_number.value_or(0); number < lines.size(); ++number) {
    const std::string_view line = content_of(lines[number]);
    if (line.empty() || line == header_line) continue;
    try {
      if (header) ids.push_back(id_under(*header, line).text());
      for (const std::string_view item : header ? Fields() : items_in(line))
        ids.push_back(parse_event_ids(item).text());
    } catch (const Error& error) {
      fail(ErrorCode::kBadRequest, "{}, line {}: {}\n  {}", name, number + 1, error.what(),
           line.substr(0, kMaxBytesQuoted));
    }
  }
  return ids;
}

}  // namespace skimdex::query

namespace skimdex {

std::vector<std::string> read_id_list(const std::string& path) {
  return query::parse_id_list(read_named_file(path), path == "-" ? "the standard input" : path);
}

}  // namespace skimdex
