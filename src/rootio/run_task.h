#pragma once

#include "cache/warm_chunks.h"
#include "rootio/joined_columns.h"
#include "tasks/toolkit.h"

namespace skimdex::rootio {

/// Runs the tasks of one worker. start_root() must have been called.
class TaskRunner {
 public:
  /// `start_item` is called before each item of a task that has several.
  TaskRunner(Heartbeat heartbeat, std::function<void(std::uint64_t item)> start_item,
             std::function<tasks::DatasetReply(const tasks::DatasetTask&)> work_on_index)
      : heartbeat_(std::move(heartbeat)),
        start_item_(std::move(start_item)),
        work_on_index_(std::move(work_on_index)),
        joined_(heartbeat_) {}

  tasks::Reply run(const tasks::Assignment& assignment);
  /// Gives up the temporary files of joins. Call it when the worker idles.
  void release_joins();

 private:
  /// A tree that stays open between tasks, since tasks on one file tend to follow each other.
  struct OpenTree {
    OpenTree(const SourceRef& source, const std::string& tree, const tag_index::Additions& additions,
             std::string purpose, const Heartbeat& heartbeat);

    SourceFile file;
    /// Identifies the source, tree, additions and trusted plug-ins. A task with the same key may reuse the tree.
    std::string key;
    EventColumns columns;
    bool has_metadata = false;
    bool has_joins = false;
    bool has_plugins = false;
  };

  /// Opens a tree, or takes the one that is open, with the joins and plug-ins that `inputs` need.
  std::unique_ptr<OpenTree> open_tree(const SourceRef& source, const std::string& tree,
                                      const tag_index::Additions& additions, std::span<const tag_index::Input> inputs);
  /// Throws if the source has changed while it was read. A tree that throws is thus never used again.
  void put_back(std::unique_ptr<OpenTree> open, const SourceRef& source, const tag_index::Additions& additions);

  static tasks::ProfileReply run_one(const tasks::ProfileTask& task);
  tasks::SurveyReply run_one(const tasks::SurveyTask& task);
  tasks::IdentifyReply run_one(const tasks::IdentifyTask& task);
  tasks::IndexReply run_one(const tasks::IndexTask& task);
  tasks::IdScanReply run_one(const tasks::IdScanTask& task);
  tasks::ReadReply run_one(const tasks::ReadTask& task);
  tasks::StripeReply run_one(const tasks::StripeTask& task);
  tasks::IdSegmentReply run_one(const tasks::IdSegmentTask& task);
  tasks::WriteReply run_one(const tasks::WriteTask& task);
  tasks::DatasetReply run_one(const tasks::DatasetTask& task) { return work_on_index_(task); }
  tasks::ToolkitReply run_one(const tasks::ToolkitTask& task) { return tasks::run_toolkit_task(task, heartbeat_); }
  template <typename Other>
  auto run_one(const Other& task);

  Heartbeat heartbeat_;
  std::function<void(std::uint64_t)> start_item_;
  std::function<tasks::DatasetReply(const tasks::DatasetTask&)> work_on_index_;
  /// The plug-ins that the current task may load.
  std::vector<std::string> trusted_;
  /// Its cache is that of the current task.
  RunOptions options_{.on_notice = nullptr};
  JoinedTrees joined_;
  std::unique_ptr<OpenTree> last_read_;
  cache::DecompressedChunks unpacked_;
};

}  // namespace skimdex::rootio
