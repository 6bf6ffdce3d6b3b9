#include "ingest/check.h"

#include "base/report.h"
#include "base/text.h"
#include "net/address.h"
#include "sources/sources.h"
#include "tag_index/block_checksums.h"
#include "tag_index/segment.h"
#include "tasks/parallel.h"
#include "tasks/task_queue.h"

namespace skimdex::ingest {
namespace {

/// Returns whether the stored checksums of `source` can be read. Each damaged object adds one fault.
bool check_checksums(const SourceRef& source, tag_index::StoredChecksums& stored, std::vector<SkippedFile>& faults) {
  try {
    stored.of(source);
    return true;
  } catch (const Error& error) {
    if (sources::is_fatal_to_run(error)) throw;
    const std::string object = source.checksums.dataset + "/" + tag_index::checksums_path(source.checksums.object);
    if (std::ranges::count(faults, object, &SkippedFile::address) == 0) faults.push_back({object, error.what()});
    return false;
  }
}

/// Runs `work`, and adds a fault if it finds a page damaged. What lies behind that page then stays unchecked.
void check_pages(const tag_index::Snapshot& snapshot, std::vector<SkippedFile>& faults,
                 const std::function<void()>& work) {
  try {
    work();
  } catch (const tag_index::PageError& error) {
    if (std::ranges::count(faults, *error.address, &SkippedFile::address) == 0)
      faults.push_back({*error.address, error.what()});
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kDamaged) throw;
    faults.push_back({snapshot.store().address(), error.what()});
  }
}

void check_index(const tag_index::Snapshot& snapshot, std::vector<SkippedFile>& faults, const RunOptions& run) {
  check_pages(snapshot, faults, [&] {
    snapshot.lookup_tree().walk({}, tag_index::kNoKey, [&](const auto&...) { throw_if_cancelled(run); });
  });
  std::set<std::string> names;
  check_pages(snapshot, faults, [&] {
    snapshot.for_each_extent([&](const tag_index::Extent& extent) {
      const tag_index::SegmentInfo& segment = extent.segment;
      if (names.insert(segment.name).second && segment.filter_page.object != 0)
        std::ignore = snapshot.pages().read(segment.filter_page, tag_index::PageReader::Access::kInOrder);
    });
  });
  const std::vector<std::string_view> segments(names.begin(), names.end());
  std::vector<std::string> causes(segments.size());
  tasks::parallel_for_each(segments.size(), run, [&](std::size_t i) {
    try {
      tag_index::Segment(snapshot.store(), std::string(segments[i])).check();
    } catch (const Error& error) {
      causes[i] = error.what();
    }
  });
  for (std::size_t i = 0; i < segments.size(); ++i) {
    if (!causes[i].empty())
      faults.push_back(
          {snapshot.store().address() + "/" + tag_index::segment_path(std::string(segments[i])), causes[i]});
  }
}

/// Has workers open the sources that it is given, and adds the faults that they find.
class SourceChecker {
 public:
  SourceChecker(bool is_deep, std::uint64_t files, tasks::WorkerPool& workers, std::vector<SkippedFile>& faults)
      : is_deep_(is_deep), files_(files), run_(workers.run_options()), faults_(faults), queue_(workers) {}

  void add(const SourceRef& source) {
    throw_if_cancelled(run_);
    tasks::IdentifyTask task{source.address, source};
    if (check_checksums(source, checksums_, faults_)) task.depth = depth_for(source);
    (net::is_on_server(source.address) ? unverified_on_servers_ : unverified_local_) += source.content.empty() ? 1 : 0;
    const auto on_reply = [this, address = source.address, stamp = source.stamp](tasks::Reply&& reply) {
      const auto& file = std::get<tasks::IdentifyReply>(reply);
      if (!file.failure.empty() || file.source.stamp != stamp)
        faults_.push_back({address, file.failure.empty() ? "its time has changed since it was indexed" : file.failure});
      report_progress(run_, "opening", std::min(++done_, files_), files_);
    };
    queue_.submit(task, source.address, on_reply,
                  [this, address = source.address](std::uint64_t, const std::string& cause) {
                    faults_.push_back({address, cause});
                  });
  }

  void finish() {
    queue_.finish();
    if (is_deep_ && unverified_local_ > 0) {
      notify(run_, "warning: the dataset lacks checksums of {}; `skimdex index` records them",
             counted(unverified_local_, "file"));
    }
    if (is_deep_ && unverified_on_servers_ > 0) {
      notify(run_, "of {} on servers, the blocks that were never read before are verified from now on",
             counted(unverified_on_servers_, "file"));
    }
  }

 private:
  [[nodiscard]] tasks::IdentifyTask::Depth depth_for(const SourceRef& source) const {
    using enum tasks::IdentifyTask::Depth;
    if (is_deep_) return kAllBlocks;
    return !net::is_remote(source.address) && sources::state_of(source) == sources::SourceState::kTouched ? kKnownBlocks
                                                                                                          : kEnds;
  }

  bool is_deep_;
  std::uint64_t files_;
  const RunOptions& run_;
  std::vector<SkippedFile>& faults_;
  tag_index::StoredChecksums checksums_;
  std::uint64_t done_ = 0;
  std::uint64_t unverified_local_ = 0;
  std::uint64_t unverified_on_servers_ = 0;
  tasks::TaskQueue queue_;
};

}  // namespace

std::vector<SkippedFile> check_dataset(const tag_index::Snapshot& snapshot, bool is_deep, tasks::WorkerPool& workers) {
  std::vector<SkippedFile> faults;
  check_index(snapshot, faults, workers.run_options());
  const std::vector<SourceRef> joined = snapshot.joined_sources();
  SourceChecker checker(is_deep, snapshot.manifest().files + joined.size(), workers, faults);
  check_pages(snapshot, faults, [&] {
    snapshot.for_each_file([&](std::uint64_t, const tag_index::FileRecord& file, EntryRange) {
      file.for_each_source([&](const SourceRef& source) { checker.add(source); });
    });
  });
  for (const SourceRef& source : joined) checker.add(source);
  checker.finish();
  return faults;
}

}  // namespace skimdex::ingest
