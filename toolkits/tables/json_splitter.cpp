#include "tables/json_splitter.h"

#include <fmt/format.h>

#include <utility>

namespace skimdex::tables {
namespace {

bool is_record_separator(char c) { return c == ',' || c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

}  // namespace

bool JsonSplitter::starts_record(char c) {
  if (c != (is_in_array_ ? ']' : '[')) return !is_record_separator(c);
  is_in_array_ = !is_in_array_;
  return false;
}

bool JsonSplitter::ends_record(char c) {
  if (is_in_text_) {
    // A JSON string cannot hold a line end, so a missing closing quote spoils only its own line.
    is_in_text_ = c != '\n' && (c != '"' || is_escaped_);
    is_escaped_ = is_in_text_ && c == '\\' && !is_escaped_;
    return false;
  }
  is_in_text_ = c == '"';
  if (c == '{' || c == '[') ++depth_;
  if (c != '}' && c != ']') return false;
  if (depth_ > 0) --depth_;
  return depth_ == 0;
}

void JsonSplitter::add_record(std::vector<records::RawRecord>& records) {
  records::RawRecord& record =
      records.emplace_back(records::RawRecord{origin_, record_line_, std::exchange(record_, {})});
  if (record.bytes.size() <= records::kLongestLineBytes) return;
  record = {origin_, record_line_, "",
            fmt::format("the record has more than {} MiB", records::kLongestLineBytes >> 20)};
}

void JsonSplitter::feed(std::string_view text, std::vector<records::RawRecord>& records) {
  for (const char c : text) {
    const bool is_in_bare_value = !record_.empty() && depth_ == 0 && !is_in_text_;
    const bool ends_bare_value = c == '\n' || c == '\r' || c == '{' || (is_in_array_ && (c == ',' || c == ']'));
    if (is_in_bare_value && ends_bare_value) add_record(records);
    if (record_.empty()) record_line_ = line_;
    if (!record_.empty() || starts_record(c)) {
      if (record_.size() <= records::kLongestLineBytes) record_ += c;
      if (ends_record(c)) add_record(records);
    }
    line_ += c == '\n' ? 1 : 0;
  }
}

void JsonSplitter::finish(std::vector<records::RawRecord>& records) {
  if (record_.empty() && !is_in_array_) return;
  if (depth_ == 0 && !record_.empty()) add_record(records);
  if (depth_ > 0) {
    records.push_back({origin_, record_line_, "",
                       fmt::format("the record does not end with {}, so nothing from here on is read",
                                   record_[0] == '[' ? ']' : '}')});
  } else if (is_in_array_) {
    records.push_back({origin_, line_, "", "the array does not end with ], so the file may be cut short"});
  }
}

}  // namespace skimdex::tables
