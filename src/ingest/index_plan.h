#pragma once

#include "ingest/friends.h"
#include "ingest/update.h"
#include "skimdex/index.h"
#include "tasks/worker_pool.h"

namespace skimdex {

/// What an `index` command is going to do.
struct IndexPlan {
  /// With no files yet.
  Update update;
  /// The files to read, sorted: those of the dataset that have changed, and inputs that it lacks.
  std::vector<std::string> due;
  Friendships friendships;
};

/// `dataset` is for messages. Throws if the request is wrong.
IndexPlan plan_index(const std::string& dataset, const Inventory& inventory, const std::vector<std::string>& named,
                     const IndexOptions& options, WorkerPool& workers);

}  // namespace skimdex
