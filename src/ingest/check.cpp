#include "ingest/check.h"

#include "base/report.h"
#include "base/text.h"
#include "ingest/identify.h"
#include "net/address.h"
#include "sources/sources.h"
#include "tag_index/block_checksums.h"
#include "tag_index/segment.h"
#include "tasks/parallel.h"

namespace skimdex::ingest {
namespace {

/// Returns whether the stored checksums of `source` can be read. Each damaged object adds one fault.
bool check_checksums(const SourceRef& source, std::vector<SkippedFile>& faults) {
  try {
    std::ignore = tag_index::BlockChecksums(source);
    return true;
  } catch (const Error& error) {
    if (sources::is_fatal_to_run(error)) throw;
    const std::string object = source.checksums.dataset + "/" + tag_index::checksums_path(source.checksums.object);
    if (std::ranges::count(faults, object, &SkippedFile::address) == 0) faults.push_back({object, error.what()});
    return false;
  }
}

void notify_of_unverified(std::span<const tasks::IdentifyTask> tasks, const RunOptions& run) {
  std::uint64_t local = 0;
  std::uint64_t on_servers = 0;
  for (const tasks::IdentifyTask& task : tasks)
    (net::is_on_server(task.address) ? on_servers : local) += task.expected->content.empty();
  if (local > 0)
    notify(run, "warning: the dataset lacks checksums of {}; `skimdex index` records them", counted(local, "file"));
  if (on_servers > 0)
    notify(run, "of {} on servers, the blocks that were never read before are verified from now on",
           counted(on_servers, "file"));
}

void check_index(const tag_index::Snapshot& snapshot, std::vector<SkippedFile>& faults, const RunOptions& run) {
  const tag_index::Manifest& manifest = snapshot.manifest();
  std::vector<SkippedFile> all(manifest.segments.size() + manifest.file_pages.size());
  tasks::parallel_for_each(all.size(), run, [&](std::size_t i) {
    const bool is_page = i < manifest.file_pages.size();
    const std::size_t segment = i - manifest.file_pages.size();
    try {
      is_page ? static_cast<void>(snapshot.file(i * tag_index::kFilesPerPage))
              : tag_index::Segment(snapshot.store(), manifest.segments[segment].name).check();
    } catch (const Error& error) {
      const std::string name = is_page ? tag_index::file_page_path(manifest.file_pages[i])
                                       : tag_index::segment_path(manifest.segments[segment].name);
      all[i] = {snapshot.store().address() + "/" + name, error.what()};
    }
  });
  std::ranges::copy_if(all, std::back_inserter(faults), [](const SkippedFile& part) { return !part.address.empty(); });
}

}  // namespace

std::vector<SkippedFile> check_dataset(const tag_index::Snapshot& snapshot, bool is_deep, tasks::WorkerPool& workers) {
  const RunOptions& run = workers.run_options();
  std::vector<SkippedFile> faults;
  check_index(snapshot, faults, run);
  std::vector<tasks::IdentifyTask> tasks;
  for (std::uint64_t number = 0; number < snapshot.manifest().file_numbers; ++number) {
    try {
      snapshot.file(number).for_each_source(
          [&](const SourceRef& source) { tasks.push_back({source.address, source}); });
    } catch (const Error&) {
      number |= tag_index::kFilesPerPage - 1;  // Its page is among the faults.
    }
  }
  for (const SourceRef& source : snapshot.joined_sources()) tasks.push_back({source.address, source});
  for (tasks::IdentifyTask& task : tasks) {
    throw_if_cancelled(run);
    if (!check_checksums(*task.expected, faults)) continue;
    if (is_deep) {
      task.depth = tasks::IdentifyTask::Depth::kAllBlocks;
    } else if (!net::is_remote(task.address) && sources::state_of(*task.expected) == sources::SourceState::kTouched) {
      task.depth = tasks::IdentifyTask::Depth::kKnownBlocks;
    }
  }
  identify_each(workers, tasks, [&](std::size_t i, const tasks::IdentifyReply& file) {
    if (!file.failure.empty()) {
      faults.push_back({tasks[i].address, file.failure});
    } else if (file.source.stamp != tasks[i].expected->stamp) {
      faults.push_back({tasks[i].address, "its time has changed since it was indexed"});
    }
  });
  if (is_deep) notify_of_unverified(tasks, run);
  return faults;
}

}  // namespace skimdex::ingest
