// The commands on packs of small files.
#include "base/fail.h"
#include "base/text.h"
#include "commands.h"

namespace skimdex::cli {

Status Commands::status_with(const std::vector<PackFault>& faults) {
  for (const PackFault& fault : faults) console_.say(printable(fault.name + ": " + fault.cause));
  return faults.empty() ? Status::kDone : Status::kPartial;
}

Status Commands::tell_of(const PackReport& report, std::string_view deed) {
  const Status status = status_with(report.faults);
  console_.say(fmt::format("{} {} with {}", deed, counted(report.files, "file"), size_text(report.bytes)));
  return status;
}

Status Commands::pack_add() {
  return tell_of(add_to_pack(request_.dataset, request_.items, request_.pack, run_), "packed");
}

Status Commands::pack_list() {
  const PackListing listing = Pack::open(request_.dataset, run_).list(request_.items, run_);
  console_.clear_progress();
  RowPrinter printer(format_, write_output);
  print_packed_files(listing.files, printer);
  return status_with(listing.faults);
}

Status Commands::pack_cat() {
  if (!request_.records_form.empty()) return pack_cat_as();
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
  return tell_of(pack.extract(request_.skim.output, request_.items, request_.skim.force, run_), "extracted");
}

Status Commands::pack_remove() { return tell_of(remove_from_pack(request_.dataset, request_.items, run_), "removed"); }

Status Commands::pack_compact() {
  console_.say("freed " + size_text(compact_pack(request_.dataset, run_)));
  return Status::kDone;
}

Status Commands::pack_check() {
  const Status status = tell_of(Pack::open(request_.dataset, run_).check(run_), "verified");
  return status == Status::kDone ? status : Status::kFailed;
}

Status Commands::pack_rebuild() { return tell_of(rebuild_pack(request_.dataset, run_), "found"); }

}  // namespace skimdex::cli
