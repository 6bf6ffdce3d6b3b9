// The commands that fetch whole events, and those on the cache that holds them.
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "base/fail.h"
#include "base/text.h"
#include "client/client.h"
#include "commands.h"

namespace skimdex::cli {
namespace {

SkimOptions with_split_branches(SkimOptions options) {
  options.branches = split_lists(options.branches);
  return options;
}

std::string origin_of(const SkimReport& skim, const std::string& dataset) {
  return fmt::format("{} from the cache, {} {}", skim.events_from_cache, size_text(skim.bytes_read),
                     is_url(dataset) ? "received" : "read from the sources");
}

NamedCut named_cut(const std::string& text, Cut cut) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || text[equals + 1] == '=') {
    fail(ErrorCode::kBadRequest, "--cut takes NAME=CUT, and not {}", text);
  }
  cut.text = text.substr(equals + 1);
  return {std::string(trimmed(std::string_view(text).substr(0, equals))), std::move(cut)};
}

SplitOptions split_in(const std::string& text) {
  if (text == "file") return {};
  if (std::isalpha(static_cast<unsigned char>(text[0])) != 0 || text[0] == '_') return {.labels = split_lists({text})};
  const std::uint64_t bytes = size_in(text).value_or(0);
  if (bytes == 0)
    fail(ErrorCode::kBadRequest, "--split takes `file`, labels, or a size such as 500M or 2G, and not '{}'", text);
  return {bytes};
}

}  // namespace

void Commands::report(const SkimReport& skim, const std::string& output) {
  console_.say(fmt::format("wrote {} to {} ({}); {}", counted(skim.events, "event"), output,
                           size_text(skim.bytes_written), origin_of(skim, request_.dataset)));
}

Status Commands::skim() {
  const Cut cut = this->cut();
  std::vector<NamedCut> cuts;
  cuts.reserve(request_.named_cuts.size());
  for (const std::string& text : request_.named_cuts) cuts.push_back(named_cut(text, cut));
  const SkimOptions options = with_split_branches(request_.skim);
  const Dataset dataset = open();
  if (request_.split) {
    const SplitReport split = dataset.skim_in_parts(cut, options, split_in(*request_.split), run_);
    if (split.parts_found > 0) console_.say(fmt::format("found {} done already", counted(split.parts_found, "part")));
    report(split.total, fmt::format("{} in {}", counted(split.parts.size(), "part"), options.output));
  } else if (cuts.empty()) {
    report(dataset.skim(cut, options, run_), options.output);
  } else {
    const std::vector<SkimReport> reports = dataset.skim_each(cuts, options, run_);
    for (std::size_t i = 0; i < cuts.size(); ++i) {
      const std::string& name = cuts[i].name;
      report(reports[i], std::filesystem::path(options.output) / (name.ends_with(".root") ? name : name + ".root"));
    }
  }
  return status_of(dataset);
}

Status Commands::pick() {
  if (request_.items.empty() && request_.list.empty()) {
    fail(ErrorCode::kBadRequest, "give ids such as RUN:LUMI:EVENT, or a file of them with --list");
  }
  std::vector<std::string> ids = request_.list.empty() ? std::vector<std::string>() : read_id_list(request_.list);
  ids.insert(ids.begin(), request_.items.begin(), request_.items.end());
  if (ids.empty()) console_.say(fmt::format("warning: {} holds no ids", request_.list));
  const Dataset dataset = open();
  PickReport picked;
  if (request_.skim.output.empty()) {
    RowPrinter printer(format_, write_output);
    picked = dataset.pick(ids, split_lists(request_.columns), printing_with(printer), run_);
    printer.finish();
  } else {
    picked = dataset.pick(ids, with_split_branches(request_.skim), run_);
    report(picked.skim, request_.skim.output);
  }
  if (picked.not_found.empty()) return status_of(dataset);
  console_.say(
      fmt::format("{} not found:\n  {}", counted(picked.not_found.size(), "id"), fmt::join(picked.not_found, "\n  ")));
  return Status::kPartial;
}

Status Commands::warm_cache() {
  const Dataset dataset = open();
  const WarmReport warmed = dataset.warm(cut(), {split_lists(request_.skim.branches), request_.pins}, run_);
  console_.say(fmt::format("asked for {}; {}", counted(warmed.fetched.events, "event"),
                           origin_of(warmed.fetched, request_.dataset)));
  if (warmed.is_complete) return status_of(dataset);
  console_.say("the cache did not take them all; raise SKIMDEX_CACHE_SIZE, tighten the cut, or choose --branches");
  return Status::kPartial;
}

Status Commands::show_cache() {
  const CacheStats stats = cache_stats(run_.cache);
  if (format_ == Format::kTable) {
    write_output(
        fmt::format("folder      {}\n"
                    "size        {} of {}\n"
                    "events      {}, of which {} pinned\n"
                    "selections  {}\n"
                    "hits        {} of {} asked for\n",
                    printable(stats.folder), size_text(stats.used_bytes), size_text(stats.limit_bytes), stats.events,
                    stats.pinned_events, stats.selections, stats.hits, counted(stats.hits + stats.misses, "event")));
    return Status::kDone;
  }
  RowPrinter printer(format_, write_output);
  printer.start({"folder", "bytes", "limit", "events", "pinned", "selections", "hits", "misses"});
  printer.add(std::array<Cell, 8>{stats.folder, stats.used_bytes, stats.limit_bytes, stats.events, stats.pinned_events,
                                  stats.selections, stats.hits, stats.misses});
  printer.finish();
  return Status::kDone;
}

Status Commands::clear_cache() {
  skimdex::clear_cache(run_.cache);
  return Status::kDone;
}

}  // namespace skimdex::cli
