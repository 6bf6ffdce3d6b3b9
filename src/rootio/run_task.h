#pragma once

#include "cache/warm_chunks.h"
#include "rootio/event_columns.h"
#include "tasks/toolkit.h"

namespace skimdex {

/// Runs the tasks of one worker. start_root() must have been called.
class TaskRunner {
 public:
  /// `start_item` is called before each item of a task that has several.
  TaskRunner(Heartbeat heartbeat, std::function<void(std::uint64_t item)> start_item,
             std::function<DatasetReply(const DatasetTask&)> work_on_index)
      : heartbeat_(std::move(heartbeat)),
        start_item_(std::move(start_item)),
        work_on_index_(std::move(work_on_index)) {}

  Reply run(const Assignment& assignment);

 private:
  /// Tasks on one file tend to follow each other.
  struct OpenTree {
    OpenTree(const ReadTask& task, std::string purpose, const Heartbeat& heartbeat);

    SourceFile file;
    /// What it was opened for.
    std::string key;
    EventColumns columns;
    bool has_plugins = false;
  };

  static ProfileReply run_one(const ProfileTask& task);
  SurveyReply run_one(const SurveyTask& task);
  IdentifyReply run_one(const IdentifyTask& task);
  IndexReply run_one(const IndexTask& task);
  ReadReply run_one(const ReadTask& task);
  WriteReply run_one(const WriteTask& task);
  DatasetReply run_one(const DatasetTask& task) { return work_on_index_(task); }
  ToolkitReply run_one(const ToolkitTask& task) { return run_toolkit_task(task, heartbeat_); }
  template <typename Other>
  auto run_one(const Other& task);

  Heartbeat heartbeat_;
  std::function<void(std::uint64_t)> start_item_;
  std::function<DatasetReply(const DatasetTask&)> work_on_index_;
  /// Of the task that runs.
  std::vector<std::string> trusted_;
  std::unique_ptr<OpenTree> last_read_;
  DecompressedChunks unpacked_;
};

}  // namespace skimdex
