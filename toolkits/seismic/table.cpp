#include "seismic/table.h"

#include "base/fail.h"
#include "base/scratch_file.h"
#include "base/text.h"
#include "base/waiting.h"
#include "records/field.h"
#include "tables/table_decoder.h"
#include "tables/table_file.h"

namespace skimdex::seismic {
namespace {

/// Columns of names are read as text, since a sensor may be named 01 or 1e3.
records::FieldUse use_of_column(const std::string& name) {
  constexpr std::array kNames{"a", "b", "name", "sensor", "station", "network", "channel", "id", "event", "event_id"};
  const std::string key = lower_case(trimmed(name));
  const bool is_name = std::ranges::count(kNames, key) > 0 || key == "phase";
  return {.is_text = is_name, .is_number = !is_name && key != "time", .is_time = key == "time"};
}

/// Returns whether a table of arrivals, which starts with this record, gives seconds in place of dates.
bool counts_seconds(const records::RawRecord& record) {
  std::string names = record.origin->encoding == records::Encoding::kCsv ? "" : record.bytes;
  for (const std::string& name : record.origin->header.names) names += fmt::format("\"{}\"", trimmed(name));
  names = lower_case(names);
  return std::ranges::any_of(std::array{"\"lag_s\"", "\"time_s\"", "\"travel_time_s\""},
                             [&](const char* name) { return names.find(name) != std::string::npos; });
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

std::string Table::start() const {
  std::error_code ignored;
  const bool is_file = source != "-" && !source.ends_with('\n') && std::filesystem::is_regular_file(source, ignored);
  return is_file ? read_part(source, 0, 4096) : "";
}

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

bool TableLine::has_column(Names names) const {
  return std::ranges::any_of(names, [&](std::string_view name) { return event_.find(name) != nullptr; });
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

std::string TableLine::id(Names names) const {
  if (const auto* number = std::get_if<double>(&required(names))) return fmt::format("{}", *number);
  const std::string whole = text(names);
  const std::string digits = whole.substr(0, whole.find_first_of(".,"));
  // Three zeros may be those of a thousand.
  const bool is_whole =
      whole.size() <= digits.size() + 3 && whole.find_first_not_of('0', digits.size() + 1) == std::string::npos;
  return is_whole && number_in<std::int64_t>(digits) ? digits : whole;
}

double TableLine::real(Names names) const {
  std::optional<double> number = records::real_of(required(names));
  if (!number) number = real_in(text(names));
  const double value = number.value_or(NAN);
  if (!(std::abs(value) < 1e12)) refuse(fmt::format("its {} is {}, and must be a number", *names.begin(), text(names)));
  return value;
}

std::int64_t TableLine::integer(Names names) const {
  if (const std::optional<std::int64_t> whole = number_in<std::int64_t>(id(names))) return *whole;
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

std::vector<std::string_view> words_of(std::string_view line) {
  std::vector<std::string_view> words;
  for (line = trimmed(line); !line.empty(); line = trimmed(line.substr(words.back().size())))
    words.push_back(line.substr(0, line.find_first_of(" \t")));
  return words;
}

void read_table(const Table& table, const std::function<void(const TableLine&)>& visitor, TableKind kind) {
  tables::TableOptions options = table.options;
  const std::vector<records::RawRecord> records = records_of_table(table.source, options);
  const bool has_dates =
      kind == TableKind::kEvents || (kind == TableKind::kArrivals && !records.empty() && !counts_seconds(records[0]));
  if (!has_dates) {
    options.time.clear();
    options.time_format = options.time_zone = "";
  }
  if (records.empty() && kind == TableKind::kSettings)
    fail(ErrorCode::kBadRequest, "{} has no rows below its header",
         table.source.ends_with('\n') ? "the table" : table.source);
  const RunOptions run;
  const auto read_again = [&](const tables::TableDecoder::RecordVisitor& each) {
    std::ranges::for_each(records, each);
  };
  tables::TableDecoder::Source source{use_of_column, {}, read_again};
  if (has_dates) source.times.emplace_back("time");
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
