#include "ingest/duplicate_files.h"

#include "ingest/identify.h"
#include "sources/sources.h"

namespace skimdex {

void checksum_possible_duplicates(IndexUpdate& update, const std::vector<SourceRef>& earlier, WorkerPool& workers) {
  // Maps identity and address to the string that receives the file's content digest, or to null if that is known.
  std::map<std::string, std::map<std::string, std::string*>> groups;
  for (FileRecord& file : update.files) {
    SourceRef& source = file.source;
    groups[source.identity][source.address] = source.content.empty() ? &source.content : nullptr;
  }
  std::map<std::string, std::string> contents;
  for (const SourceRef& source : earlier) {
    const auto group = groups.find(source.identity);
    if (group == groups.end() || group->second.contains(source.address)) continue;
    // A file that is gone or changed is replaced by its duplicate, so its content does not matter.
    if (const SourceState state = state_of(source); state == SourceState::kGone || state == SourceState::kChanged)
      continue;
    group->second[source.address] = source.content.empty() ? &contents[source.address] : nullptr;
  }
  std::vector<IdentifyTask> tasks;
  std::vector<std::string*> answers;
  for (const auto& [identity, group] : groups) {
    for (const auto& [address, content] : group) {
      if (group.size() < 2 || content == nullptr) continue;
      tasks.push_back({address, std::nullopt, IdentifyTask::Depth::kAllBlocks});
      answers.push_back(content);
    }
  }
  identify_each(workers, tasks, [&](std::size_t i, const IdentifyReply& file) { *answers[i] = file.source.content; });
  update.contents = std::move(contents);
}

}  // namespace skimdex
