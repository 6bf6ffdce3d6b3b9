#include "seismic/table.h"

#include "base/file.h"
#include "base/text.h"
#include "events/field.h"
#include "pipeline/record_source.h"

namespace skimdex::seismic {

TableLine::TableLine(const RawRecord& record, bool has_decimal_comma)
    : place_(record.place()), has_decimal_comma_(has_decimal_comma) {
  if (!record.fault.empty()) refuse(record.fault);
  // A sensor may be named 01 or 1e3.
  CsvReading reading{.has_decimal_comma = has_decimal_comma};
  for (const std::string& name : record.origin->header.names) {
    const std::string key = lower_case(trimmed(name));
    if (key == "a" || key == "b" || key == "name" || key == "sensor" || key == "station" || key == "id")
      reading.texts.push_back(name);
  }
  try {
    event_ = event_of_record(record, reading);
  } catch (const Error& error) {
    refuse(error.what());
  }
  for (Field& field : event_.fields) field.name = lower_case(trimmed(field.name));
}

void TableLine::refuse(std::string_view cause) const { fail(ErrorCode::kBadRequest, "{}: {}", place_, cause); }

const FieldValue* TableLine::find(Names names) const {
  for (const std::string_view name : names) {
    const FieldValue* value = event_.find(name);
    if (is_present(value) && !std::isnan(real_of(*value).value_or(0)) && *value != FieldValue(std::string()))
      return value;
  }
  return nullptr;
}

void TableLine::require_column(std::string_view name) const {
  if (event_.find(name) != nullptr) return;
  std::vector<std::string> known;
  std::ranges::transform(event_.fields, std::back_inserter(known), &Field::name);
  refuse(fmt::format("it has no {}; the columns of this CSV or JSON Lines are {}", name, join_some(known)));
}

const FieldValue& TableLine::required(Names names) const {
  if (const FieldValue* value = find(names)) return *value;
  const auto* known = std::ranges::find_if(names, [&](std::string_view name) { return event_.find(name) != nullptr; });
  if (known == names.end()) require_column(*names.begin());
  refuse(fmt::format("its {} is empty", *known));
}

std::string TableLine::text(Names names) const { return std::string(trimmed(plain_text(required(names)))); }

double TableLine::real(Names names) const {
  std::optional<double> number = real_of(required(names));
  if (!number) {
    // A cell such as 0076.5 has been kept as text.
    std::string digits = text(names);
    if (has_decimal_comma_) std::ranges::replace(digits, ',', '.');
    number = real_in(digits);
  }
  const double value = number.value_or(NAN);
  if (!(std::abs(value) < 1e12)) refuse(fmt::format("its {} is {}, and must be a number", *names.begin(), text(names)));
  return value;
}

std::int64_t TableLine::integer(Names names) const {
  if (const auto* whole = std::get_if<std::int64_t>(&required(names))) return *whole;
  const double value = real(names);
  if (value != std::floor(value))
    refuse(fmt::format("its {} is {}, and must be a whole number", *names.begin(), text(names)));
  return static_cast<std::int64_t>(value);
}

Nanoseconds TableLine::time(Names names) const {
  const FieldValue& value = required(names);
  try {
    return time_in(value);
  } catch (const Error& error) {
    refuse(error.what());
  }
}

void read_table(const std::string& source, const std::function<void(const TableLine&)>& visitor, bool may_be_empty) {
  const bool is_inline = source.ends_with('\n');
  const std::string text = is_inline ? source : read_named_file(source);
  const std::string name = is_inline ? "the table" : source == "-" ? "the standard input" : source;
  Splitter splitter(name, trimmed(utf8_text(text, name)).starts_with('{') ? Encoding::kJsonLines : Encoding::kCsv);
  std::vector<RawRecord> records;
  splitter.feed(text, records);
  splitter.finish(records);
  if (records.empty() && may_be_empty) return;
  if (records.empty()) fail(ErrorCode::kBadRequest, "{} has no rows below its header", name);
  const bool has_decimal_comma = records[0].origin->header.delimiter != ',' && text.find(',') != std::string::npos;
  for (const RawRecord& record : records) visitor(TableLine(record, has_decimal_comma));
}

}  // namespace skimdex::seismic
