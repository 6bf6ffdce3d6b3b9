// Joins batches of cells into one ROOT file.
#include <TFile.h>
#include <TProcessID.h>

#include <algorithm>
#include <limits>

#include "rootio/skim/joiner.h"
#include "rootio/skim/skim_tasks.h"

namespace skimdex {

std::uint16_t Destination::add_processes(const std::vector<std::string>& uuids) {
  const std::size_t first = std::ranges::search(processes, uuids).begin() - processes.begin();
  if (first < processes.size()) return static_cast<std::uint16_t>(first);
  if (first + uuids.size() >= std::numeric_limits<std::uint16_t>::max()) {
    fail(ErrorCode::kUnsupported, "the TRefs of these files come from more processes than one ROOT file can number");
  }
  for (const std::string& uuid : uuids) {
    TProcessID process;
    process.SetNameTitle(fmt::format("ProcessID{}", processes.size()).c_str(), uuid.c_str());
    output.file().WriteTObject(&process);
    output.file().IncrementProcessIDs();
    processes.push_back(uuid);
  }
  output.check();
  return static_cast<std::uint16_t>(first);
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
