// The commands that read the lines and records inside files.
#include "base/report.h"
#include "commands.h"
#include "logs/count_logs.h"
#include "pipeline/batch_source.h"
#include "records/json.h"

namespace skimdex::cli {

Status Commands::count_in_logs() {
  LogQuery query = request_.logs;
  query.by_file = !by_.empty();
  RowPrinter printer(format_, [&](std::string_view text) {
    console_.clear_progress();
    write_output(text);
  });
  return status_with(count_logs(request_.items, query, printer, run_));
}

Status Commands::pack_cat_as() {
  StepSettings settings = request_.settings;
  settings.emplace_back("pack", request_.dataset);
  if (!request_.file_field.empty()) settings.emplace_back("file_field", request_.file_field);
  for (const std::string& pattern : request_.items) settings.emplace_back("files", pattern);
  StepReader reader(settings, "");
  const std::unique_ptr<BatchSource> source = plan_source(reader).open({{}, {}, run_});
  const bool is_xml = request_.records_form == "xml";
  if (is_xml)
    write_output(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<array xmlns=\"http://www.w3.org/2005/xpath-functions\">\n");
  PipelineReport report;
  for (EventBatch batch; source->next(batch, false); batch = {}) {
    throw_if_cancelled(run_);
    source->read(batch);
    for (const EventFault& fault : batch.faults) console_.say(printable(batch.place(fault.row) + ": " + fault.cause));
    report.malformed += batch.faults.size();
    std::string text;
    for (const std::uint32_t row : batch.live)
      text += (is_xml ? to_xml(batch.events[row]) : to_json(batch.events[row])) + '\n';
    console_.clear_progress();
    write_output(text);
  }
  if (is_xml) write_output("</array>\n");
  source->finish(report, true);
  return report.malformed + report.files_skipped == 0 ? Status::kDone : Status::kPartial;
}

}  // namespace skimdex::cli
