// The commands that read the lines and records inside files.
#include "base/report.h"
#include "logs/count_logs.h"
#include "pipeline/batch_source.h"
#include "records/json.h"
#include "skimdex/other_programs.h"

namespace skimdex::cli {

Status count_in_logs(const LogsRequest& request, Session& session) {
  const logs::LogQuery query{request.keywords,    request.regexes, request.ignores_case,
                             !request.by.empty(), request.capture, request.top};
  output::RowPrinter printer(session.format, [&](std::string_view text) {
    session.console.clear_progress();
    write_output(text);
  });
  return session.report_faults(logs::count_logs(request.files, query, printer, session.run));
}

Status print_packed_records(const PackCatRequest& request, Session& session) {
  StepSettings settings = request.settings;
  settings.emplace_back("pack", request.store);
  if (!request.file_field.empty()) settings.emplace_back("file_field", request.file_field);
  for (const std::string& pattern : request.names) settings.emplace_back("files", pattern);
  pipeline::StepReader reader(settings, "");
  const std::unique_ptr<pipeline::BatchSource> source = pipeline::plan_source(reader).open({{}, {}, session.run});
  const bool is_xml = request.records_form == "xml";
  if (is_xml)
    write_output(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<array xmlns=\"http://www.w3.org/2005/xpath-functions\">\n");
  PipelineReport report;
  for (records::EventBatch batch; source->next(batch, false); batch = {}) {
    throw_if_cancelled(session.run);
    source->read(batch);
    for (const records::EventFault& fault : batch.faults)
      session.console.say(output::printable(batch.place(fault.row) + ": " + fault.cause));
    report.malformed += batch.faults.size();
    std::string text;
    for (const std::uint32_t row : batch.live)
      text += (is_xml ? records::to_xml(batch.events[row]) : records::to_json(batch.events[row])) + '\n';
    session.console.clear_progress();
    write_output(text);
  }
  if (is_xml) write_output("</array>\n");
  source->finish(report, true);
  return report.malformed + report.files_skipped == 0 ? Status::kDone : Status::kPartial;
}

}  // namespace skimdex::cli
