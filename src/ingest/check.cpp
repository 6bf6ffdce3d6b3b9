#include "ingest/check.h"

#include "base/report.h"
#include "base/text.h"
#include "ingest/identify.h"
#include "net/address.h"
#include "sources/sources.h"
#include "tag_index/block_checksums.h"
#include "tag_index/segment.h"
#include "tasks/parallel.h"

namespace skimdex {
namespace {

/// Returns whether the stored checksums of `source` can be read. Each damaged object adds one fault.
bool check_checksums(const SourceRef& source, std::vector<SkippedFile>& faults) {
  try {
    std::ignore = BlockChecksums(source);
    return true;
  } catch (const Error& error) {
    if (is_fatal_to_run(error)) throw;
    const std::string object = source.checksums.dataset + "/" + checksums_path(source.checksums.object);
    if (std::ranges::count(faults, object, &SkippedFile::address) == 0) faults.push_back({object, error.what()});
    return false;
  }
}

void notify_of_unverified(std::span<const IdentifyTask> tasks, const RunOptions& run) {
  std::uint64_t local = 0;
  std::uint64_t on_servers = 0;
  for (const IdentifyTask& task : tasks)
    (is_on_server(task.address) ? on_servers : local) += task.expected->content.empty();
  if (local > 0)
    notify(run, "warning: the dataset lacks checksums of {}; `skimdex index` records them", counted(local, "file"));
  if (on_servers > 0)
    notify(run, "of {} on servers, the blocks that were never read before are verified from now on",
           counted(on_servers, "file"));
}

void check_index(const Snapshot& snapshot, std::vector<SkippedFile>& faults, const RunOptions& run) {
  const Manifest& manifest = snapshot.manifest();
  std::vector<SkippedFile> all(manifest.segments.size() + manifest.file_pages.size());
  parallel_for_each(all.size(), run, [&](std::size_t i) {
    const bool is_page = i < manifest.file_pages.size();
    const std::size_t segment = i - manifest.file_pages.size();
    try {
      is_page ? static_cast<void>(snapshot.file(i * kFilesPerPage))
              : Segment(snapshot.store(), manifest.segments[segment].name).check();
    } catch (const Error& error) {
      const std::string name =
          is_page ? file_page_path(manifest.file_pages[i]) : segment_path(manifest.segments[segment].name);
      all[i] = {snapshot.store().address() + "/" + name, error.what()};
    }
  });
  std::ranges::copy_if(all, std::back_inserter(faults), [](const SkippedFile& part) { return !part.address.empty(); });
}

}  // namespace

std::vector<SkippedFile> check_dataset(const Snapshot& snapshot, bool is_deep, WorkerPool& workers) {
  const RunOptions& run = workers.run_options();
  std::vector<SkippedFile> faults;
  check_index(snapshot, faults, run);
  std::vector<IdentifyTask> tasks;
  for (std::uint64_t number = 0; number < snapshot.manifest().file_numbers; ++number) {
    try {
      snapshot.file(number).for_each_source(
          [&](const SourceRef& source) { tasks.push_back({source.address, source}); });
    } catch (const Error&) {
      number |= kFilesPerPage - 1;  // Its page is among the faults.
    }
  }
  for (IdentifyTask& task : tasks) {
    throw_if_cancelled(run);
    if (!check_checksums(*task.expected, faults)) continue;
    if (is_deep) {
      task.depth = IdentifyTask::Depth::kAllBlocks;
    } else if (!is_remote(task.address) && state_of(*task.expected) == SourceState::kTouched) {
      task.depth = IdentifyTask::Depth::kKnownBlocks;
    }
  }
  identify_each(workers, tasks, [&](std::size_t i, const IdentifyReply& file) {
    if (!file.failure.empty()) {
      faults.push_back({tasks[i].address, file.failure});
    } else if (file.source.stamp != tasks[i].expected->stamp) {
      faults.push_back({tasks[i].address, "its time has changed since it was indexed"});
    }
  });
  if (is_deep) notify_of_unverified(tasks, run);
  return faults;
}

}  // namespace skimdex
