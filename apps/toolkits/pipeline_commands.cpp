// The commands on pipelines and rules.
#include <fmt/ranges.h>

#include "base/text.h"
#include "net/address.h"
#include "pack/pack_paths.h"
#include "pipeline/print_table.h"
#include "pipeline/rules_stage.h"
#include "pipeline/runner.h"
#include "rule_server/rule_routes.h"
#include "skimdex/other_programs.h"
#include "tables/table_reader.h"

namespace skimdex::cli {
namespace {

/// Returns the kind of source that an argument names.
std::string source_kind_of(const std::string& events) {
  const std::string name = lower_case(events);
  std::error_code ignored;
  if (name.starts_with("tcp://")) return "tcp";
  if (name.starts_with("mqtt://") || name.starts_with("mqtts://")) return "mqtt";
  if (pack::is_pack_folder(events)) return "pack";
  if (tables::table_format_by_name(name)) return "table";
  const bool is_dataset = net::is_remote(name) || name.ends_with(".root") || name.find(".skx@") != std::string::npos ||
                          std::filesystem::is_directory(events, ignored) || is_root_file(events);
  return is_dataset ? "dataset" : "table";
}

ResultTable table_of(const std::vector<ProcessorReport>& processors) {
  ResultTable table{"", {"processor", "seen", "passed", "seconds"}};
  for (const ProcessorReport& each : processors)
    table.rows.push_back({each.name, each.seen, each.passed, std::round(each.seconds * 1e6) / 1e6});
  return table;
}

/// Tells what is missing from a run's results.
Status status_after(const PipelineReport& report, Console& console) {
  if (report.dropped > 0) console.say(fmt::format("dropped {}, to keep up", counted(report.dropped, "event")));
  if (report.malformed > 0)
    console.say(fmt::format("{} could not be used", counted(report.malformed, "malformed record")));
  if (report.undelivered > 0) console.say(fmt::format("{} failed", counted(report.undelivered, "action")));
  if (!report.ids_not_found.empty()) {
    console.say(fmt::format("{} not found:\n  {}", counted(report.ids_not_found.size(), "id"),
                            fmt::join(report.ids_not_found, "\n  ")));
  }
  const bool is_whole = report.malformed + report.undelivered + report.files_skipped + report.ids_not_found.size() == 0;
  return is_whole ? Status::kDone : Status::kPartial;
}

}  // namespace

server::MakeExtension server_extension(const server::ServerOptions& /*options*/) {
  return rule_server::make_rule_routes;
}

Status run_pipeline_file(const PipelineRequest& request, Session& session) {
  Pipeline pipeline = Pipeline::load(request.file);
  const PipelineReport report =
      pipeline.run({request.force, pipeline.is_live() ? Console::stop_gently() : nullptr}, session.run);
  session.console.clear_progress();
  const output::RowPrinter::Sink sink =
      pipeline.writes_to_stdout() ? [](std::string_view text) { std::fwrite(text.begin(), 1, text.size(), stderr); }
                                  : write_output_if_read;
  for (const ResultTable& table : report.tables) {
    if (session.format == output::Format::kTable) sink(output::printable(table.processor) + "\n");
    pipeline::print_table(table, session.format, sink);
    if (session.format != output::Format::kJsonLines) sink("\n");
  }
  pipeline::print_table(table_of(report.processors), session.format, sink);
  session.console.say(
      fmt::format("read {}{}", counted(report.events, "event"),
                  report.stopped_by.empty() ? "" : fmt::format(", until '{}' stopped the run", report.stopped_by)));
  return status_after(report, session.console);
}

Status run_rules(const RulesRequest& request, Session& session) {
  Pipeline::Plan plan{.path = request.file, .is_dry_run = request.is_dry_run};
  // A replay's actions are its work, so it goes on though no one reads.
  output::RowPrinter printer(session.format, [&](std::string_view text) {
    (request.is_dry_run || plan.source.is_live ? write_output : write_output_if_read)(text);
  });
  printer.start({"rule", "time", "message"});
  std::atomic<bool> is_output_closed = false;
  const auto print = [&](const std::vector<rules::Firing>& firings) {
    try {
      std::string time;
      for (std::optional<records::Nanoseconds> shown; const rules::Firing& firing : firings) {
        if (std::exchange(shown, firing.time) != firing.time) time = records::time_text(firing.time);
        printer.add(std::array<Cell, 3>{firing.rule, time, firing.message});
      }
      printer.finish();
    } catch (const OutputClosed&) {
      is_output_closed = true;
      throw;
    }
  };
  plan.stages.push_back(pipeline::plan_rules({request.file, request.is_dry_run, print}));
  StepSettings source = request.settings;
  for (const std::string& events : request.events) source.emplace_back(source_kind_of(events), events);
  pipeline::StepReader settings(source, "");
  plan.source = pipeline::plan_source(settings);
  try {
    const PipelineReport report =
        pipeline::run_pipeline(plan, {.stop = plan.source.is_live ? Console::stop_gently() : nullptr}, session.run);
    printer.finish();
    return status_after(report, session.console);
  } catch (const Error&) {
    if (is_output_closed) return Status::kDone;
    throw;
  }
}

Status check_rules(const RulesRequest& request, Session& /*session*/) {
  write_output(counted(rules::read_rule_file(request.file).size(), "valid rule") + "\n");
  return Status::kDone;
}

}  // namespace skimdex::cli
