#include "ingest/duplicate_files.h"

#include "ingest/identify.h"
#include "sources/sources.h"

namespace skimdex::ingest {

void checksum_possible_duplicates(IndexUpdate& update, const tag_index::Inventory& earlier,
                                  tasks::WorkerPool& workers) {
  // Maps identity and address to the string that receives the file's content digest, or to null if that is known.
  std::map<std::string, std::map<std::string, std::string*>> groups;
  for (tag_index::FileRecord& file : update.files) {
    SourceRef& source = file.source;
    groups[source.identity][source.address] = source.content.empty() ? &source.content : nullptr;
  }
  std::map<std::string, std::string> contents;
  for (auto& [identity, group] : groups) {
    for (const std::uint64_t number : earlier.find_identity(identity)) {
      const SourceRef source = earlier.file(number).source;
      if (group.contains(source.address)) continue;
      // A file that is gone or changed is replaced by its duplicate, so its content does not matter.
      if (const sources::SourceState state = sources::state_of(source);
          state == sources::SourceState::kGone || state == sources::SourceState::kChanged)
        continue;
      group[source.address] = source.content.empty() ? &contents[source.address] : nullptr;
    }
  }

  std::vector<tasks::IdentifyTask> tasks;
  std::vector<std::string*> answers;
  for (const auto& [identity, group] : groups) {
    for (const auto& [address, content] : group) {
      if (group.size() < 2 || content == nullptr) continue;
      tasks.push_back({address, std::nullopt, tasks::IdentifyTask::Depth::kAllBlocks, /*recovers=*/true});
      answers.push_back(content);
    }
  }
  identify_each(workers, tasks,
                [&](std::size_t i, const tasks::IdentifyReply& file) { *answers[i] = file.source.content; });
  update.contents = std::move(contents);
}

}  // namespace skimdex::ingest
