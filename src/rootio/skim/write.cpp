// Joins batches of cells into one ROOT file.
#include <TFile.h>
#include <TProcessID.h>
#include <TUUID.h>

#include <algorithm>

#include "rootio/skim/joiner.h"
#include "rootio/skim/skim_tasks.h"

namespace skimdex {

bool Destination::add_processes(const std::vector<std::string>& uuids) {
  while (processes.size() < uuids.size()) {
    std::string uuid = uuids[processes.size()];
    if (std::ranges::count(processes, uuid) > 0) uuid = TUUID().AsString();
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
    joiners.push_back((tree.models.at(0).tree.is_rntuple ? make_rntuple_joiner : make_tree_joiner)(tree, heartbeat));
  }
  if (task.plan_only) return {.branches = joiners.at(0)->branches_to_fetch()};

  destination.emplace(task.folder, task.name, joiners.at(0)->compression());
  for (const auto& joiner : joiners) joiner->start(*destination);
  for (const std::string& batch : task.batches) {
    heartbeat();
    read_batch(batch, [&](const CellChunk& chunk) { joiners.at(chunk.output_tree)->append(chunk); });
  }
  WriteReply reply;
  for (const auto& joiner : joiners) joiner->finish(reply);
  joiners.clear();
  reply.bytes_written = destination->output.close();
  return reply;
}

}  // namespace skimdex
