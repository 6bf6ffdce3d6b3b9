#pragma once

#include "pipeline/batch_source.h"
#include "pipeline/id_choice.h"

namespace skimdex {

/// Throws ErrorCode::kDamaged.
Event event_of_record(const RawRecord& record, const CsvReading& csv);

/// What the sources of JSON, CSV and envelopes share.
class RecordSource : public BatchSource {
 public:
  RecordSource(std::vector<std::string> id_names, const SourceRequest& request, CsvReading csv = {})
      : choice_(std::move(id_names), request.ids), csv_(std::move(csv)) {}

  void read(EventBatch& batch) override;
  void finish(PipelineReport& report, bool has_ended) override;

 protected:
  [[nodiscard]] virtual Event event_of(const RawRecord& record) const { return event_of_record(record, csv_); }
  [[nodiscard]] const IdChoice& choice() const { return choice_; }

 private:
  IdChoice choice_;
  CsvReading csv_;
};

}  // namespace skimdex
