// Divides files among IndexTasks, and finds the file that a worker crashes on.
#pragma once

#include "tasks/task_queue.h"

namespace skimdex::ingest {

using Addresses = std::span<const std::string>;

/// Returns the files' sizes. Files on servers all get the mean size of a small sample of them.
std::vector<std::uint64_t> sizes_of_files(Addresses addresses, const RunOptions& run);

/// Makes the task for some files. On its last try, a file is alone, and a worker has been lost on it once.
using IndexTaskMaker = std::function<tasks::IndexTask(Addresses files, bool is_last_try)>;
/// Takes the reply for the next `files`. A file that loses its worker twice comes as a failure.
using IndexReplyTaker = std::function<void(tasks::IndexReply&& reply, std::size_t files)>;

/// `subject` names the dataset in errors.
void run_index_tasks(Addresses addresses, tasks::WorkerPool& workers, const std::string& subject,
                     const IndexTaskMaker& make, const IndexReplyTaker& take);

}  // namespace skimdex::ingest
