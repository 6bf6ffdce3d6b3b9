// The commands that make and tend datasets.
#include <fmt/format.h>

#include <utility>

#include "base/fail.h"
#include "base/text.h"
#include "commands.h"
#include "skimdex/trust.h"
#include "skimdex/upkeep.h"

namespace skimdex::cli {

void Commands::report(const std::vector<SkippedFile>& skipped) {
  for (const SkippedFile& file : skipped) console_.say(fmt::format("skipped {}: {}", file.address, file.cause));
}

Status Commands::index() {
  if (request_.is_dry_run) return preview_index();
  const IndexOptions options = index_options(request_);
  const auto conclude_round = [&](const IndexReport& round, bool is_brief) {
    report(round.skipped);
    // Another command may have pruned this round's version already.
    const Dataset latest = Dataset::open(request_.dataset, {}, {.on_notice = nullptr});
    const std::string address = fmt::format("{}@{}", request_.dataset, latest.version());
    const DatasetInfo info = latest.info();
    const std::string holdings =
        is_brief ? fmt::format(" {} in {}", counted(info.tree.events, "event"), counted(info.files, "file"))
                 : "\n" + summary_of(info);
    // A small tree holds its events itself, and has no baskets to count.
    const std::string bytes = round.bytes_read > 0 ? fmt::format(" ({} of events)", size_text(round.bytes_read)) : "";
    console_.say(fmt::format("read {}{}; {} has{}", counted(round.files_read, "file"), bytes, address, holdings));
    return round.skipped.empty() ? Status::kDone : info.files == 0 ? Status::kFailed : Status::kPartial;
  };
  if (!request_.watches) return conclude_round(skimdex::index(request_.dataset, request_.items, options, run_), false);
  const auto interval =
      std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(request_.interval_s));
  bool has_reported = false;
  const auto on_indexed = [&](const IndexReport& round) { conclude_round(round, std::exchange(has_reported, true)); };
  console_.say(fmt::format("looking every {} s, until interrupted", request_.interval_s));
  watch(request_.dataset, request_.items, options, {interval, on_indexed}, run_);
}

Status Commands::remove() {
  console_.say("removed " + counted(remove_files(request_.dataset, request_.items), "file"));
  return Status::kDone;
}

Status Commands::relocate() {
  const RelocateReport moved = skimdex::relocate(request_.dataset, request_.items[0], request_.items[1], run_);
  report(moved.skipped);
  console_.say("relocated " + counted(moved.files_moved, "file"));
  return moved.skipped.empty() ? Status::kDone : moved.files_moved == 0 ? Status::kFailed : Status::kPartial;
}

Status Commands::compact() {
  const CompactReport merged = skimdex::compact(request_.dataset, run_);
  console_.say(fmt::format("{}@{} has {}; there were {}", request_.dataset, merged.version,
                           counted(merged.segments_after, "segment"), merged.segments_before));
  if (!request_.prunes) return Status::kDone;
  const PruneReport pruned = prune(request_.dataset, request_.versions_kept, run_);
  console_.say(fmt::format("expired {}, and freed {}", counted(pruned.versions_expired, "version"),
                           size_text(pruned.bytes_freed)));
  if (pruned.versions_in_use > 0) {
    console_.say(fmt::format("kept {} that other processes have open", counted(pruned.versions_in_use, "version")));
  }
  if (pruned.bytes_waiting > 0) {
    console_.say(fmt::format("a later prune frees {} more, once that is a day old", size_text(pruned.bytes_waiting)));
  }
  return Status::kDone;
}

Status Commands::check() {
  const Dataset dataset = open();
  const std::vector<SkippedFile> faults =
      dataset.check(run_, request_.checks_deeply ? CheckDepth::kAllBytes : CheckDepth::kQuick);
  if (!faults.empty() || format_ != Format::kTable) {
    RowPrinter printer(format_, write_output_if_read);
    printer.start({"file", "fault"});
    for (const SkippedFile& file : faults) printer.add(std::array<Cell, 2>{file.address, file.cause});
    printer.finish();
  }
  console_.say(fmt::format("found {} in the index and its sources", counted(faults.size(), "fault")));
  return faults.empty() ? status_of(dataset) : Status::kFailed;
}

Status Commands::trust() {
  for (const std::string& path : request_.items) {
    if (!request_.revokes) {
      const TrustedLibrary library = trust_library(path);
      console_.say(fmt::format("datasets may run {}, with the SHA-256 {}", library.path, library.sha256));
    } else if (distrust_library(path) == 0) {
      fail(ErrorCode::kBadRequest, "{} is not trusted; `skimdex trust` lists those that are", path);
    }
  }
  if (!request_.items.empty()) return Status::kDone;
  RowPrinter printer(format_, write_output);
  printer.start({"library", "sha256"});
  for (const TrustedLibrary& library : trusted_libraries())
    printer.add(std::array<Cell, 2>{library.path, library.sha256});
  printer.finish();
  return Status::kDone;
}

Status Commands::sample() {
  for (const std::string& path : skimdex::sample(request_.dataset, request_.sample, run_)) write_output(path + "\n");
  return Status::kDone;
}

}  // namespace skimdex::cli
