#include "tasks/job.h"

#include "base/checksum.h"
#include "net/address.h"
#include "sources/plugin_trust.h"

namespace skimdex::tasks {
namespace {

template <typename... Kinds>
bool is_one_of(const Task& task) {
  return (std::holds_alternative<Kinds>(task) || ...);
}

bool names_grid_file(const Task& task) {
  const auto is_on_grid = [](const std::string& address) { return net::is_url(address) || net::is_xrootd(address); };
  return std::visit(
      [&](const auto& held) {
        if constexpr (requires { held.reads_grid; }) return held.reads_grid;
        if constexpr (requires { held.addresses; }) return std::ranges::any_of(held.addresses, is_on_grid);
        if constexpr (requires { held.address; }) return is_on_grid(held.address);
        if constexpr (requires { held.source.address; }) return is_on_grid(held.source.address);
        return false;
      },
      task);
}

bool names_plugins(const Task& task) {
  return std::visit(
      [](const auto& held) {
        if constexpr (requires { held.additions.plugins; }) return !held.additions.plugins.empty();
        if constexpr (requires { held.settings.profile; }) return !held.settings.profile.plugins.empty();
        return false;
      },
      task);
}

}  // namespace

Job::Job(const Task& task, const CacheOptions& cache, int attempts)
    : Job(task, cache, attempts, names_plugins(task) ? sources::trusted_digests() : std::vector<std::string>()) {}

Job::Job(const Task& task, const CacheOptions& cache, int attempts, const std::vector<std::string>& trusted)
    : id(unique_name()),
      assignment(encode(task) + encode(id) + encode(BlockCachePlace{cache.enabled, cache.folder, cache.disk_bytes}) +
                 encode(trusted)),
      attempts_left(attempts),
      is_portable(is_one_of<SurveyTask, IdentifyTask, IndexTask, ReadTask, FetchTask, DatasetTask, ToolkitTask>(task)),
      reads_grid(names_grid_file(task)),
      is_brief(is_one_of<IdentifyTask, ReadTask, FetchTask>(task)) {
  if (const auto* fetch = std::get_if<FetchTask>(&task)) {
    batch = fetch->batch;
    folder = std::filesystem::path(batch).parent_path();
  }
  if (const auto* write = std::get_if<WriteTask>(&task)) folder = write->folder;
  if (const auto* share = std::get_if<DatasetTask>(&task)) {
    place = share->place;
    // Its inputs are gone once it has been sent, so it is the worker that tries it again.
    attempts_left = 1;
  }
}

}  // namespace skimdex::tasks
