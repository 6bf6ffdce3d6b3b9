#include "seismic/settings.h"

#include "base/text.h"

namespace skimdex::seismic {

std::optional<double> real_setting(pipeline::StepReader& settings, const std::string& key) {
  const std::string text = settings.text(key);
  if (text.empty()) return std::nullopt;
  const double value = real_in(text).value_or(NAN);
  // 1e9 seconds can be added to any date without overflowing Nanoseconds.
  if (!(std::abs(value) <= 1e9)) fail(ErrorCode::kBadRequest, "{} takes a number up to 1e9, and not '{}'", key, text);
  return value;
}

std::optional<double> positive_setting(pipeline::StepReader& settings, const std::string& key) {
  const std::optional<double> value = real_setting(settings, key);
  if (value && *value <= 0) fail(ErrorCode::kBadRequest, "{} must be above 0, and is {}", key, *value);
  return value;
}

std::string choice_setting(pipeline::StepReader& settings, const std::string& key,
                           const std::vector<std::string>& choices) {
  const std::string text = settings.text(key);
  if (!text.empty() && std::ranges::count(choices, text) == 0)
    fail(ErrorCode::kBadRequest, "{} is one of {}, and not '{}'", key, join_some(choices), text);
  return text.empty() ? choices[0] : text;
}

Table table_setting(pipeline::StepReader& settings, const std::string& key) {
  const std::string source = settings.text(key);
  Table table{source.ends_with('\n') ? source : settings.resolved(source)};
  table.options = settings.table_options();
  return table;
}

records::Nanoseconds time_setting(const std::string& text, std::string_view key) {
  try {
    const std::optional<double> seconds = real_in(text);
    return records::time_in(seconds ? FieldValue(*seconds) : text);
  } catch (const Error& error) {
    fail(ErrorCode::kBadRequest, "{}: {}", key, error.what());
  }
}

}  // namespace skimdex::seismic
