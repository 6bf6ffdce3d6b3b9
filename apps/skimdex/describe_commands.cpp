// The commands that describe a dataset, a file or a profile.
#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "command.h"
#include "describe.h"
#include "skimdex/upkeep.h"

namespace skimdex::cli {
namespace {

struct InfoRequest {
  DatasetArgument dataset;
  bool lists_files = false;
  bool lists_versions = false;
  bool lists_samples = false;
  bool lists_sources = false;
};

void print_files(const Dataset& dataset, output::Format format) {
  output::RowPrinter printer(format, write_output);
  printer.start({"number", "file", "events", "bytes", "labels", "failure"});
  for (const FileDescription& file : dataset.files()) {
    const std::string labels = labels_text(file.labels);
    printer.add(
        std::array<Cell, 6>{file.number, file.address, file.events, file.size_bytes, output::text_cell(labels)});
  }
  for (const SkippedFile& file : dataset.skipped()) {
    printer.add(std::array<Cell, 6>{Cell(), file.address, Cell(), Cell(), Cell(), file.cause});
  }
  printer.finish();
}

void print_samples(const std::vector<SampleDescription>& samples, output::Format format, Console& console) {
  output::RowPrinter printer(format, write_output);
  printer.start({"sample", "kind", "version", "files", "events", "sum_of_weights", "weights_from"});
  for (const SampleDescription& each : samples) {
    const std::string trees = join_some(each.weights_from);
    printer.add(std::array<Cell, 7>{
        output::text_cell(each.sample), output::text_cell(each.kind), output::text_cell(each.version), each.files,
        each.events, each.sum_of_weights ? Cell(*each.sum_of_weights) : Cell(), output::text_cell(trees)});
  }
  printer.finish();
  for (const SampleDescription& each : samples) {
    if (each.doubt.empty()) continue;
    console.say(
        fmt::format("no sum of weights{}, since {}", each.sample.empty() ? "" : " for " + each.sample, each.doubt));
  }
}

void print_sources(std::span<const OriginDescription> sources, output::Format format) {
  output::RowPrinter printer(format, write_output);
  printer.start({"source", "identity", "events", "labels", "sum_of_weights", "note"});
  for (const OriginDescription& each : sources) {
    const std::string labels = labels_text(each.labels);
    printer.add(std::array<Cell, 6>{each.address, each.identity, each.events, output::text_cell(labels),
                                    each.sum_of_weights ? Cell(*each.sum_of_weights) : Cell(),
                                    output::text_cell(each.note)});
  }
  printer.finish();
}

std::string text_of(const SkimStep& step) {
  constexpr std::size_t kMaxMaskBytes = 200;
  std::string text = fmt::format("made by {} from {}", step.command, step.dataset);
  if (step.version > 0) text += fmt::format("@{}", step.version);
  const auto add_line = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) text += fmt::format("\n  {:<9} {}", name, value);
  };
  add_line("cut", step.cut);
  add_line("dialect", step.dialect);
  add_line(step.masks_only_data ? "mask-data" : "mask",
           step.mask.size() > kMaxMaskBytes ? step.mask.substr(0, kMaxMaskBytes) + " ..." : step.mask);
  add_line("labels", labels_text(step.labels));
  for (const std::string& definition : step.definitions) add_line("define", definition);
  add_line("branches", fmt::format("{}", fmt::join(step.branches, ",")));
  add_line("unique", step.unique ? "yes" : "");
  for (const std::string& operation : step.operations) add_line("then", operation);
  return text + "\n";
}

void print_provenance(const Provenance& provenance) {
  constexpr std::size_t kMaxSources = 20;
  for (const SkimStep& step : provenance.steps) write_output(output::printable(text_of(step), true));
  write_output("\n");
  const std::size_t shown = std::min(provenance.sources.size(), kMaxSources);
  print_sources(std::span(provenance.sources).first(shown), output::Format::kTable);
  if (shown < provenance.sources.size())
    write_output(fmt::format("and {} more, which --sources lists\n", provenance.sources.size() - shown));
  write_output("\n");
}

std::string text_of(const PluginDescription& plugin) {
  if (!plugin.is_trusted) return fmt::format("plug-in {}\n", plugin.path);
  if (plugin.sha256.empty()) return fmt::format("plug-in {} (cannot be read)\n", plugin.path);
  return fmt::format("plug-in {} ({}; SHA-256 {})\n", plugin.path, *plugin.is_trusted ? "trusted" : "not trusted",
                     plugin.sha256);
}

bool says_anything(const SampleDescription& sample) {
  return sample.sum_of_weights || !(sample.sample + sample.kind + sample.version + sample.doubt).empty();
}

std::string profile_and_labels(const DatasetInfo& info) {
  std::string text = info.profile.empty() ? "" : fmt::format("profile {}\n", info.profile);
  for (const PluginDescription& plugin : info.plugins) text += text_of(plugin);
  std::vector<std::string> labels;
  for (const ColumnDescription& column : info.tree.columns) {
    if (column.tag == "label" && !column.note.empty()) labels.push_back(column.name + ": " + column.note);
  }
  return labels.empty() ? text : fmt::format("{}labels  {}\n", text, fmt::join(labels, "; "));
}

