#include "pipeline/record_source.h"

#include "base/waiting.h"
#include "pipeline/envelope.h"

namespace skimdex::pipeline {
namespace {

tables::TableDecoder::Source decoder_source(const RecordSettings& settings, const std::vector<FieldNeed>& needs,
                                            RecordSource::ReadAgain read_again) {
  records::FieldUses uses;
  for (const FieldNeed& need : needs) uses[need.name].add(need.use);
  for (const std::string& name : settings.id_names) uses[name].is_number = true;
  tables::TableDecoder::Source source{.read_again = std::move(read_again)};
  source.use_of = [uses](const std::string& name) { return uses.contains(name) ? uses.at(name) : records::FieldUse(); };
  for (const auto& [name, use] : uses) {
    if (use.is_time || use.may_be_time) source.times.push_back(name);
  }
  return source;
}

tables::TableOptions with_used_names(const RecordSettings& settings, const std::vector<FieldNeed>& needs) {
  tables::TableOptions options = settings.table;
  std::set<std::string> names(options.texts.begin(), options.texts.end());
  names.insert(settings.id_names.begin(), settings.id_names.end());
  for (const FieldNeed& need : needs) names.insert(need.name);
  options.used_names.assign(names.begin(), names.end());
  return options;
}

}  // namespace

RecordSettings RecordSettings::of(StepReader& settings, bool reads_files) {
  RecordSettings all{settings.list("id")};
  all.table = settings.table_options(reads_files);
  return all;
}

RecordSource::RecordSource(const RecordSettings& settings, const SourceRequest& request, ReadAgain read_again)
    : id_filter_(settings.id_names, request.ids),
      decoder_(with_used_names(settings, request.needs), decoder_source(settings, request.needs, std::move(read_again)),
               request.run) {}

Event RecordSource::event_of(const records::RawRecord& record) const {
  return record.origin->encoding == records::Encoding::kStream ? event_from_envelope(record.bytes)
                                                               : decoder_.event_of(record);
}

void RecordSource::read(records::EventBatch& batch) {
  records::read_records(batch, [&](const records::RawRecord& record) { return event_of(record); });
  id_filter_.apply(batch);
}

void RecordSource::finish(PipelineReport& report, bool has_ended) {
  if (has_ended) report.ids_not_found = id_filter_.not_found();
}

void read_ignoring_errors(const std::function<tables::TableReader()>& open,
                          const tables::TableDecoder::RecordVisitor& visitor) {
  std::optional<tables::TableReader> reader;
  std::vector<records::RawRecord> records;
  for (bool has_more = true; has_more; records.clear()) {
    run_wait_callbacks();
    try {
      if (!reader) reader.emplace(open());
      has_more = reader->next(records);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled || error.code() == ErrorCode::kUnreachable) throw;
      has_more = false;
    }
    std::ranges::for_each(records, visitor);
  }
}

}  // namespace skimdex::pipeline
