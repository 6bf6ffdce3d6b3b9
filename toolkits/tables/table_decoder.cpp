#include "tables/table_decoder.h"

#include "base/report.h"
#include "records/field.h"
#include "records/json.h"

namespace skimdex::tables {

TableDecoder::TableDecoder(TableOptions options, Source source, const RunOptions& run)
    : options_(std::move(options)), source_(std::move(source)), run_(run) {
  const bool are_live = !source_.read_again;
  records::FieldUse of_time = source_.use_of("time");
  of_time.is_time = options_.has_time_options() || (of_time.is_time && std::ranges::count(source_.times, "time") > 0);
  if (of_time.is_time) times_.emplace_back("time", of_time, options_, are_live);
  for (const std::string& name : source_.times) {
    TableOptions own = options_;
    own.time = {name};
    if (name != "time" || !of_time.is_time) times_.emplace_back(name, source_.use_of(name), std::move(own), are_live);
  }
}

std::vector<ColumnType> TableDecoder::types_of(const records::RecordOrigin& origin) const {
  const std::scoped_lock lock(columns_mutex_);
  if (!columns_) {
    ColumnSurvey survey(options_, [this](const std::string& column) {
      const auto needs_text = [&](const TimeField& time) {
        return time.use.is_time && time.reader.needs_text() && time.reader.may_hold_time(column);
      };
      return std::ranges::any_of(times_, needs_text) ? records::FieldUse{.is_text = true} : source_.use_of(column);
    });
    source_.read_again([&](const records::RawRecord& record) { survey.add(record); });
    for (const std::string& warning : survey.decide()) notify(run_, "warning: {}", warning);
    columns_.emplace(std::move(survey));
  }
  try {
    if (!options_.time.empty()) times_[0].reader.require_columns(origin.header.names);
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", origin.name, error.what());
  }
  std::vector<ColumnType> types;
  types.reserve(origin.header.names.size());
  for (const std::string& name : origin.header.names) types.push_back(columns_->type_of(name, origin.header.delimiter));
  return types;
}

Event TableDecoder::event_of_row(const records::RawRecord& record) const {
  // The types are cached by origin: rows come file by file, and each origin belongs to one decoder.
  thread_local std::shared_ptr<const records::RecordOrigin> origin;
  thread_local std::vector<ColumnType> types;
  thread_local std::vector<std::string> cells;
  if (origin != record.origin) {
    types = types_of(*record.origin);
    origin = record.origin;
  }
  if (!records::is_utf8(record.bytes))
    fail(ErrorCode::kDamaged, "it is not UTF-8; name its encoding, as in {}", option_text("encoding", "GBK"));
  const std::vector<std::string>& names = origin->header.names;
  records::split_row(record.bytes, origin->header, cells);
  Event event;
  event.fields.reserve(names.size() + 1);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty() && (i > 0 || types[i].kind == ColumnType::Kind::kInteger)) continue;
    // pandas leaves its index without a name, and mere row numbers are not worth a field.
    std::string name = !names[i].empty() ? names[i] : std::ranges::count(names, "index") > 0 ? "_index" : "index";
    FieldValue value = types[i].value_of(name, std::move(cells[i]));
    event.fields.push_back({std::move(name), std::move(value)});
  }
  return event;
}

Event TableDecoder::plain_event_of(const records::RawRecord& record) const {
  if (record.origin->encoding == records::Encoding::kCsv) return event_of_row(record);
  try {
    return records::event_from_json(record.bytes);
  } catch (const Error&) {
    if (records::is_utf8(record.bytes)) throw;
    fail(ErrorCode::kDamaged, "it is not UTF-8{}",
         source_.read_again ? "; name its encoding, as in " + option_text("encoding", "GBK") : "");
  }
}

const TableDecoder::Evidence* TableDecoder::evidence() const {
  if (!source_.read_again) return nullptr;
  const std::scoped_lock lock(evidence_mutex_);
  if (evidence_) return &*evidence_;
  Evidence found{std::vector<TimeEvidence>(times_.size())};
  source_.read_again([&](const records::RawRecord& record) {
    if (!record.fault.empty() || record.origin->encoding == records::Encoding::kStream) return;
    Event event;
    try {
      event = plain_event_of(record);
      for (std::size_t i = 0; i < times_.size(); ++i) {
        if (const std::optional<FieldValue> time = times_[i].reader.time_as_given(event)) found.times[i].add(*time);
      }
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kDamaged) throw;
    }
    for (const Field& field : event.fields) {
      if (std::holds_alternative<std::string>(field.value)) found.texts.insert(field.name);
    }
  });
  return &evidence_.emplace(std::move(found));
}

std::optional<FieldValue> TableDecoder::time_of(const Event& event, std::size_t place) const {
  const auto& [name, use, reader] = times_[place];
  const bool is_main = name == "time" && use.is_time;
  std::optional<FieldValue> given = reader.time_as_given(event);
  if (!given) return is_main && event.find(name) != nullptr ? std::optional(FieldValue()) : std::nullopt;
  // If the value does not look like a time, the expression that uses it will report the error.
  const bool is_number = records::real_of(*given).has_value();
  if (!is_main && !(use.is_time && is_number) && !reader.looks_like_time(*given)) return std::nullopt;
  const std::optional<std::string> text =
      reader.read(*given, [&] { return evidence() != nullptr ? &evidence()->times[place] : nullptr; });
  if (!text) return is_main ? given : std::nullopt;
  const bool is_rescaled = is_number && std::abs(static_cast<double>(records::time_in(*text)) / records::kSecond -
                                                 *records::real_of(*given)) > 1;
  if (is_rescaled && use.is_number && options_.time_format.empty()) {
    fail(
        ErrorCode::kBadRequest,
        "its {} is {}, which as a time is {}, and an expression computes with it; to have it in Unix seconds, give its "
        "form, as in {}",
        name, records::plain_text(*given), *text, option_text("time_format", "unix_ms"));
  }
  return *text;
}

Event TableDecoder::event_of(const records::RawRecord& record) const {
  Event event = plain_event_of(record);
  for (Field& field : event.fields) {
    const bool is_json_non_finite =
        records::is_not_finite(field.value) && record.origin->encoding != records::Encoding::kCsv;
    const Evidence* all = is_json_non_finite && !source_.use_of(field.name).is_number ? evidence() : nullptr;
    const bool is_text = (all != nullptr && all->texts.contains(field.name)) ||
                         (!options_.texts.empty() && std::ranges::count(options_.texts, field.name) > 0 &&
                          records::real_of(field.value));
    if (is_text) field.value = records::plain_text(field.value);
  }
  try {
    // The first time field is read first and written last, since it may share a column with the others.
    std::optional<FieldValue> first = times_.empty() ? std::nullopt : time_of(event, 0);
    for (std::size_t i = 1; i < times_.size(); ++i) {
      if (std::optional<FieldValue> time = time_of(event, i)) event.set(times_[i].name, std::move(*time));
    }
    if (first) event.set(times_[0].name, std::move(*first));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kBadRequest) throw;
    fail(error.code(), "{}: {}", record.place(), error.what());
  }
  return event;
}

}  // namespace skimdex::tables
