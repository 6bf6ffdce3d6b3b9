// Joins chunks of events into one ROOT file.
#include <TFile.h>
#include <TProcessID.h>

#include <algorithm>

#include "base/checksum.h"
#include "rootio/skim/join_messages.h"
#include "rootio/skim/joiner.h"
#include "rootio/skim/objects.h"
#include "rootio/skim/skim_tasks.h"

namespace skimdex {
namespace {

/// Runs `work()` for one tree of the task, and tells the user what to do if its files cannot be joined.
template <typename Work>
void join_or_advise(const WriteTask& task, std::size_t tree, const Work& work) {
  try {
    work();
  } catch (const JoinRefusal& refusal) {
    fail(ErrorCode::kUnsupported, "{}: {}\nSkim these files apart{}.", task.trees[tree].path, refusal.what(),
         tree == 0 ? ", or leave the branch out with --branches" : "");
  }
}

}  // namespace

bool Destination::add_processes(const std::vector<std::string>& uuids) {
  while (processes.size() < uuids.size()) {
    std::string uuid = uuids[processes.size()];
    if (std::ranges::count(processes, uuid) > 0) {
      const std::string hex = digest(uuid + encode(processes));
      uuid = fmt::format("{}-{}-{}-{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 4), hex.substr(16, 4),
                         hex.substr(20));
    }
    TProcessID process;
    process.SetNameTitle(fmt::format("ProcessID{}", processes.size()).c_str(), uuid.c_str());
    output.file().WriteTObject(&process);
    output.file().IncrementProcessIDs();
    output.check();
    processes.push_back(std::move(uuid));
  }
  return std::equal(uuids.begin(), uuids.end(), processes.begin());
}

WriteReply run(const WriteTask& task, const Heartbeat& heartbeat) {
  std::optional<Destination> destination;
  std::vector<std::unique_ptr<Joiner>> joiners;
  joiners.reserve(task.trees.size());
  for (const OutputTree& tree : task.trees) {
    const auto make_joiner = tree.models.at(0).tree.is_rntuple ? make_rntuple_joiner : make_tree_joiner;
    join_or_advise(task, joiners.size(), [&] { joiners.push_back(make_joiner(tree, heartbeat)); });
  }
  if (task.plan_only) return {.branches = joiners.at(0)->branches_to_fetch()};

  destination.emplace(task.folder, task.name, joiners.at(0)->compression(), task.is_reproducible);
  WriteReply reply;
  copy_objects(task.objects, *destination, heartbeat, reply.notices);
  for (const auto& joiner : joiners) joiner->start(*destination);
  for (RecordReader parts(task.parts, task.part_count); const std::optional<std::string> record = parts.next();) {
    heartbeat();
    const auto part = decode<SkimPart>(*record);
    join_or_advise(task, part.output_tree, [&] { joiners.at(part.output_tree)->append(part); });
  }
  for (const auto& joiner : joiners) joiner->finish(reply);
  joiners.clear();
  reply.bytes_written = destination->output.close();
  return reply;
}

}  // namespace skimdex
