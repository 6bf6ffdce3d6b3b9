#include "commands.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

namespace skimdex::cli {
namespace {

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// Splits at the commas that stand outside brackets and quotes.
std::vector<std::string> split_lists(const std::vector<std::string>& lists) {
  std::vector<std::string> items;
  const auto add = [&](std::string_view item) {
    const std::size_t first = item.find_first_not_of(" \t\r\n");
    if (first != std::string_view::npos)
      items.emplace_back(item.substr(first, item.find_last_not_of(" \t\r\n") - first + 1));
  };
  for (const std::string_view list : lists) {
    int depth = 0;
    char quote = 0;
    std::size_t begin = 0;
    for (std::size_t i = 0; i < list.size(); ++i) {
      const char c = list[i];
      if (quote != 0 || c == '"' || c == '\'' || c == '`') {
        quote = quote == 0 ? c : quote == c ? '\0' : quote;
        continue;
      }
      depth += c == '(' || c == '[' ? 1 : c == ')' || c == ']' ? -1 : 0;
      if (c != ',' || depth > 0) continue;
      add(list.substr(begin, i - begin));
      begin = i + 1;
    }
    add(list.substr(begin));
  }
  if (items.empty() && !lists.empty()) throw Error(ErrorCode::kBadRequest, "a list of names is empty");
  return items;
}

SkimOptions with_split_branches(SkimOptions options) {
  options.branches = split_lists(options.branches);
  return options;
}

std::string origin_of(const SkimReport& skim) {
  return fmt::format("{} from the cache, {} read from the sources", skim.events_from_cache, size_text(skim.bytes_read));
}

NamedCut named_cut(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || text[equals + 1] == '=')
    throw Error(ErrorCode::kBadRequest, "--cut takes NAME=CUT, and not " + text);
  const std::string name = text.substr(0, equals);
  return {name.substr(0, name.find_last_not_of(' ') + 1), text.substr(equals + 1)};
}

/// A dataset's own gaps were reported when it was indexed.
Status status_of(const Dataset& dataset) {
  return dataset.version() == 0 && !dataset.skipped().empty() ? Status::kPartial : Status::kDone;
}

std::string summary_of(const DatasetInfo& info) {
  const auto with_tag = [&](std::string_view tag) {
    return std::ranges::count(info.tree.columns, tag, &ColumnDescription::tag);
  };
  return fmt::format(
      "tree    {}\nevents  {} in {}\nids     {}\ntags    {} and the lengths of {}, in {}", info.tree.path,
      info.tree.events, counted(info.files, "file"),
      info.ids.empty() ? "none found; --id names them, for pick" : fmt::format("{}", fmt::join(info.ids, ":")),
      counted(with_tag("values"), "column"), counted(with_tag("length"), "array"), size_text(info.index_bytes));
}

}  // namespace

Commands::Commands(const Request& request, Console& console)
    : request_(request), console_(console), run_(console.run_options(request.threads)) {
  // A command ends before it could use an event twice.
  run_.cache = {.enabled = !request.avoids_cache, .ram_bytes = 0};
  for (const std::string& library : request.libraries) {
    std::error_code ignored;
    run_.libraries.push_back(std::filesystem::exists(library, ignored) ? std::filesystem::absolute(library).native()
                                                                       : library);
  }
}

Status Commands::index() {
  const IndexOptions options{request_.tree, split_lists(request_.index.tags), request_.index.definitions,
                             split_lists(request_.index.ids)};
  const IndexReport report = skimdex::index(request_.dataset, request_.items, options, run_);
  for (const SkippedFile& file : report.skipped) console_.say(fmt::format("skipped {}: {}", file.address, file.cause));
  const std::string address = fmt::format("{}@{}", request_.dataset, report.version);
  const DatasetInfo info = Dataset::open(address).info();
  console_.say(fmt::format("read {}; {} has\n{}", counted(report.files_read, "file"), address, summary_of(info)));
  return report.skipped.empty() ? Status::kDone : info.files == 0 ? Status::kFailed : Status::kPartial;
}

Status Commands::remove() {
  console_.say("removed " + counted(remove_files(request_.dataset, request_.items), "file"));
  return Status::kDone;
}

Status Commands::count() {
  const Dataset dataset = open();
  write_output(fmt::format("{}\n", dataset.count(request_.cut, run_)));
  return status_of(dataset);
}

Status Commands::select() {
  const Dataset dataset = open();
  RowPrinter printer(request_.format);
  const auto print = [&](const Rows& rows) {
    console_.clear_progress();
    printer.add(rows);
  };
  dataset.select(request_.cut, split_lists(request_.columns), print, run_);
  printer.finish();
  return status_of(dataset);
}

void Commands::report(const SkimReport& skim, const std::string& output) {
  console_.say(fmt::format("wrote {} to {} ({}); {}", counted(skim.events, "event"), output,
                           size_text(skim.bytes_written), origin_of(skim)));
}

Status Commands::skim() {
  std::vector<NamedCut> cuts(request_.named_cuts.size());
  std::ranges::transform(request_.named_cuts, cuts.begin(), named_cut);
  const SkimOptions options = with_split_branches(request_.skim);
  const Dataset dataset = open();
  if (cuts.empty()) report(dataset.skim(request_.cut, options, run_), options.output);
  const std::vector<SkimReport> reports = dataset.skim_each(cuts, options, run_);
  for (std::size_t i = 0; i < cuts.size(); ++i) {
    report(reports[i],
           std::filesystem::path(options.output) / (cuts[i].name + (cuts[i].name.ends_with(".root") ? "" : ".root")));
  }
  return status_of(dataset);
}

