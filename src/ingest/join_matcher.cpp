#include "ingest/join_matcher.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <bit>
#include <mutex>

#include "base/report.h"
#include "base/text.h"
#include "tasks/parallel.h"

namespace skimdex::ingest {
namespace {

/// A partition of this size is matched within the CPU's cache. More partitions would make each slice too small.
constexpr std::uint64_t kEntriesInPartition = 1 << 16;
constexpr std::uint64_t kUsualMaxPartitions = 1024;
/// Past this, a partition would take over 200 MB, so there are more of them.
constexpr std::uint64_t kMaxEntriesInPartition = 1 << 22;
constexpr std::uint64_t kMaxPartitions = 1 << 16;
constexpr std::size_t kTasksForEachWorker = 8;

std::uint64_t entries_of(const tag_index::Join& join) {
  std::uint64_t entries = 0;
  for (const tag_index::JoinedFile& file : join.files) entries += file.entries;
  return entries;
}

std::string place_of_entry(const tag_index::Join& join, std::uint64_t entry) {
  auto file = join.files.begin();
  for (; entry >= file->entries; ++file) entry -= file->entries;
  return fmt::format("entry {} of {}", entry, file->source.address);
}

[[noreturn]] void refuse_repeat(const tag_index::Join& join, const tag_index::IdPartition::Repeat& repeat,
                                std::size_t fields) {
  std::vector<std::string> id;
  for (std::size_t i = 0; i < fields; ++i) {
    const bool is_negative = (repeat.id.back() >> i & 1) != 0;
    id.push_back(is_negative ? std::to_string(static_cast<std::int64_t>(repeat.id[i])) : std::to_string(repeat.id[i]));
  }
  fail(ErrorCode::kBadRequest, "the join {} holds the id {} twice, in {} and in {}", join.rule.name, fmt::join(id, ":"),
       place_of_entry(join, repeat.first), place_of_entry(join, repeat.second));
}

}  // namespace

JoinMatcher::JoinMatcher(const std::string& dataset, const tag_index::Settings& settings,
                         std::span<const std::string> addresses, tasks::WorkerPool& workers)
    : dataset_(dataset), settings_(settings), workers_(workers), folder_(std::filesystem::temp_directory_path()) {
  if (settings.ids.empty())
    fail(ErrorCode::kBadRequest, "a join matches events by their ids, and none are known; name them with --id");
  ids_folder_.emplace(std::filesystem::temp_directory_path());
  for (const tag_index::Join& join : settings.joins) {
    const std::uint64_t needed = entries_of(join) / kMaxEntriesInPartition + 1;
    if (needed > kMaxPartitions)
      fail(ErrorCode::kUnsupported, "the join {} has more than {} entries", join.rule.name,
           kMaxPartitions * kMaxEntriesInPartition);
    const std::uint64_t usual = std::min(entries_of(join) / kEntriesInPartition + 1, kUsualMaxPartitions);
    partitions_ = std::max<std::uint64_t>(partitions_, std::bit_ceil(std::max(needed, usual)));
  }
  std::vector<SourceRef> sources;
  for (const std::string& address : addresses) sources.push_back({address});
  scan_events(sources, sources.size() / (kTasksForEachWorker * workers.capacity()) + 1);
  for (const tag_index::Join& join : settings.joins)
    match(join, paths_.emplace_back(folder_.path() / std::to_string(paths_.size())));
  ids_folder_.reset();
}

tasks::IdScanTask JoinMatcher::scan_task(const std::string& tree, std::span<const SourceRef> sources) {
  return {ids_folder_->path(),
          std::to_string(tasks_made_++),
          tree,
          {sources.begin(), sources.end()},
          settings_.definitions,
          settings_.ids,
          "",
          partitions_};
}

void JoinMatcher::scan_events(std::span<const SourceRef> sources, std::size_t files_in_task) {
  tasks::TaskQueue queue(workers_);
  for (std::size_t first = 0; first < sources.size(); first += files_in_task) {
    const std::span some = sources.subspan(first, std::min(files_in_task, sources.size() - first));
    const auto on_reply = [this, some](tasks::Reply&& reply) {
      auto& scanned = std::get<tasks::IdScanReply>(reply);
      for (std::size_t i = 0; i < some.size(); ++i) {
        EntryRange& rows = (files_[some[i].address] = std::move(scanned.files.at(i))).rows;
        rows = {rows_ + rows.begin, rows_ + rows.end};
      }
      for (tag_index::IdBatch& batch : scanned.batches) rows_ += events_.emplace_back(std::move(batch)).rows;
    };
    const auto on_loss = [this, some](std::uint64_t /*item*/, const std::string& cause) {
      some.size() > 1 ? scan_events(some, 1) : void(files_[some[0].address].failure = cause);
    };
    queue.submit(scan_task(settings_.tree, some), some[0].address, on_reply, on_loss);
  }
  queue.finish();
}

std::vector<tag_index::IdBatch> JoinMatcher::scan_joined(const tag_index::Join& join) {
  const std::vector<SourceRef> sources = join.sources_in(dataset_);
  const std::size_t step = sources.size() / (kTasksForEachWorker * workers_.capacity()) + 1;
  std::vector<tag_index::IdBatch> batches;
  tasks::TaskQueue queue(workers_);
  for (std::size_t first = 0; first < sources.size(); first += step) {
    tasks::IdScanTask task =
        scan_task(join.rule.tree, std::span(sources).subspan(first, std::min(step, sources.size() - first)));
    if (join.has_blank_entries) task.flag = tag_index::Join::kFoundColumn;
    queue.submit(task, "the join " + join.rule.name, [&, first](tasks::Reply&& reply) {
      std::ranges::move(std::get<tasks::IdScanReply>(reply).batches, std::back_inserter(batches));
      report_progress(workers_.run_options(), "matching", first, sources.size());
    });
  }
  queue.finish();
  return batches;
}

void JoinMatcher::match(const tag_index::Join& join, const std::string& path) {
  const RunOptions& run = workers_.run_options();
  const std::vector<tag_index::IdBatch> joined = scan_joined(join);
  ScratchFile pairs(ids_folder_->path() / "pairs");
  // For each batch of events, the offset, size and checksum of its pairs from each partition.
  std::vector<Buffer<std::array<std::uint64_t, 3>>> slices(events_.size());
  std::uint64_t found = 0;
  std::uint64_t further = 0;
  std::mutex mutex;
  tasks::parallel_for_each(partitions_, run, [&](std::size_t number) {
    tag_index::IdPartition partition(joined, number);
    if (partition.repeat()) refuse_repeat(join, *partition.repeat(), settings_.ids.size());
    Buffer<std::uint64_t> all;
    std::vector<std::array<std::uint64_t, 3>> own;
    for (const tag_index::IdBatch& batch : events_) {
      const Buffer<std::uint64_t> some = partition.match(batch);
      own.push_back({bytes_of(all).size(), bytes_of(some).size(), checksum(bytes_of(some))});
      all.append(some);
    }
    const std::scoped_lock lock(mutex);
    const std::uint64_t offset = pairs.add(bytes_of(all)).offset;
    for (std::size_t i = 0; i < own.size(); ++i) {
      if (own[i][1] > 0) slices[i].push_back({offset + own[i][0], own[i][1], own[i][2]});
    }
    found += all.size();
    further += partition.further_matches();
  });

  std::vector<std::uint64_t> first_rows{0};
  for (const tag_index::IdBatch& batch : events_) first_rows.push_back(first_rows.back() + batch.rows);
  open_file(path, O_WRONLY | O_CREAT);
  tasks::parallel_for_each(events_.size(), run, [&](std::size_t i) {
    Buffer<std::uint64_t> matches(events_[i].rows, 0);
    for (const auto [offset, size, sum] : slices[i]) {
      const std::string bytes = Slice{pairs.path(), offset, size, sum}.read();
      for (const std::uint64_t pair : values_in<std::uint64_t>(bytes))
        matches[pair % tag_index::IdBatch::kMaxRows] = (pair >> tag_index::IdBatch::kRowBits) + 1;
    }
    const Descriptor file = open_file(path, O_WRONLY);
    if (::lseek(file.number(), static_cast<off_t>(first_rows[i] * sizeof matches[0]), SEEK_SET) < 0)
      fail_errno("write", path);
    write_all(file, bytes_of(matches), path);
  });
  notify(run, "the join {} has {} of {}{}", join.rule.name, found, counted(rows_, "event"),
         further == 0 ? "" : fmt::format("; {} of them have the id of an earlier one, and share its entry", further));
}

tasks::NewMatches JoinMatcher::matches_of(std::span<const std::string> addresses) const {
  tasks::NewMatches matches{paths_};
  for (const std::string& address : addresses) matches.files.push_back(files_.at(address));
  return matches;
}

}  // namespace skimdex::ingest
