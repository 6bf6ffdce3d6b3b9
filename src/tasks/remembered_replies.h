// Some tasks only describe a file, or parse a text. The cache keeps their replies, so that no worker need start.
#pragma once

#include "cache/cache.h"
#include "tasks/messages.h"

namespace skimdex::tasks {

/// Returns the key of a survey of a file that has this status.
std::string reply_key(const SurveyTask& task, const LocalStatus& status);

/// Returns the key for the task's reply with its file as it is now, or nothing if the reply is not to be kept.
std::optional<std::string> reply_key(const Task& task);

std::optional<Reply> find_reply(cache::Cache& cache, const std::string& key);
void store_reply(cache::Cache& cache, const std::string& key, const Reply& reply);

}  // namespace skimdex::tasks
