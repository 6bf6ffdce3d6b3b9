#include "execute/dask_queue.h"

#include "base/checksum.h"
#include "client/wire.h"
#include "net/address.h"
#include "sources/plugin_trust.h"

namespace skimdex::execute {

DaskQueue::DaskQueue(Executor& executor, const Plan& plan, bool uses_cache)
    : snapshot_(executor.snapshot()), queue_(executor.workers()) {
  const bool has_plugins = !snapshot_.manifest().settings.profile.plugins.empty();
  DaskSubject subject{snapshot_.store().address(), executor.dataset().name, snapshot_.version(),
                      snapshot_.manifest_checksum()};
  subject.plan = plan;
  // A worker's cache cannot know whether this user still trusts a plug-in.
  subject.uses_cache = uses_cache && executor.options().cache.enabled && !has_plugins;
  if (has_plugins) subject.trusted = sources::trusted_digests();
  subject_ = encode(subject);
}

DaskQueue::Output DaskQueue::submit(std::string work, Needs needs, std::uint64_t outputs,
                                    std::function<void(std::string_view)> on_answer) {
  const std::string& dataset = snapshot_.store().address();
  tasks::DatasetTask task{subject_, std::move(work)};
  task.place = {0, outputs > 0 ? checksum(unique_name()) : 0, outputs, std::move(needs.inputs)};
  if (needs.files_from && *needs.files_from < snapshot_.events()) {
    const auto [number, events] = snapshot_.file_at(*needs.files_from);
    const SourceRef source = snapshot_.read_file(number).source;
    task.place.affinity = checksum(source.identity + encode(*needs.files_from - events.begin)) | 1;
    task.reads_grid = net::is_url(source.address) || net::is_xrootd(source.address);
  }
  const Output first{task.place.name};
  queue_.submit(std::move(task), dataset, [outputs, take = std::move(on_answer)](tasks::Reply&& reply) {
    if (outputs > 0) return take({});
    client::RecordParser(INT32_MAX).add(std::get<tasks::DatasetReply>(reply).answer,
                                        [&](client::RecordKind, std::string_view answer) { take(answer); });
  });
  return first;
}

}  // namespace skimdex::execute
