#include "tables/table_decoder.h"

#include "base/report.h"
#include "events/field.h"
#include "events/json.h"

namespace skimdex {

TableDecoder::TableDecoder(TableOptions options, Source source, const RunOptions& run)
    : options_(std::move(options)), source_(std::move(source)), run_(run), times_(options_, !source_.read_again) {
  source_.needs_time |= options_.says_how_to_read_times();
}

std::vector<ColumnType> TableDecoder::types_of(const RecordOrigin& origin) const {
  const std::scoped_lock lock(columns_mutex_);
  if (!columns_) {
    ColumnSurvey survey(options_, [this](const std::string& column) {
      return times_.needs_text() && times_.may_hold_time(column) ? FieldUse::kText : source_.use_of(column);
    });
    source_.read_again([&](const RawRecord& record) { survey.add(record); });
    for (const std::string& warning : survey.decide()) notify(run_, "warning: {}", warning);
    columns_.emplace(std::move(survey));
  }
  try {
    times_.require_columns(origin.header.names);
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", origin.name, error.what());
  }
  std::vector<ColumnType> types;
  types.reserve(origin.header.names.size());
  for (const std::string& name : origin.header.names) types.push_back(columns_->type_of(name, origin.header.delimiter));
  return types;
}

Event TableDecoder::event_of_row(const RawRecord& record) const {
  // Rows come file after file, and each file's origin belongs to one decoder.
  thread_local std::shared_ptr<const RecordOrigin> origin;
  thread_local std::vector<ColumnType> types;
  thread_local std::vector<std::string> cells;
  if (origin != record.origin) {
    types = types_of(*record.origin);
    origin = record.origin;
  }
  if (!is_utf8(record.bytes))
    fail(ErrorCode::kDamaged, "it is not UTF-8; name its encoding, as in {}", option_text("encoding", "GBK"));
  const std::vector<std::string>& names = origin->header.names;
  split_row(record.bytes, origin->header, cells);
  Event event;
  event.fields.reserve(names.size() + 1);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty()) event.fields.push_back({names[i], types[i].value_of(names[i], std::move(cells[i]))});
  }
  return event;
}

Event TableDecoder::plain_event_of(const RawRecord& record) const {
  if (record.origin->encoding == Encoding::kCsv) return event_of_row(record);
  try {
    return event_from_json(record.bytes);
  } catch (const Error&) {
    if (is_utf8(record.bytes)) throw;
    fail(ErrorCode::kDamaged, "it is not UTF-8{}",
         source_.read_again ? "; name its encoding, as in " + option_text("encoding", "GBK") : "");
  }
}

const TableDecoder::Clues* TableDecoder::clues() const {
  if (!source_.read_again) return nullptr;
  const std::scoped_lock lock(clues_mutex_);
  if (clues_) return &*clues_;
  Clues found;
  source_.read_again([&](const RawRecord& record) {
    if (!record.fault.empty() || record.origin->encoding == Encoding::kStream) return;
    Event event;
    try {
      event = plain_event_of(record);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kDamaged) throw;
    }
    if (const std::optional<FieldValue> time = source_.needs_time ? times_.time_as_given(event) : std::nullopt)
      found.times.add(*time);
    for (const Field& field : event.fields) {
      if (std::holds_alternative<std::string>(field.value)) found.texts.insert(field.name);
    }
  });
  return &clues_.emplace(std::move(found));
}

Event TableDecoder::event_of(const RawRecord& record) const {
  Event event = plain_event_of(record);
  for (Field& field : event.fields) {
    const bool is_word = is_not_finite(field.value) && record.origin->encoding != Encoding::kCsv;
    const Clues* all = is_word && source_.use_of(field.name) != FieldUse::kNumber ? clues() : nullptr;
    const bool is_text =
        (all != nullptr && all->texts.contains(field.name)) ||
        (!options_.texts.empty() && std::ranges::count(options_.texts, field.name) > 0 && real_of(field.value));
    if (is_text) field.value = plain_text(field.value);
  }
  if (!source_.needs_time) return event;
  try {
    times_.set_time(event, [this] { return clues() != nullptr ? &clues()->times : nullptr; });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kBadRequest) throw;
    fail(error.code(), "{}: {}", record.place(), error.what());
  }
  return event;
}

}  // namespace skimdex
