#include "pipeline/step_reader.h"

#include "base/option_lists.h"
#include "base/text.h"
#include "net/address.h"
#include "tables/text_reader.h"
#include "tables/time_reader.h"

namespace skimdex::pipeline {

std::string StepReader::kind(std::span<const std::string> kinds, std::string_view noun) {
  std::vector<std::string> found;
  std::string suggestion;
  for (const auto& [key, value] : settings_) {
    if (key == "plugin") return key;
    if (std::ranges::count(kinds, key) > 0 && std::ranges::count(found, key) == 0) found.push_back(key);
    if (suggestion.empty() && key != "name") suggestion = suggest(key, kinds);
  }
  if (found.size() == 1) return found[0];
  if (found.empty())
    fail(ErrorCode::kBadRequest, "a {} is one of {}{}", noun, join_some(kinds, kinds.size()), suggestion);
  fail(ErrorCode::kBadRequest, "one {} cannot be both {} and {}", noun, found[0], found[1]);
}

std::vector<std::string> StepReader::all(const std::string& key) {
  if (std::ranges::count(asked_, key) == 0) asked_.push_back(key);
  std::vector<std::string> values;
  for (const auto& [own, value] : settings_) {
    // An empty list of ids must not come to mean all events.
    if (own == key && value.empty() && key != "tally") fail(ErrorCode::kBadRequest, "{} has no value", key);
    if (own == key && !value.empty()) values.push_back(value);
  }
  return values;
}

std::vector<std::string> StepReader::list(const std::string& key) {
  std::vector<std::string> items = split_lists(all(key));
  for (std::string& item : items) item = std::string(trimmed(item));
  return items;
}

std::string StepReader::text(const std::string& key) {
  const std::vector<std::string> values = all(key);
  if (values.size() > 1) fail(ErrorCode::kBadRequest, "{} takes one value, and not a list", key);
  return values.empty() ? "" : values[0];
}

std::string StepReader::required(const std::string& key) {
  std::string value = text(key);
  if (value.empty()) fail(ErrorCode::kBadRequest, "it needs a `{}`", key);
  return value;
}

bool StepReader::flag(const std::string& key) {
  const std::string value = lower_case(text(key));
  if (value == "true" || value == "yes" || value == "on") return true;
  if (value.empty() || value == "false" || value == "no" || value == "off") return false;
  fail(ErrorCode::kBadRequest, "{} takes true or false, and not '{}'", key, value);
}

std::optional<std::uint64_t> StepReader::number(const std::string& key) {
  const std::string value = text(key);
  if (value.empty()) return std::nullopt;
  const std::uint64_t number = count_in(value).value_or(0);
  if (number == 0 || number > 1ULL << 53)
    fail(ErrorCode::kBadRequest, "{} takes a whole number from 1 up, and not '{}'", key, value);
  return number;
}

tables::TableOptions StepReader::table_options(bool reads_files) {
  tables::TableOptions options;
  options.time = list("time");
  options.time_format = text("time_format");
  options.time_zone = text("time_zone");
  options.texts = list("texts");
  // Constructing a reader validates the time options early.
  std::ignore = tables::TimeReader(options, false);
  if (!reads_files) return options;
  tables::require_encoding(options.encoding = text("encoding"));
  if (!text("decimal_comma").empty()) options.has_decimal_comma = flag("decimal_comma");
  const std::string totals = text("total_row");
  if (totals.empty()) return options;
  if (totals != "skip" && totals != "keep")
    fail(ErrorCode::kBadRequest, "total_row is skip or keep, and not '{}'", totals);
  options.total_row = totals == "skip" ? tables::TableOptions::TotalRow::kSkip : tables::TableOptions::TotalRow::kKeep;
  return options;
}

std::string StepReader::resolved(const std::string& path) const {
  if (path.starts_with('@')) return "@" + resolved(path.substr(1));
  return path.empty() || path == "-" || path.starts_with('~') || net::is_remote(path) ? path
                                                                                      : (folder_ / path).native();
}

StepSettings StepReader::take_unused() {
  StepSettings rest;
  for (const auto& setting : settings_) {
    if (std::ranges::count(asked_, setting.first) == 0) rest.push_back(setting);
  }
  for (const auto& [key, value] : rest) asked_.push_back(key);
  return rest;
}

void StepReader::require_all_used() const {
  for (const auto& [key, value] : settings_) {
    if (std::ranges::count(asked_, key) > 0) continue;
    const std::string suggestion = suggest(key, asked_);
    fail(ErrorCode::kBadRequest, "unknown key '{}'{}", key,
         suggestion.empty() ? "; here the keys are " + join_some(asked_, asked_.size()) : suggestion);
  }
}

}  // namespace skimdex::pipeline
