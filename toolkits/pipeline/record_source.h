#pragma once

#include "pipeline/batch_source.h"
#include "pipeline/id_filter.h"
#include "tables/table_decoder.h"
#include "tables/table_reader.h"

namespace skimdex::pipeline {

/// The settings that all sources of records have.
struct RecordSettings {
  std::vector<std::string> id_names;
  tables::TableOptions table;

  /// Reads the settings. `reads_files` is passed to StepReader::table_options().
  static RecordSettings of(StepReader& settings, bool reads_files);
};

/// The base of the sources of JSON, CSV and envelopes. It decodes records and filters them by id.
class RecordSource : public BatchSource {
 public:
  using ReadAgain = std::function<void(const tables::TableDecoder::RecordVisitor&)>;

  /// `read_again` visits all records from the start. It is null if the source can be read only once.
  RecordSource(const RecordSettings& settings, const SourceRequest& request, ReadAgain read_again = nullptr);

  void read(records::EventBatch& batch) override;
  void finish(PipelineReport& report, bool has_ended) override;

 protected:
  [[nodiscard]] virtual Event event_of(const records::RawRecord& record) const;
  [[nodiscard]] const IdFilter& id_filter() const { return id_filter_; }
  [[nodiscard]] const tables::TableOptions& table_options() const { return decoder_.options(); }

 private:
  IdFilter id_filter_;
  tables::TableDecoder decoder_;
};

/// Visits the records of the table that `open` returns. A bad table ends the visit silently; the main pass reports it.
void read_ignoring_errors(const std::function<tables::TableReader()>& open,
                          const tables::TableDecoder::RecordVisitor& visitor);

}  // namespace skimdex::pipeline
