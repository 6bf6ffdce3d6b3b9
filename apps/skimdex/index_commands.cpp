// The commands that make datasets, and files to try them with.
#include "base/fail.h"
#include "base/option_lists.h"
#include "base/text.h"
#include "command.h"
#include "describe.h"
#include "skimdex/sample.h"
#include "skimdex/upkeep.h"

namespace skimdex::cli {
namespace {

struct IndexRequest {
  std::string dataset;
  std::vector<std::string> inputs;
  /// Its lists are as they were typed, with their commas.
  IndexOptions index;
  /// Each is NAME=VALUE, or !NAME.
  std::vector<std::string> labels;
  bool is_dry_run = false;
  bool watches = false;
  double interval_s = 5;
};

struct SampleRequest {
  std::string folder;
  SampleOptions options;
};

IndexOptions index_options(const IndexRequest& request) {
  IndexOptions options = request.index;
  options.tags = split_lists(options.tags);
  options.ids = split_lists(options.ids);
  for (const std::string_view text : request.labels) {
    const std::size_t equals = std::min(text.find('='), text.size());
    const bool is_removal = text.starts_with('!');
    const std::string_view name = trimmed(is_removal ? text.substr(1) : text.substr(0, equals));
    const std::string_view value = is_removal ? "" : trimmed(text.substr(std::min(equals + 1, text.size())));
    if (!is_removal && value.empty())
      fail(ErrorCode::kBadRequest, "--label takes NAME=VALUE, or !NAME to remove one, and not '{}'", text);
    if (!options.labels.emplace(name, value).second) fail(ErrorCode::kBadRequest, "the label {} is given twice", name);
  }
  return options;
}

Status run_preview(const IndexRequest& request, Session& session) {
  IndexPreview preview = preview_index(request.dataset, request.inputs, index_options(request), session.run);
  session.report_skipped(preview.skipped);
  const std::string summary = summary_of(preview.trial);
  std::erase_if(preview.trial.tree.columns, [](const ColumnDescription& column) { return column.tag == "no"; });
  print_columns({preview.trial.tree}, session.format);
  session.conclude(
      preview.files == 0
          ? "no file would be read"
          : fmt::format(
                "a trial index has\n{}\nall would be about {} in {}, and about {} of index; nothing was written",
                summary, counted(preview.events, "event"), counted(preview.files, "file"),
                size_text(preview.index_bytes)));
  return preview.skipped.empty() ? Status::kDone : Status::kPartial;
}

Status run_index(const IndexRequest& request, Session& session) {
  if (request.is_dry_run) return run_preview(request, session);
  const IndexOptions options = index_options(request);
  const auto conclude_round = [&](const IndexReport& round, bool is_brief) {
    session.report_skipped(round.skipped);
    // Another command may have pruned this round's version already.
    const Dataset latest = Dataset::open(request.dataset, {}, {.on_notice = nullptr});
    const std::string address = fmt::format("{}@{}", request.dataset, latest.version());
    const DatasetInfo info = latest.info();
    const std::string holdings =
        is_brief ? fmt::format(" {} in {}", counted(info.tree.events, "event"), counted(info.files, "file"))
                 : "\n" + summary_of(info);
    // A small tree holds its events itself, and has no baskets to count.
    const std::string bytes = round.bytes_read > 0 ? fmt::format(" ({} of events)", size_text(round.bytes_read)) : "";
    session.console.say(
        fmt::format("read {}{}; {} has{}", counted(round.files_read, "file"), bytes, address, holdings));
    return round.skipped.empty() ? Status::kDone : info.files == 0 ? Status::kFailed : Status::kPartial;
  };
  if (!request.watches)
    return conclude_round(skimdex::index(request.dataset, request.inputs, options, session.run), false);
  const auto interval = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(request.interval_s));
  bool has_reported = false;
  const auto on_indexed = [&](const IndexReport& round) { conclude_round(round, std::exchange(has_reported, true)); };
  session.console.say(fmt::format("looking every {} s, until interrupted", request.interval_s));
  watch(request.dataset, request.inputs, options, {interval, on_indexed}, session.run);
}

Status run_sample(const SampleRequest& request, Session& session) {
  for (const std::string& path : sample(request.folder, request.options, session.run)) write_output(path + "\n");
  return Status::kDone;
}

}  // namespace

void declare_indexing(const Command& program) {
  const Command index = program.add_command("index", "Index new files, and renew changed ones");
  IndexRequest& request = index.runs(run_index);
  index.add_argument("DATASET", request.dataset, "The dataset's folder or s3:// address, by habit NAME.skx")
      ->required();
  index.add_work_options();
  index.add_scheduler();
  index.add_argument("INPUT", request.inputs, "ROOT files, folders, quoted globs or @list.txt");
  index.app()
      .add_option("--tree", request.index.tree, "The tree of events, or a glob for one in many folders")
      ->type_name("NAME");
  index.add_list(
      "--tags", request.index.tags, "GLOB,...",
      "The branches to index. @default is every scalar and array length, and the profile's; !GLOB leaves some out");
  index.add_list("--define", request.index.definitions, "NAME=EXPR",
                 "A name for an expression, and a tag if it has one value an event; !NAME removes one");
  index.add_list("--id", request.index.ids, "RUN[,LUMI],EVENT", "The columns that name an event");
  index.add_text("--profile", request.index.profile, "NAME|FILE",
                 "What describes the experiment's files, or none; by default it is recognised");
  index.add_list("--label", request.labels, "NAME=VALUE",
                 "A label for these files, such as sample=ttbar; !NAME removes one");
  index.add_list("--friend", request.index.friends, "[NAME:]TREE[=FILES]",
                 "A tree with the same events; !NAME removes one");
  index.add_list("--join", request.index.joins, "[NAME:]TREE[=FILES]",
                 "A tree whose entries are matched with the events by id; !NAME removes one");
  index.add_flag("--recover", request.index.recover, "Take what was saved of files that were never closed");
  CLI::Option* dry_run = index.add_flag("--dry-run", request.is_dry_run, "Only list the tags, and estimate their size");
  index.add_format()->needs(dry_run);
  CLI::Option* watch =
      index.add_flag("--watch", request.watches, "Go on, and index each file once it is closed")->excludes(dry_run);
  index.app()
      .add_option("--interval", request.interval_s, "Between two looks")
      ->type_name("SECONDS")
      ->capture_default_str()
      ->check([](const std::string& text) {
        const double seconds = std::strtod(text.c_str(), nullptr);
        return seconds >= 0.01 && seconds <= 86400 ? "" : "it must lie between 0.01 and 86400";
      })
      ->needs(watch);

  const Command sample = program.add_command("sample", "Write ROOT files of generated events");
  auto& [folder, options] = sample.runs(run_sample);
  sample.add_argument("FOLDER", folder, "Where to write")->required();
  sample.add_work_options();
  sample.add_text("--kind", options.kind, "TEXT", "tags, dst, heavy or wide")->capture_default_str();
  sample.add_number("--events", options.events, "In all files together")->capture_default_str();
  sample.add_number("--files", options.files, "Files to divide them among")->capture_default_str();
  sample.add_number("--seed", options.seed, "The same seed gives the same events")->capture_default_str();
  sample.add_text("--compression", options.compression, "TEXT", "zlib, zstd, lzma, lz4 or none")->capture_default_str();
  sample.add_flag("--rntuple", options.rntuple, "Write RNTuples instead of TTrees");
  sample.add_flag("--force", options.force, "Replace existing files");
}

}  // namespace skimdex::cli
