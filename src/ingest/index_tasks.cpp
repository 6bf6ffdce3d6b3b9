#include "ingest/index_tasks.h"

#include "ingest/survey.h"
#include "net/address.h"
#include "sources/sources.h"
#include "tasks/parallel.h"

namespace skimdex::ingest {
namespace {

/// Each task ends with a short segment, so tasks should be long. These limits bound the work that a crash loses.
constexpr std::size_t kMaxFilesInTask = 2048;
constexpr std::uint64_t kMaxBytesInTask = std::uint64_t{4} << 30;
constexpr std::size_t kMaxSizesAsked = 16;

/// Divides the files into tasks. The tasks shrink towards the end, so that the workers finish together.
std::vector<Addresses> divide(Addresses addresses, const tasks::WorkerPool& pool) {
  const std::size_t workers = pool.capacity();
  // Opening a file costs about as much as reading this many bytes.
  constexpr std::uint64_t kBytesToOpen = 100'000;
  std::vector<std::uint64_t> costs = sizes_of_files(addresses, pool.run_options());
  std::uint64_t left = 0;
  for (std::uint64_t& cost : costs) left += cost += kBytesToOpen;
  const std::uint64_t min_cost = left / (16 * workers);
  std::vector<Addresses> tasks;
  for (std::size_t first = 0, end = 0; first < addresses.size(); first = end) {
    const std::uint64_t target = std::min(std::max(min_cost, left / (2 * workers)), kMaxBytesInTask);
    std::uint64_t cost = costs[end++];
    while (end < addresses.size() && end - first < kMaxFilesInTask && cost + costs[end] / 2 <= target)
      cost += costs[end++];
    left -= cost;
    tasks.push_back(addresses.subspan(first, end - first));
  }
  return tasks;
}

struct IndexTasks {
  void run(const std::vector<Addresses>& tasks, bool is_last_try) const {
    tasks::TaskQueue queue(workers);
    for (const Addresses files : tasks) {
      if (files.empty()) continue;
      const auto on_reply = [this, files](tasks::Reply&& reply) {
        take(std::get<tasks::IndexReply>(std::move(reply)), files.size());
      };
      const auto on_loss = [this, files, is_last_try](std::uint64_t item, const std::string& cause) {
        if (is_last_try) return take({.failures = {{files[0], cause}}}, 1);
        run({files.first(item)}, false);
        run({files.subspan(item, 1)}, true);
        run({files.subspan(item + 1)}, false);
      };
      queue.submit(make(files, is_last_try), subject, on_reply, on_loss);
    }
    queue.finish();
  }

  tasks::WorkerPool& workers;
  const std::string& subject;
  const IndexTaskMaker& make;
  const IndexReplyTaker& take;
};

}  // namespace

std::vector<std::uint64_t> sizes_of_files(Addresses addresses, const RunOptions& run) {
  std::vector<std::string> remote;
  std::ranges::copy_if(addresses, std::back_inserter(remote), net::is_on_server);
  const auto size_of = [](const std::string& address) {
    return sources::find_stamp(address).value_or(FileStamp()).size_bytes;
  };
  remote = evenly_spaced(remote, kMaxSizesAsked);
  std::atomic<std::uint64_t> mean = 0;
  tasks::parallel_for_each_remote(remote.size(), run,
                                  [&](std::size_t i) { mean += size_of(remote[i]) / remote.size(); });
  std::vector<std::uint64_t> sizes;
  for (const std::string& address : addresses)
    sizes.push_back(net::is_on_server(address) ? mean.load() : size_of(address));
  return sizes;
}

void run_index_tasks(Addresses addresses, tasks::WorkerPool& workers, const std::string& subject,
                     const IndexTaskMaker& make, const IndexReplyTaker& take) {
  IndexTasks{workers, subject, make, take}.run(divide(addresses, workers), false);
}

}  // namespace skimdex::ingest
