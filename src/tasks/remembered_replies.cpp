#include "tasks/remembered_replies.h"

#include "column_cache/keys.h"

namespace skimdex::tasks {
namespace {

/// Returns the one file that the reply depends on, or null if there are others, or the task is meant to read it anew.
const std::string* described_file(const Task& task) {
  if (const auto* survey = std::get_if<SurveyTask>(&task))
    return survey->additions.friends.empty() ? &survey->address : nullptr;
  if (const auto* identify = std::get_if<IdentifyTask>(&task)) return identify->expected ? nullptr : &identify->address;
  const auto* lookup = std::get_if<LookupTask>(&task);
  return lookup != nullptr ? &lookup->address : nullptr;
}

}  // namespace

std::string reply_key(const SurveyTask& task, const LocalStatus& status) {
  return column_cache::description_key(task.address, status, encode(Task(task)));
}

std::optional<std::string> reply_key(const Task& task) {
  if (std::holds_alternative<ProfileTask>(task)) return column_cache::description_key("", {}, encode(task));
  const std::string* address = described_file(task);
  const std::optional<LocalStatus> status = address != nullptr ? column_cache::settled_status(*address) : std::nullopt;
  return status ? std::optional(column_cache::description_key(*address, *status, encode(task))) : std::nullopt;
}

std::optional<Reply> find_reply(cache::Cache& cache, const std::string& key) {
  const std::optional<Buffer<char>> stored = cache.find_description(key);
  return stored ? std::optional(decode<Reply>(bytes_of(*stored))) : std::nullopt;
}

void store_reply(cache::Cache& cache, const std::string& key, const Reply& reply) {
  // A failure may pass.
  if (const auto* file = std::get_if<IdentifyReply>(&reply); file == nullptr || file->failure.empty())
    cache.store_description(key, encode(reply));
}

}  // namespace skimdex::tasks
