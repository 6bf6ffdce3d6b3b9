#pragma once

#include <set>

#include "ingest/friends.h"
#include "tasks/task_queue.h"

namespace skimdex::ingest {

/// Returns up to `limit` of the addresses, evenly spaced from the first to the last.
std::vector<std::string> evenly_spaced(std::span<const std::string> addresses, std::size_t limit);

/// Opens files one at a time to find their tree, profile and columns.
class Survey {
 public:
  /// If `tree` is empty, find_tree() chooses it. See IndexOptions::recover for `recovers`.
  Survey(const tag_index::Inventory& inventory, std::string tree, bool recovers, tasks::WorkerPool& workers);

  [[nodiscard]] const std::string& tree() const { return tree_; }
  [[nodiscard]] const std::vector<ColumnInfo>& columns() const { return columns_; }

  /// Opens files until one has events, and returns the profile that applies to it. See SurveyTask for the arguments.
  std::optional<tag_index::Profile> find_tree(std::span<const std::string> addresses,
                                              const std::vector<tag_index::Profile>& profiles, bool is_chosen);
  /// Adds the columns of a sample of files from the whole list, since branches come and go over a run period.
  void widen(std::span<const std::string> addresses);
  /// Adds the columns of friends and plug-ins. Throws if those work for none of the sampled files.
  void try_additions(std::span<const std::string> addresses, const FriendPairing& pairing,
                     const std::vector<tag_index::Plugin>& plugins);
  void add(const std::vector<ColumnInfo>& columns);

 private:
  /// Runs the task. If the file cannot be read, returns nothing and appends the reason to `causes_`.
  std::optional<tasks::SurveyReply> ask(tasks::SurveyTask task);
  [[nodiscard]] std::string some_causes() const;

  std::string tree_;
  bool recovers_;
  tasks::WorkerPool& workers_;
  std::vector<ColumnInfo> columns_;
  std::set<std::string> known_;
  std::vector<std::string> causes_;
};

}  // namespace skimdex::ingest
