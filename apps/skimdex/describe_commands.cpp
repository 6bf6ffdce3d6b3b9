// The commands that describe a dataset, a file or a cut.
#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "commands.h"
#include "skimdex/upkeep.h"

namespace skimdex::cli {
namespace {

void print_columns(const std::vector<TreeDescription>& trees, Format format) {
  RowPrinter printer(format);
  printer.start({"tree", "name", "type", "tag", "note"});
  for (const TreeDescription& tree : trees) {
    for (const ColumnDescription& column : tree.columns) {
      printer.add(std::array<Cell, 5>{tree.path, column.name, column.type, column.tag, column.note});
    }
  }
  printer.finish();
}

void print_files(const Dataset& dataset, Format format) {
  RowPrinter printer(format);
  printer.start({"number", "file", "events", "bytes", "failure"});
  for (const FileDescription& file : dataset.files()) {
    printer.add(std::array<Cell, 5>{file.number, file.address, file.events, file.size_bytes});
  }
  for (const SkippedFile& file : dataset.skipped()) {
    printer.add(std::array<Cell, 5>{Cell(), file.address, Cell(), Cell(), file.cause});
  }
  printer.finish();
}

void print_versions(const std::vector<VersionDescription>& all, Format format) {
  RowPrinter printer(format);
  printer.start({"version", "made", "command", "files", "events"});
  for (const VersionDescription& each : all) {
    if (each.is_expired) continue;
    const std::string made = fmt::format("{:%FT%TZ}", each.made);
    printer.add(std::array<Cell, 5>{each.version, made, each.command, each.files, each.events});
  }
  printer.finish();
}

}  // namespace

std::string Commands::summary_of(const DatasetInfo& info) {
  const auto with_tag = [&](std::string_view tag) {
    return std::ranges::count(info.tree.columns, tag, &ColumnDescription::tag);
  };
  return fmt::format(
      "tree    {}\nevents  {} in {}\nids     {}\ntags    {} and the lengths of {}, in {}", info.tree.path,
      info.tree.events, counted(info.files, "file"),
      info.ids.empty() ? "none found; --id names them, for pick" : fmt::format("{}", fmt::join(info.ids, ":")),
      counted(with_tag("values"), "column"), counted(with_tag("length"), "array"), size_text(info.index_bytes));
}

Status Commands::explain() {
  const Dataset dataset = open();
  const Explanation plan = dataset.explain(cut(), run_);
  RowPrinter printer(format_);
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
  conclude(fmt::format("the index leaves {} of {}\nto read from files: {}\nvector target: {}", plan.candidates,
                       counted(plan.events, "event"), reading, plan.vector_target));
  return status_of(dataset);
}

Status Commands::info() {
  if (request_.lists_versions) {
    print_versions(versions(request_.dataset), format_);
    return Status::kDone;
  }
  const bool is_table = format_ == Format::kTable;
  if (is_root_file(request_.dataset) && !request_.lists_files) {
    const std::vector<TreeDescription> trees = inspect(request_.dataset, request_.tree, run_);
    std::string summary = trees.empty() ? "no trees\n" : "";
    for (const TreeDescription& tree : trees) {
      summary += fmt::format("tree {}: {}, {}\n", printable(tree.path), counted(tree.events, "event"),
                             counted(tree.columns.size(), "column"));
    }
    if (is_table) write_output(summary + "\n");
    print_columns(trees, format_);
    return Status::kDone;
  }
  const Dataset dataset = open();
  if (request_.lists_files) {
    print_files(dataset, format_);
    return status_of(dataset);
  }
  const DatasetInfo info = dataset.info();
  const std::string version = dataset.version() > 0 ? fmt::format("version {}\n", dataset.version()) : "";
  if (is_table) write_output(version + printable(summary_of(info), true) + "\n\n");
  print_columns({info.tree}, format_);
  return status_of(dataset);
}

}  // namespace skimdex::cli
