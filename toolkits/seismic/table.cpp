#include "seismic/table.h"

#include "base/fail.h"
#include "base/text.h"
#include "base/waiting.h"
#include "records/field.h"
#include "tables/table_decoder.h"
#include "tables/table_file.h"

namespace skimdex::seismic {
namespace {

/// Columns of names are read as text, since a sensor may be named 01 or 1e3.
records::FieldUse use_of_column(const std::string& name) {
  const std::string key = lower_case(name);
  const bool is_name = key == "a" || key == "b" || key == "name" || key == "sensor" || key == "station" || key == "id";
  return {.is_text = is_name, .is_number = !is_name && key != "time", .is_time = key == "time"};
}

std::vector<records::RawRecord> records_of_table(const std::string& source, const tables::TableOptions& options) {
  const tables::ByteSource inline_text = [rest = std::optional<std::string_view>(source)]() mutable {
    return std::exchange(rest, std::nullopt);
  };
  tables::TableReader reader = source.ends_with('\n')
                                   ? tables::TableReader("the table", inline_text, std::nullopt, options)
                                   : tables::TableFile(source, std::nullopt).open(options);
  std::vector<records::RawRecord> records;
  while (reader.next(records)) run_wait_callbacks();
  return records;
}

}  // namespace

TableLine::TableLine(Event event, std::string place) : place_(std::move(place)), event_(std::move(event)) {
  for (Field& field : event_.fields) {
    std::string name = lower_case(trimmed(field.name));
    if (event_.find(name) == nullptr) field.name = std::move(name);
  }
}

void TableLine::refuse(std::string_view cause) const { fail(ErrorCode::kBadRequest, "{}: {}", place_, cause); }

const FieldValue* TableLine::find(Names names) const {
  for (const std::string_view name : names) {
    const FieldValue* value = event_.find(name);
    if (records::is_present(value) && !std::isnan(records::real_of(*value).value_or(0)) &&
        *value != FieldValue(std::string()))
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

std::string TableLine::text(Names names) const { return std::string(trimmed(records::plain_text(required(names)))); }

double TableLine::real(Names names) const {
  std::optional<double> number = records::real_of(required(names));
  if (!number) number = real_in(text(names));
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

records::Nanoseconds TableLine::time(Names names) const {
  const FieldValue& value = required(names);
  try {
    return records::time_in(value);
  } catch (const Error& error) {
    refuse(error.what());
  }
}

void read_table(const Table& table, const std::function<void(const TableLine&)>& visitor, TableKind kind) {
  tables::TableOptions options = table.options;
  if (kind != TableKind::kEvents) {
    options.time.clear();
    options.time_format = options.time_zone = "";
  }
  const std::vector<records::RawRecord> records = records_of_table(table.source, options);
  if (records.empty() && kind == TableKind::kSettings)
    fail(ErrorCode::kBadRequest, "{} has no rows below its header",
         table.source.ends_with('\n') ? "the table" : table.source);
  const RunOptions run;
  const auto read_again = [&](const tables::TableDecoder::RecordVisitor& each) {
    std::ranges::for_each(records, each);
  };
  tables::TableDecoder::Source source{use_of_column, {}, read_again};
  if (kind == TableKind::kEvents) source.times.emplace_back("time");
  const tables::TableDecoder decoder(options, source, run);
  for (const records::RawRecord& record : records) {
    Event event;
    try {
      if (!record.fault.empty()) fail(ErrorCode::kDamaged, "{}", record.fault);
      event = decoder.event_of(record);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kDamaged) throw;
      fail(ErrorCode::kBadRequest, "{}: {}", record.place(), error.what());
    }
    visitor(TableLine(std::move(event), record.place()));
  }
}

}  // namespace skimdex::seismic
