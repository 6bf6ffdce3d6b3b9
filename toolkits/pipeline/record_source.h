#pragma once

#include "pipeline/batch_source.h"
#include "pipeline/id_choice.h"
#include "tables/table_decoder.h"
#include "tables/table_reader.h"

namespace skimdex {

/// The settings that all sources of records have.
struct RecordSettings {
  std::vector<std::string> id_names;
  TableOptions table;

  /// See StepReader::table_options().
  static RecordSettings of(StepReader& settings, bool reads_files);
};

/// What the sources of JSON, CSV and envelopes share.
class RecordSource : public BatchSource {
 public:
  using ReadAgain = std::function<void(const TableDecoder::RecordVisitor&)>;

  /// `read_again` is as in TableDecoder.
  RecordSource(const RecordSettings& settings, const SourceRequest& request, ReadAgain read_again = nullptr);

  void read(EventBatch& batch) override;
  void finish(PipelineReport& report, bool has_ended) override;

 protected:
  [[nodiscard]] virtual Event event_of(const RawRecord& record) const;
  [[nodiscard]] const IdChoice& choice() const { return choice_; }
  [[nodiscard]] const TableOptions& table_options() const { return decoder_.options(); }

 private:
  IdChoice choice_;
  TableDecoder decoder_;
};

/// Gives all records of the table that `open` makes. What is wrong with it is left for the reading that reports it.
void read_quietly(const std::function<TableReader()>& open, const TableDecoder::RecordVisitor& visitor);

}  // namespace skimdex