void print_versions(const std::vector<VersionDescription>& all, output::Format format) {
  output::RowPrinter printer(format, write_output);
  printer.start({"version", "made", "command", "files", "events"});
  for (const VersionDescription& each : all) {
    if (each.is_expired) continue;
    const std::string made = fmt::format("{:%FT%TZ}", each.made);
    printer.add(std::array<Cell, 5>{each.version, made, each.command, each.files, each.events});
  }
  printer.finish();
}

Status run_info(const InfoRequest& request, Session& session) {
  if (request.lists_versions) {
    print_versions(versions(request.dataset.address), session.format);
    return Status::kDone;
  }
  const bool is_table = session.format == output::Format::kTable;
  const bool is_file = is_root_file(request.dataset.address);
  if (request.lists_sources && !is_file)
    fail(ErrorCode::kBadRequest, "--sources is for a ROOT file that skimdex wrote; --files lists those of a dataset");
  if (is_file && !request.lists_files && !request.lists_samples) {
    const auto [trees, provenance] = describe_file(request.dataset.address, request.dataset.options.tree, session.run,
                                                   request.dataset.options.recover);
    if (request.lists_sources) {
      if (!provenance) fail(ErrorCode::kBadRequest, "{} has no provenance", request.dataset.address);
      print_sources(provenance->sources, session.format);
      return Status::kDone;
    }
    std::string summary = trees.empty() ? "no trees\n" : "";
    for (const TreeDescription& tree : trees) {
      summary += fmt::format("tree {}: {}, {}\n", output::printable(tree.path), counted(tree.events, "event"),
                             counted(tree.columns.size(), "column"));
    }
    if (is_table) write_output(summary + "\n");
    if (is_table && provenance) print_provenance(*provenance);
    print_columns(trees, session.format);
    return Status::kDone;
  }
  const Dataset dataset = request.dataset.open(session);
  if (request.lists_files || request.lists_samples) {
    request.lists_files ? print_files(dataset, session.format)
                        : print_samples(dataset.samples(), session.format, session.console);
    return status_of(dataset);
  }
  const DatasetInfo info = dataset.info();
  const std::string version = dataset.version() > 0 ? fmt::format("version {}\n", dataset.version()) : "";
  if (is_table) write_output(version + output::printable(summary_of(info), true) + "\n\n");
  if (const auto samples = is_table ? dataset.samples() : std::vector<SampleDescription>();
      std::ranges::any_of(samples, says_anything)) {
    print_samples(samples, session.format, session.console);
    write_output("\n");
  }
  print_columns({info.tree}, session.format);
  return status_of(dataset);
}

Status show_profiles(const std::string& wanted, Session& /*session*/) {
  std::vector<std::string> lines;
  std::vector<std::string> names;
  for (const ProfileFile& profile : known_profiles()) {
    if (profile.name == wanted) {
      write_output(profile.yaml);
      return Status::kDone;
    }
    names.push_back(profile.name);
    lines.push_back(
        output::printable(fmt::format("{} ({})", profile.name, profile.path.empty() ? "built in" : profile.path)));
  }
  if (!wanted.empty()) fail(ErrorCode::kBadRequest, "there is no profile {}, only {}", wanted, join_some(names, 32));
  write_output(fmt::format("{}\n", fmt::join(lines, "\n")));
  return Status::kDone;
}

}  // namespace

void print_columns(const std::vector<TreeDescription>& trees, output::Format format) {
  output::RowPrinter printer(format, write_output);
  printer.start({"tree", "name", "type", "tag", "unit", "description", "note"});
  for (const TreeDescription& tree : trees) {
    for (const ColumnDescription& column : tree.columns) {
      printer.add(std::array<Cell, 7>{tree.path, column.name, column.type, column.tag, column.unit, column.description,
                                      column.note});
    }
  }
  printer.finish();
}

std::string summary_of(const DatasetInfo& info) {
  const auto with_tag = [&](std::string_view tag) {
    return std::ranges::count(info.tree.columns, tag, &ColumnDescription::tag);
  };
  return fmt::format(
      "{}tree    {}\nevents  {} in {}\nids     {}\ntags    {} and the lengths of {}, in {}", profile_and_labels(info),
      info.tree.path, info.tree.events, counted(info.files, "file"),
      info.ids.empty() ? "none found; --id names them, for pick" : fmt::format("{}", fmt::join(info.ids, ":")),
      counted(with_tag("values"), "column"), counted(with_tag("length"), "array"), size_text(info.index_bytes));
}

void declare_descriptions(const Command& program) {
  const Command info = program.add_command("info", "Describe a dataset, or the trees of a ROOT file");
  InfoRequest& request = info.runs(run_info);
  info.add_dataset(request.dataset);
  info.add_flag("--files", request.lists_files, "List the files instead of the columns");
  info.add_flag("--versions", request.lists_versions, "List the versions, for DATASET@N")->excludes("--files");
  info.add_flag("--samples", request.lists_samples, "List the samples, with their sums of weights")
      ->excludes("--files", "--versions");
  info.add_flag("--sources", request.lists_sources, "List the files that a skim descends from")
      ->excludes("--files", "--versions", "--samples");
  info.add_format();

  const Command profiles = program.add_command("profiles", "List the profiles, or print one");
  profiles.add_argument("NAME", profiles.runs(show_profiles), "The one to print");
}

}  // namespace skimdex::cli
