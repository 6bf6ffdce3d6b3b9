// The commands on packs of small files, and on logs.
#include <fmt/chrono.h>

#include "base/fail.h"
#include "base/text.h"
#include "commands.h"
#include "logs/count_logs.h"

namespace skimdex::cli {
namespace {

Status status_with(const std::vector<PackFault>& faults, Console& console) {
  for (const PackFault& fault : faults) console.say(printable(fault.name + ": " + fault.cause));
  return faults.empty() ? Status::kDone : Status::kPartial;
}

Status tell_of(const PackReport& report, std::string_view deed, Console& console) {
  const Status status = status_with(report.faults, console);
  console.say(fmt::format("{} {} with {}", deed, counted(report.files, "file"), size_text(report.bytes)));
  return status;
}

}  // namespace

Status Commands::pack_add() {
  return tell_of(add_to_pack(request_.dataset, request_.items, request_.pack, run_), "packed", console_);
}

Status Commands::pack_list() {
  const PackListing listing = Pack::open(request_.dataset, run_).list(request_.items, run_);
  console_.clear_progress();
  RowPrinter printer(format_, write_output);
  printer.start({"name", "bytes", "changed"});
  for (const PackedFile& file : listing.files) {
    const std::string time = fmt::format("{:%FT%TZ}", std::chrono::sys_seconds(std::chrono::seconds(file.changed_s)));
    printer.add(std::array<Cell, 3>{file.name, static_cast<std::int64_t>(file.size_bytes), time});
  }
  printer.finish();
  return status_with(listing.faults, console_);
}

Status Commands::pack_cat() {
  const Pack pack = Pack::open(request_.dataset, run_);
  for (const std::string& name : request_.items) {
    try {
      pack.read(name, [](std::string_view piece) {
        Console::throw_if_interrupted();
        write_output(piece);
      });
    } catch (const Error& error) {
      fail(error.code(), "{}: {}", name, error.what());
    }
  }
  return Status::kDone;
}

Status Commands::pack_extract() {
  const Pack pack = Pack::open(request_.dataset, run_);
  return tell_of(pack.extract(request_.skim.output, request_.items, request_.skim.force, run_), "extracted", console_);
}

Status Commands::pack_remove() {
  return tell_of(remove_from_pack(request_.dataset, request_.items, run_), "removed", console_);
}

Status Commands::pack_compact() {
  console_.say("freed " + size_text(compact_pack(request_.dataset, run_)));
  return Status::kDone;
}

Status Commands::pack_check() {
  const Status status = tell_of(Pack::open(request_.dataset, run_).check(run_), "verified", console_);
  return status == Status::kDone ? status : Status::kFailed;
}

Status Commands::pack_rebuild() { return tell_of(rebuild_pack(request_.dataset, run_), "found", console_); }

Status Commands::count_in_logs() {
  const LogReport report = count_logs(request_.items, request_.keywords, !by_.empty(), run_);
  console_.clear_progress();
  const std::vector<std::string> columns{"file", "keyword", "lines", "occurrences"};
  const int first = by_.empty() ? 1 : 0;
  RowPrinter printer(format_, write_output);
  printer.start({columns.begin() + first, columns.end()});
  for (const LogCounts& group : report.groups) {
    for (std::size_t i = 0; i < group.counts.size(); ++i) {
      const std::array<Cell, 4> row{group.file, request_.keywords[i], static_cast<std::int64_t>(group.counts[i].lines),
                                    static_cast<std::int64_t>(group.counts[i].occurrences)};
      printer.add(std::span(row).subspan(first));
    }
  }
  printer.finish();
  return status_with(report.faults, console_);
}

}  // namespace skimdex::cli
