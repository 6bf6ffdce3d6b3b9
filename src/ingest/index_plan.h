#pragma once

#include "ingest/friends.h"
#include "ingest/index_files.h"
#include "ingest/update.h"
#include "skimdex/index.h"
#include "tasks/worker_pool.h"

namespace skimdex::ingest {

/// What an `index` command is going to do.
struct IndexPlan {
  /// The update has no files until they have been read.
  IndexUpdate update;
  /// The files to read, sorted: the dataset's files that have changed, and the inputs that it lacks.
  std::vector<std::string> to_read;
  FriendPairing pairing;
  /// See IndexOptions::recover.
  bool recovers = false;
};

/// Plans an `index` command. Throws if the request is wrong.
IndexPlan plan_index(const std::string& dataset, IndexUse use, const tag_index::Inventory& inventory,
                     const std::vector<std::string>& named, const IndexOptions& options, tasks::WorkerPool& workers);

}  // namespace skimdex::ingest
