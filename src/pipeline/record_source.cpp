#include "pipeline/record_source.h"

#include "events/json.h"
#include "pipeline/envelope.h"

namespace skimdex {

Event event_of_record(const RawRecord& record, const CsvReading& csv) {
  switch (record.origin->encoding) {
    case Encoding::kCsv: return event_from_csv(record.bytes, record.origin->header, csv);
    case Encoding::kStream: return event_from_envelope(record.bytes);
    default: return event_from_json(record.bytes);
  }
}

void RecordSource::read(EventBatch& batch) {
  read_records(batch, [&](const RawRecord& record) { return event_of(record); });
  choice_.apply(batch);
}

void RecordSource::finish(PipelineReport& report, bool has_ended) {
  if (has_ended) report.ids_not_found = choice_.not_found();
}

}  // namespace skimdex
