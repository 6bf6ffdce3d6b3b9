// The commands that fetch whole events, and those on the cache that holds them.
#include <fmt/ranges.h>

#include <filesystem>

#include "base/fail.h"
#include "base/option_lists.h"
#include "base/text.h"
#include "command.h"
#include "net/address.h"
#include "verbs/option_texts.h"

namespace skimdex::cli {
namespace {

struct SkimRequest {
  DatasetArgument dataset;
  CutArgument cut;
  SkimOptions skim;
  /// Each is NAME=CUT.
  std::vector<std::string> named_cuts;
  std::optional<std::string> split;
};

struct PickRequest {
  DatasetArgument dataset;
  std::vector<std::string> ids;
  /// A file of more ids.
  std::string list;
  std::vector<std::string> columns;
  SkimOptions skim;
};

struct WarmRequest {
  DatasetArgument dataset;
  CutArgument cut;
  WarmOptions warm;
};

SkimOptions with_split_lists(SkimOptions options) {
  options.branches = split_lists(options.branches);
  options.carry = split_lists(options.carry);
  return options;
}

std::string origin_of(const SkimReport& skim, const std::string& dataset) {
  return fmt::format("{} from the cache, {} {}", skim.events_from_cache, size_text(skim.bytes_read),
                     net::is_url(dataset) ? "received" : "read from the sources");
}

void report_skim(const Session& session, const DatasetArgument& dataset, const SkimReport& skim,
                 const std::string& output) {
  session.console.say(fmt::format("wrote {} to {} ({}); {}", counted(skim.events, "event"), output,
                                  size_text(skim.bytes_written), origin_of(skim, dataset.address)));
}

Status run_skim(const SkimRequest& request, Session& session) {
  const Cut cut = request.cut.read();
  std::vector<NamedCut> cuts;
  cuts.reserve(request.named_cuts.size());
  for (const std::string& text : request.named_cuts) cuts.push_back(verbs::parse_named_cut(text, cut, "--cut"));
  const SkimOptions options = with_split_lists(request.skim);
  const Dataset dataset = request.dataset.open(session);
  if (request.split) {
    const SplitReport split =
        dataset.skim_in_parts(cut, options, verbs::parse_split(*request.split, "--split"), session.run);
    if (split.parts_found > 0)
      session.console.say(fmt::format("found {} done already", counted(split.parts_found, "part")));
    report_skim(session, request.dataset, split.total,
                fmt::format("{} in {}", counted(split.parts.size(), "part"), options.output));
  } else if (cuts.empty()) {
    report_skim(session, request.dataset, dataset.skim(cut, options, session.run), options.output);
  } else {
    const std::vector<SkimReport> reports = dataset.skim_each(cuts, options, session.run);
    for (std::size_t i = 0; i < cuts.size(); ++i) {
      const std::string& name = cuts[i].name;
      report_skim(session, request.dataset, reports[i],
                  std::filesystem::path(options.output) / (name.ends_with(".root") ? name : name + ".root"));
    }
  }
  return status_of(dataset);
}

Status run_pick(const PickRequest& request, Session& session) {
  if (request.ids.empty() && request.list.empty()) {
    fail(ErrorCode::kBadRequest, "give ids such as RUN:LUMI:EVENT, or a file of them with --list");
  }
  std::vector<std::string> ids = request.list.empty() ? std::vector<std::string>() : read_id_list(request.list);
  ids.insert(ids.begin(), request.ids.begin(), request.ids.end());
  if (ids.empty()) session.console.say(fmt::format("warning: {} holds no ids", request.list));
  const Dataset dataset = request.dataset.open(session);
  PickReport picked;
  if (request.skim.output.empty()) {
    output::RowPrinter printer(session.format, write_output);
    picked = dataset.pick(ids, split_lists(request.columns), session.printing_with(printer), session.run);
    printer.finish();
  } else {
    picked = dataset.pick(ids, with_split_lists(request.skim), session.run);
    report_skim(session, request.dataset, picked.skim, request.skim.output);
  }
  if (picked.not_found.empty()) return status_of(dataset);
  session.console.say(
      fmt::format("{} not found:\n  {}", counted(picked.not_found.size(), "id"), fmt::join(picked.not_found, "\n  ")));
  return Status::kPartial;
}

Status run_warm(const WarmRequest& request, Session& session) {
  const Dataset dataset = request.dataset.open(session);
  const WarmReport warmed =
      dataset.warm(request.cut.read(), {split_lists(request.warm.branches), request.warm.pin}, session.run);
  session.console.say(fmt::format("asked for {}; {}", counted(warmed.fetched.events, "event"),
                                  origin_of(warmed.fetched, request.dataset.address)));
  if (warmed.is_complete) return status_of(dataset);
  session.console.say(
      "the cache did not take them all; raise SKIMDEX_CACHE_SIZE, tighten the cut, or choose --branches");
  return Status::kPartial;
}

Status show_cache(Session& session) {
  const CacheStats stats = cache_stats(session.run.cache);
  if (session.format == output::Format::kTable) {
    write_output(
        fmt::format("folder        {}\n"
                    "size          {} of {}\n"
                    "columns       {}, in {}\n"
                    "events        {}, of which {} pinned\n"
                    "selections    {}\n"
                    "descriptions  {}\n"
                    "hits          {} of {} asked for\n",
                    output::printable(stats.folder), size_text(stats.used_bytes), size_text(stats.limit_bytes),
                    stats.columns, size_text(stats.column_bytes), stats.events, stats.pinned_events, stats.selections,
                    stats.descriptions, stats.hits, counted(stats.hits + stats.misses, "event")));
    return Status::kDone;
  }
  output::RowPrinter printer(session.format, write_output);
  printer.start({"folder", "bytes", "limit", "events", "pinned", "selections", "hits", "misses", "columns",
                 "column_bytes", "descriptions"});
  printer.add(std::array<Cell, 11>{stats.folder, stats.used_bytes, stats.limit_bytes, stats.events, stats.pinned_events,
                                   stats.selections, stats.hits, stats.misses, stats.columns, stats.column_bytes,
                                   stats.descriptions});
  printer.finish();
  return Status::kDone;
}

Status empty_cache(Session& session) {
  clear_cache(session.run.cache);
  return Status::kDone;
}

CLI::Option* add_skim_output(const Command& command, SkimOptions& options) {
  CLI::Option* output = command.add_output(options.output, options.force, "The ROOT file to write");
  command
      .add_list("--branches", options.branches, "GLOB,...",
                "The branches to keep, and the definitions and labels to add")
      ->needs(output);
  command
      .add_list("--carry", options.carry, "GLOB,...",
                "Other trees and objects to take along whatever their size; !GLOB leaves some out")
      ->needs(output);
  CLI::Option* unique =
      command.add_flag("--unique", options.unique, "Of events with the same id, keep the first")->needs(output);
  command.add_text("--best", options.best, "EXPRESSION", "With --unique, keep the one with the least value")
      ->needs(unique);
  command.add_file_form(options.format, options.compression, output);
  return output;
}

}  // namespace

void declare_skims(const Command& program) {
  const Command skim = program.add_command("skim", "Copy the events that pass a cut to a ROOT file");
  SkimRequest& skimming = skim.runs(run_skim);
  skim.add_dataset(skimming.dataset);
  skim.add_cut(skimming.cut);
  add_skim_output(skim, skimming.skim)->required();
  skim.add_flag("--vary", skimming.skim.vary, "Keep the events that pass under any variation of --using");
  skim.add_list("--cut", skimming.named_cuts, "NAME=CUT",
                "One of several cuts; each goes to NAME.root in the folder -o")
      ->excludes("CUT");
  skim.add_text("--split", skimming.split, "file|SIZE|LABEL,...",
                "Write parts into the folder -o; the same command resumes")
      ->excludes("--cut");

  const Command pick = program.add_command("pick", "Find events by id; with -o, copy them");
  PickRequest& picking = pick.runs(run_pick);
  pick.add_dataset(picking.dataset);
  pick.add_argument("ID", picking.ids, "RUN:LUMI:EVENT, RUN:EVENT, EVENT, or a range such as 1:10-2:max");
  pick.add_text("--list", picking.list, "FILE", "A file of ids, or - for the standard input");
  pick.add_columns(picking.columns)->excludes(add_skim_output(pick, picking.skim));
}

void declare_cache(const Command& program) {
  const Command cache = program.add_group("cache", "Warm, show or clear the cache of events");
  const Command warm = cache.add_command("warm", "Fetch the events that pass a cut ahead of time");
  WarmRequest& request = warm.runs(run_warm);
  warm.add_dataset(request.dataset);
  warm.add_cut(request.cut);
  warm.add_list("--branches", request.warm.branches, "GLOB,...", "The branches to fetch; by default all");
  warm.add_flag("--pin", request.warm.pin, "Keep them until the cache is cleared");

  const Command stats = cache.add_command("stats", "Show its folder, size and hits");
  stats.set_action(show_cache);
  stats.add_format();
  cache.add_command("clear", "Empty it, pinned events too").set_action(empty_cache);
}

}  // namespace skimdex::cli
