#include "records/batch.h"

#include <numeric>

#include "base/text.h"
#include "records/json.h"

namespace skimdex::records {
namespace {

std::optional<FieldValue> bare_value_in(std::string_view text) {
  if (text == "true" || text == "false") return text == "true";
  if (const std::optional<std::int64_t> integer = number_in<std::int64_t>(text)) return *integer;
  if (const std::optional<std::uint64_t> large = number_in<std::uint64_t>(text)) return *large;
  if (const std::optional<double> real = real_in(text)) return *real;
  return std::nullopt;
}

}  // namespace

void EventBatch::reset_rows(std::size_t rows) {
  live.resize(size = rows);
  std::iota(live.begin(), live.end(), 0);
}

std::string EventBatch::place(std::uint32_t row) const {
  return records.empty() ? fmt::format("{}, entry {}", file, entries[row]) : records[row].place();
}

const BatchColumn* EventBatch::column(std::string_view name) const {
  const auto found =
      std::find_if(columns.rbegin(), columns.rend(), [&](const BatchColumn& each) { return each.info.name == name; });
  return found == columns.rend() ? nullptr : &*found;
}

void EventBatch::make_events() {
  if (!is_columnar()) return;
  events.resize(size);
  for (const std::uint32_t row : live) {
    Event& event = events[row];
    event.fields.reserve(columns.size());
    for (std::size_t i = 0; i < columns.size(); ++i) {
      std::optional<FieldValue> value = field_at(columns[i].value, row);
      if (i >= source_columns) {
        event.set(columns[i].info.name, std::move(value).value_or(FieldValue()));
      } else if (value) {
        event.fields.push_back({columns[i].info.name, std::move(*value)});
      }
    }
  }
}

void sort_and_dedupe_faults(std::vector<EventFault>& faults) {
  std::ranges::stable_sort(faults, {}, &EventFault::row);
  faults.erase(std::ranges::unique(faults, {}, &EventFault::row).begin(), faults.end());
}

void EventBatch::drop_faulty(std::size_t first_fault) {
  if (first_fault == faults.size()) return;
  std::vector<bool> is_faulty(size);
  for (const EventFault& fault : std::span(faults).subspan(first_fault)) is_faulty[fault.row] = true;
  live.resize(std::remove_if(live.begin(), live.end(), [&](std::uint32_t row) { return is_faulty[row]; }) -
              live.begin());
}

void read_records(EventBatch& batch, const std::function<Event(const RawRecord&)>& read) {
  batch.events.resize(batch.size = batch.records.size());
  batch.live.clear();
  for (std::uint32_t row = 0; row < batch.size; ++row) {
    RawRecord& record = batch.records[row];
    try {
      if (record.fault.empty()) batch.events[row] = read(record);
      if (!record.origin->topic.empty() && batch.events[row].find("topic") == nullptr)
        batch.events[row].fields.push_back({"topic", record.origin->topic});
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kDamaged) throw;
      record.fault = error.what();
    }
    record.fault.empty() ? batch.live.push_back(row) : batch.faults.push_back({row, record.fault});
  }
}

std::vector<RawRecord> records_of_message(const std::string& name, std::string_view message, const std::string& topic) {
  constexpr std::size_t kPieceBytes = 64 << 10;
  std::vector<RawRecord> records;
  const auto origin = std::make_shared<const RecordOrigin>(RecordOrigin{.name = name, .topic = topic});
  if (const std::optional<FieldValue> bare = topic.empty() ? std::nullopt : bare_value_in(trimmed(message)))
    return {{origin, 1, to_json(Event{{{"value", *bare}}})}};
  std::optional<std::vector<std::string>> items;
  try {
    items = json_items(message, kMaxEventsInMessage + 1);
  } catch (const Error& error) {
    return {{origin, 0, "", error.what()}};
  }
  if (items) {
    for (std::string& item : *items) records.push_back({origin, records.size() + 1, std::move(item)});
  } else {
    try {
      Splitter splitter(name, std::nullopt);
      for (std::size_t at = 0; at < message.size() && records.size() <= kMaxEventsInMessage; at += kPieceBytes)
        splitter.feed(message.substr(at, kPieceBytes), records);
      splitter.finish(records);
    } catch (const Error&) {
      records.push_back({origin, 0, "", "it is neither JSON in UTF-8 nor a stream"});
    }
    const Encoding encoding = records.empty() ? Encoding::kJsonLines : records[0].origin->encoding;
    const auto with_topic = std::make_shared<const RecordOrigin>(RecordOrigin{name, encoding, {}, topic});
    for (RawRecord& record : records) record.origin = with_topic;
  }
  if (records.size() > kMaxEventsInMessage)
    return {{origin, 0, "", fmt::format("it has more than {} events", kMaxEventsInMessage)}};
  return records;
}

}  // namespace skimdex::records
