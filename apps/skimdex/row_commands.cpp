// The commands that list events.
#include "base/fail.h"
#include "base/option_lists.h"
#include "base/text.h"
#include "command.h"
#include "text_output.h"
#include "verbs/option_texts.h"

namespace skimdex::cli {
namespace {

struct RowsRequest {
  DatasetArgument dataset;
  CutArgument cut;
  std::vector<std::string> columns;
};

struct SelectRequest : RowsRequest {
  SaveOptions file;
};

struct CompareRequest : RowsRequest {
  std::string second_dataset;
  std::string shown;
};

/// Returns the kind of file that `select` writes with `--format NAME`, where rows would be printed as `rows`.
output::FileFormat text_format(const std::string& name, output::Format rows) {
  if (name == "lumis") return output::FileFormat::kJson;
  return rows == output::Format::kCsv         ? output::FileFormat::kCsv
         : rows == output::Format::kJsonLines ? output::FileFormat::kJsonLines
                                              : output::FileFormat::kText;
}

/// Prints the rows that `verb` gives in the format that was asked for, which may be "ids".
void print_rows(const RowsRequest& request, const Session& session, const Dataset& dataset,
                const output::RowPrinter::Sink& sink,
                const std::function<void(const std::vector<std::string>&, const RowVisitor&)>& verb) {
  if (session.common.format != "ids") {
    output::RowPrinter printer(session.format, sink);
    verb(split_lists(request.columns), session.printing_with(printer));
    return printer.finish();
  }
  if (!request.columns.empty()) fail(ErrorCode::kBadRequest, "--format ids takes no --columns");
  verbs::require_ids(dataset);
  verb({}, [&](const Rows& rows) {
    session.console.clear_progress();
    sink(verbs::id_lines(rows));
  });
}

/// Returns whether the name of the output asks for typed columns, and no --format for something else.
bool saves_columns(const SelectRequest& request, const Session& session) {
  using enum output::FileFormat;
  const auto format = output::format_by_extension(request.file.output);
  return session.common.format.empty() && (format == kRoot || format == kParquet || format == kArrow);
}

Status save_columns(const SelectRequest& request, Session& session) {
  const Cut cut = request.cut.read();
  const Dataset dataset = request.dataset.open(session);
  const std::uint64_t events = dataset.save(cut, split_lists(request.columns), request.file, session.run);
  session.console.say(fmt::format("wrote {} to {}", counted(events, "event"), request.file.output));
  return status_of(dataset);
}

Status run_select(const SelectRequest& request, Session& session) {
  if (saves_columns(request, session)) return save_columns(request, session);
  if (!request.file.format.empty() || !request.file.compression.empty())
    fail(ErrorCode::kBadRequest, "--as and --compression are for an output that ends in .root, .parquet or .arrow");
  const std::string& path = request.file.output;
  if (session.common.format.empty()) session.format = format_of_file(path);
  const bool is_entry_list = session.common.format == "entrylist";
  const bool is_for_root = is_entry_list || session.common.format == "boss-tag";
  if ((is_for_root || session.common.format == "lumis") && !request.columns.empty()) {
    fail(ErrorCode::kBadRequest, "--format {} takes no --columns", session.common.format);
  }
  if (is_for_root && path.empty()) {
    fail(ErrorCode::kBadRequest, "{} with -o",
         is_entry_list ? "an entry list is a ROOT file; name it" : "tag files go into a folder; name it");
  }
  const Cut cut = request.cut.read();
  TextOutput output(is_for_root ? "" : path, text_format(session.common.format, session.format), request.file.force);
  const Dataset dataset = request.dataset.open(session);
  std::string written;
  if (is_entry_list) {
    written = "the TEntryList `entries` of " +
              counted(dataset.save_entry_list(cut, path, request.file.force, session.run), "event");
  } else if (is_for_root) {
    written = counted(dataset.save_boss_tags(cut, path, request.file.force, session.run).size(), "tag file");
  } else if (session.common.format == "lumis") {
    const LumiMask blocks = dataset.lumi_blocks(cut, session.run);
    output.write(to_json(blocks));
    written = counted(blocks.size(), "range") + " of lumi blocks";
  } else {
    const auto list = [&](const std::vector<std::string>& columns, const RowVisitor& visitor) {
      written = counted(dataset.select(cut, columns, visitor, session.run), "event");
    };
    print_rows(request, session, dataset, [&](std::string_view text) { output.write(text); }, list);
  }
  output.publish();
  if (!path.empty()) session.console.say(fmt::format("wrote {} to {}", written, path));
  return status_of(dataset);
}

Status run_duplicates(const RowsRequest& request, Session& session) {
  const Cut cut = request.cut.read();
  const Dataset dataset = request.dataset.open(session);
  std::uint64_t ids = 0;
  print_rows(request, session, dataset, write_output,
             [&](const std::vector<std::string>& columns, const RowVisitor& visitor) {
               ids = dataset.duplicates(cut, columns, visitor, session.run);
             });
  session.console.say(fmt::format("found {} with more than one place", counted(ids, "id")));
  return status_of(dataset);
}

Status run_compare(const CompareRequest& request, Session& session) {
  if (request.shown.empty() && session.common.format == "ids")
    fail(ErrorCode::kBadRequest, "--format ids needs --show");
  const Cut cut = request.cut.read();
  const Dataset first = request.dataset.open(session);
  const Dataset second = Dataset::open(request.second_dataset, request.dataset.read_options(session), session.run);
  Comparison ids;
  if (request.shown.empty()) {
    ids = first.compare(second, cut, session.run);
    output::RowPrinter printer(session.format, write_output);
    printer.start({"both", "only_first", "only_second"});
    printer.add(std::array<Cell, 3>{ids.in_both, ids.only_in_first, ids.only_in_second});
    printer.finish();
  } else {
    const Presence shown = verbs::parse_presence(request.shown);
    const auto list = [&](const std::vector<std::string>& columns, const RowVisitor& visitor) {
      ids = first.compare(second, cut, shown, columns, visitor, session.run);
    };
    print_rows(request, session, shown == Presence::kOnlyInSecond ? second : first, write_output, list);
    session.console.say(fmt::format("{} in both, {} only in the first, {} only in the second",
                                    counted(ids.in_both, "id"), ids.only_in_first, ids.only_in_second));
  }
  return std::max(status_of(first), status_of(second));
}

}  // namespace

void declare_rows(const Command& program) {
  const Command select = program.add_command("select", "List the events that pass a cut");
  SelectRequest& selecting = select.runs(run_select);
  select.add_dataset(selecting.dataset);
  select.add_cut(selecting.cut);
  select.add_columns(selecting.columns, {"ids", "lumis", "entrylist", "boss-tag"});
  CLI::Option* output =
      select.add_output(selecting.file.output, selecting.file.force,
                        "The file to write, such as .csv, .parquet or .root, or the folder of tag files");
  select.add_file_form(selecting.file.format, selecting.file.compression, output);

  const Command duplicates = program.add_command("duplicates", "List the events that share an id");
  RowsRequest& listing = duplicates.runs(run_duplicates);
  duplicates.add_dataset(listing.dataset);
  duplicates.add_cut(listing.cut, false);
  duplicates.add_columns(listing.columns);

  const Command compare = program.add_command("compare", "Count the ids that two datasets share, and do not");
  CompareRequest& comparing = compare.runs(run_compare);
  compare.add_dataset(comparing.dataset);
  compare.add_argument("OTHER", comparing.second_dataset, "The second dataset")->required();
  CLI::Option* show = compare.add_text("--show", comparing.shown, "", "List the events in both, or in only one")
                          ->check(CLI::IsMember({"both", "first", "second"}));
  compare.add_cut(comparing.cut, false);
  compare.add_columns(comparing.columns, {"ids"})->needs(show);
}

}  // namespace skimdex::cli