Status Commands::warm_cache() {
  const Dataset dataset = open();
  const WarmReport warmed = dataset.warm(request_.cut, {split_lists(request_.skim.branches), request_.pins}, run_);
  console_.say(fmt::format("asked for {}; {}", counted(warmed.fetched.events, "event"), origin_of(warmed.fetched)));
  if (warmed.is_complete) return status_of(dataset);
  console_.say("the cache did not take them all; raise SKIMDEX_CACHE_SIZE, tighten the cut, or choose --branches");
  return Status::kPartial;
}

Status Commands::show_cache() {
  const CacheStats stats = cache_stats(run_.cache);
  if (request_.format == Format::kTable) {
    write_output(
        fmt::format("folder      {}\nsize        {} of {}\nevents      {}, of which {} pinned\nselections  {}\nhits    "
                    "    {} of {} asked for\n",
                    printable(stats.folder), size_text(stats.used_bytes), size_text(stats.limit_bytes), stats.events,
                    stats.pinned_events, stats.selections, stats.hits, counted(stats.hits + stats.misses, "event")));
    return Status::kDone;
  }
  RowPrinter printer(request_.format);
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

Status Commands::pick() {
  if (request_.items.empty() && request_.list.empty()) {
    throw Error(ErrorCode::kBadRequest, "give ids such as RUN:LUMI:EVENT, or a file of them with --list");
  }
  std::vector<std::string> ids = request_.list.empty() ? std::vector<std::string>() : read_id_list(request_.list);
  ids.insert(ids.begin(), request_.items.begin(), request_.items.end());
  if (ids.empty()) console_.say(fmt::format("warning: {} holds no ids", request_.list));
  const Dataset dataset = open();
  PickReport picked;
  if (request_.skim.output.empty()) {
    RowPrinter printer(request_.format);
    picked = dataset.pick(ids, split_lists(request_.columns), [&](const Rows& rows) { printer.add(rows); }, run_);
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

Status Commands::explain() {
  const Dataset dataset = open();
  const Explanation plan = dataset.explain(request_.cut, run_);
  RowPrinter printer(request_.format);
  printer.start({"answered_from", "term"});
  for (const Explanation::Term& term : plan.terms) {
    const std::string source = term.events_unindexed == 0             ? "index"
                               : term.events_unindexed == plan.events ? "files"
                                                                      : "index and files";
    printer.add(std::array<Cell, 2>{source, term.text});
  }
  printer.finish();
  const std::string reading =
      plan.events_to_read == 0
          ? "nothing"
          : fmt::format("{} for {} in {}", fmt::join(plan.branches_to_read, ", "),
                        counted(plan.events_to_read, "event"), counted(plan.files_to_read, "file"));
  const std::string summary = fmt::format("the index leaves {} of {}\nto read from files: {}\nvector target: {}",
                                          plan.candidates, counted(plan.events, "event"), reading, plan.vector_target);
  request_.format == Format::kTable ? write_output("\n" + printable(summary, true) + "\n") : console_.say(summary);
  return status_of(dataset);
}

void Commands::print_columns(const std::vector<TreeDescription>& trees) const {
  RowPrinter printer(request_.format);
  printer.start({"tree", "name", "type", "tag", "note"});
  for (const TreeDescription& tree : trees) {
    for (const ColumnDescription& column : tree.columns) {
      printer.add(std::array<Cell, 5>{tree.path, column.name, column.type, column.tag, column.note});
    }
  }
  printer.finish();
}

Status Commands::info() {
  const bool is_table = request_.format == Format::kTable;
  if (is_root_file(request_.dataset) && !request_.lists_files) {
    const std::vector<TreeDescription> trees = inspect(request_.dataset, request_.tree, run_);
    std::string summary = trees.empty() ? "no trees\n" : "";
    for (const TreeDescription& tree : trees) {
      summary += fmt::format("tree {}: {}, {}\n", printable(tree.path), counted(tree.events, "event"),
                             counted(tree.columns.size(), "column"));
    }
    if (is_table) write_output(summary + "\n");
    print_columns(trees);
    return Status::kDone;
  }
  const Dataset dataset = open();
  if (request_.lists_files) {
    RowPrinter printer(request_.format);
    printer.start({"number", "file", "events", "bytes", "failure"});
    for (const FileDescription& file : dataset.files())
      printer.add(std::array<Cell, 5>{file.number, file.address, file.events, file.size_bytes});
    for (const SkippedFile& file : dataset.skipped())
      printer.add(std::array<Cell, 5>{Cell(), file.address, Cell(), Cell(), file.cause});
    printer.finish();
    return status_of(dataset);
  }
  const DatasetInfo info = dataset.info();
  const std::string version = dataset.version() > 0 ? fmt::format("version {}\n", dataset.version()) : "";
  if (is_table) write_output(version + printable(summary_of(info), true) + "\n\n");
  print_columns({info.tree});
  return status_of(dataset);
}

Status Commands::sample() {
  for (const std::string& path : skimdex::sample(request_.dataset, request_.sample, run_)) write_output(path + "\n");
  return Status::kDone;
}

}  // namespace skimdex::cli
