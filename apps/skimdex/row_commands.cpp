// The commands that count and list events.
#include "base/fail.h"
#include "base/text.h"
#include "commands.h"
#include "text_output.h"

namespace skimdex::cli {
namespace {

/// `rows` has the columns file and entry, and then the id's.
std::string id_lines(const Rows& rows) {
  std::string text;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t column = 2; column < rows.columns().size(); ++column) {
      const Cell cell = rows.at(row, column);
      if (const auto* number = std::get_if<std::int64_t>(&cell)) {
        text += fmt::format_int(*number).c_str();
      } else if (const auto* large = std::get_if<std::uint64_t>(&cell)) {
        text += fmt::format_int(*large).c_str();
      } else {
        fail(ErrorCode::kUnsupported, "entry {} of {} has no whole number in {}",
             std::get<std::int64_t>(rows.at(row, 1)), std::get<std::string_view>(rows.at(row, 0)),
             rows.columns()[column]);
      }
      text += column + 1 < rows.columns().size() ? ':' : '\n';
    }
  }
  return text;
}

/// Of what `select` writes with `--format NAME`, where rows would come as `rows`.
FileFormat text_format(const std::string& name, Format rows) {
  if (name == "lumis") return FileFormat::kJson;
  return rows == Format::kCsv         ? FileFormat::kCsv
         : rows == Format::kJsonLines ? FileFormat::kJsonLines
                                      : FileFormat::kText;
}

}  // namespace

void Commands::print_rows(const Dataset& dataset, const RowPrinter::Sink& sink,
                          const std::function<void(const std::vector<std::string>&, const RowVisitor&)>& verb) {
  if (request_.format != "ids") {
    RowPrinter printer(format_, sink);
    verb(split_lists(request_.columns), printing_with(printer));
    return printer.finish();
  }
  if (!request_.columns.empty()) fail(ErrorCode::kBadRequest, "--format ids takes no --columns");
  if (dataset.info().ids.empty()) {
    fail(ErrorCode::kBadRequest, "no columns are known to hold ids; name them with `skimdex index DATASET --id`");
  }
  verb({}, [&](const Rows& rows) {
    console_.clear_progress();
    sink(id_lines(rows));
  });
}

Status Commands::count() {
  const Cut cut = this->cut();
  const Dataset dataset = open();
  if (by_.empty() && request_.format.empty()) {
    write_output(fmt::format("{}\n", dataset.count(cut, run_)));
    return status_of(dataset);
  }
  RowPrinter printer(format_, write_output);
  std::vector<std::string> names = by_;
  names.emplace_back("count");
  printer.start(names);
  for_each_group(dataset, cut, [&](const Cut& own, std::vector<Cell> row) {
    row.emplace_back(dataset.count(own, run_));
    printer.add(row);
  });
  printer.finish();
  return status_of(dataset);
}

Status Commands::select() {
  const std::string& path = request_.skim.output;
  const bool is_entry_list = request_.format == "entrylist";
  const bool is_for_root = is_entry_list || request_.format == "boss-tag";
  if ((is_for_root || request_.format == "lumis") && !request_.columns.empty()) {
    fail(ErrorCode::kBadRequest, "--format {} takes no --columns", request_.format);
  }
  if (is_for_root && path.empty()) {
    fail(ErrorCode::kBadRequest, "{} with -o",
         is_entry_list ? "an entry list is a ROOT file; name it" : "tag files go into a folder; name it");
  }
  const Cut cut = this->cut();
  TextOutput output(is_for_root ? "" : path, text_format(request_.format, format_), request_.skim.force);
  const Dataset dataset = open();
  std::string written;
  if (is_entry_list) {
    written = "the TEntryList `entries` of " +
              counted(dataset.save_entry_list(cut, path, request_.skim.force, run_), "event");
  } else if (is_for_root) {
    written = counted(dataset.save_boss_tags(cut, path, request_.skim.force, run_).size(), "tag file");
  } else if (request_.format == "lumis") {
    const LumiMask blocks = dataset.lumi_blocks(cut, run_);
    output.write(to_json(blocks));
    written = counted(blocks.size(), "range") + " of lumi blocks";
  } else {
    const auto list = [&](const std::vector<std::string>& columns, const RowVisitor& visitor) {
      written = counted(dataset.select(cut, columns, visitor, run_), "event");
    };
    print_rows(dataset, [&](std::string_view text) { output.write(text); }, list);
  }
  output.publish();
  if (!path.empty()) console_.say(fmt::format("wrote {} to {}", written, path));
  return status_of(dataset);
}

Status Commands::duplicates() {
  const Cut cut = this->cut();
  const Dataset dataset = open();
  std::uint64_t ids = 0;
  print_rows(dataset, write_output, [&](const std::vector<std::string>& columns, const RowVisitor& visitor) {
    ids = dataset.duplicates(cut, columns, visitor, run_);
  });
  console_.say(fmt::format("found {} with more than one place", counted(ids, "id")));
  return status_of(dataset);
}

Status Commands::compare() {
  if (request_.shown.empty() && request_.format == "ids") fail(ErrorCode::kBadRequest, "--format ids needs --show");
  const Cut cut = this->cut();
  const Dataset first = open();
  const Dataset second = Dataset::open(request_.second_dataset, {request_.tree, request_.profile}, run_);
  Comparison ids;
  if (request_.shown.empty()) {
    ids = first.compare(second, cut, run_);
    RowPrinter printer(format_, write_output);
    printer.start({"both", "only_first", "only_second"});
    printer.add(std::array<Cell, 3>{ids.in_both, ids.only_in_first, ids.only_in_second});
    printer.finish();
  } else {
    const Presence shown = request_.shown == "both"    ? Presence::kInBoth
                           : request_.shown == "first" ? Presence::kOnlyInFirst
                                                       : Presence::kOnlyInSecond;
    const auto list = [&](const std::vector<std::string>& columns, const RowVisitor& visitor) {
      ids = first.compare(second, cut, shown, columns, visitor, run_);
    };
    print_rows(shown == Presence::kOnlyInSecond ? second : first, write_output, list);
    console_.say(fmt::format("{} in both, {} only in the first, {} only in the second", counted(ids.in_both, "id"),
                             ids.only_in_first, ids.only_in_second));
  }
  return std::max(status_of(first), status_of(second));
}

}  // namespace skimdex::cli
