// The commands that check and tend datasets.
#include "base/fail.h"
#include "base/text.h"
#include "command.h"
#include "skimdex/trust.h"
#include "skimdex/upkeep.h"

namespace skimdex::cli {
namespace {

struct FilesRequest {
  std::string dataset;
  std::vector<std::string> paths;
};

struct CompactRequest {
  std::string dataset;
  bool prunes = false;
  std::uint64_t versions_kept = 10;
};

struct CheckRequest {
  DatasetArgument dataset;
  bool checks_deeply = false;
};

struct TrustRequest {
  std::vector<std::string> paths;
  bool revokes = false;
};

Status run_remove(const FilesRequest& request, Session& session) {
  session.console.say("removed " + counted(remove_files(request.dataset, request.paths), "file"));
  return Status::kDone;
}

Status run_relocate(const FilesRequest& request, Session& session) {
  const RelocateReport moved = relocate(request.dataset, request.paths[0], request.paths[1], session.run);
  session.report_skipped(moved.skipped);
  session.console.say("relocated " + counted(moved.files_moved, "file"));
  return moved.skipped.empty() ? Status::kDone : moved.files_moved == 0 ? Status::kFailed : Status::kPartial;
}

Status run_compact(const CompactRequest& request, Session& session) {
  const CompactReport merged = compact(request.dataset, session.run);
  session.console.say(fmt::format("{}@{} has {}; there were {}", request.dataset, merged.version,
                                  counted(merged.segments_after, "segment"), merged.segments_before));
  if (!request.prunes) return Status::kDone;
  const PruneReport pruned = prune(request.dataset, request.versions_kept, session.run);
  session.console.say(fmt::format("expired {}, and freed {}", counted(pruned.versions_expired, "version"),
                                  size_text(pruned.bytes_freed)));
  if (pruned.versions_in_use > 0) {
    session.console.say(
        fmt::format("kept {} that other processes have open", counted(pruned.versions_in_use, "version")));
  }
  if (pruned.bytes_waiting > 0) {
    session.console.say(
        fmt::format("a later prune frees {} more, once that is a day old", size_text(pruned.bytes_waiting)));
  }
  return Status::kDone;
}

Status run_check(const CheckRequest& request, Session& session) {
  const Dataset dataset = request.dataset.open(session);
  const std::vector<SkippedFile> faults =
      dataset.check(session.run, request.checks_deeply ? CheckDepth::kAllBytes : CheckDepth::kQuick);
  if (!faults.empty() || session.format != output::Format::kTable) {
    output::RowPrinter printer(session.format, write_output_if_read);
    printer.start({"file", "fault"});
    for (const SkippedFile& file : faults) printer.add(std::array<Cell, 2>{file.address, file.cause});
    printer.finish();
  }
  session.console.say(fmt::format("found {} in the index and its sources", counted(faults.size(), "fault")));
  return faults.empty() ? status_of(dataset) : Status::kFailed;
}

Status run_trust(const TrustRequest& request, Session& session) {
  for (const std::string& path : request.paths) {
    if (!request.revokes) {
      const TrustedLibrary library = trust_library(path);
      session.console.say(fmt::format("datasets may run {}, with the SHA-256 {}", library.path, library.sha256));
    } else if (distrust_library(path) == 0) {
      fail(ErrorCode::kBadRequest, "{} is not trusted; `skimdex trust` lists those that are", path);
    }
  }
  if (!request.paths.empty()) return Status::kDone;
  output::RowPrinter printer(session.format, write_output);
  printer.start({"library", "sha256"});
  for (const TrustedLibrary& library : trusted_libraries())
    printer.add(std::array<Cell, 2>{library.path, library.sha256});
  printer.finish();
  return Status::kDone;
}

void add_dataset_to_change(const Command& command, std::string& dataset) {
  command.add_argument("DATASET", dataset, "The dataset's folder or s3:// address")->required();
  command.add_work_options();
}

}  // namespace

void declare_upkeep(const Command& program) {
  const Command check = program.add_command("check", "Verify the index, and that its sources are unchanged");
  CheckRequest& checking = check.runs(run_check);
  check.add_dataset(checking.dataset);
  check.add_flag("--deep", checking.checks_deeply, "Also read every byte of the sources, and verify it");
  check.add_format();

  const Command trust = program.add_command("trust", "Let datasets run a plug-in, or list those that may");
  TrustRequest& trusting = trust.runs(run_trust);
  CLI::Option* libraries = trust.add_argument("LIBRARY", trusting.paths, "As `skimdex info` shows it");
  trust.add_flag("--revoke", trusting.revokes, "Let it run no more")->needs(libraries);

  const Command remove = program.add_command("remove", "Take files out of a dataset");
  FilesRequest& removing = remove.runs(run_remove);
  add_dataset_to_change(remove, removing.dataset);
  remove.add_argument("FILE", removing.paths, "Paths or quoted globs")->required();

  const Command relocate = program.add_command("relocate", "Note that files have moved, without indexing them again");
  FilesRequest& moving = relocate.runs(run_relocate);
  add_dataset_to_change(relocate, moving.dataset);
  relocate.add_argument("PLACES", moving.paths, "The old folder or file, and the new one")->expected(2)->required();

  const Command compact = program.add_command("compact", "Merge small segments, and free space");
  CompactRequest& compacting = compact.runs(run_compact);
  add_dataset_to_change(compact, compacting.dataset);
  CLI::Option* prune =
      compact.add_flag("--prune", compacting.prunes, "Expire old versions, and delete what only they need");
  compact.add_number("--keep", compacting.versions_kept, "The latest versions that stay")
      ->capture_default_str()
      ->check(require_positive)
      ->needs(prune);
}

}  // namespace skimdex::cli
