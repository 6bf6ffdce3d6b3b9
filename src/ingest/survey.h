#pragma once

#include <set>

#include "ingest/friends.h"
#include "tasks/task_queue.h"

namespace skimdex {

/// At most `most` of them, from the first to the last.
std::vector<std::string> spread_over(std::span<const std::string> addresses, std::size_t most);

/// Looks into files, one at a time, for their tree, profile and columns.
class Survey {
 public:
  /// An empty `tree` is to be found.
  Survey(const Inventory& inventory, std::string tree, WorkerPool& workers);

  [[nodiscard]] const std::string& tree() const { return tree_; }
  [[nodiscard]] const std::vector<ColumnInfo>& columns() const { return columns_; }

  /// Goes on until a file has events, and returns the profile that applies to it. See SurveyTask for the arguments.
  std::optional<Profile> find_tree(std::span<const std::string> addresses, const std::vector<Profile>& profiles,
                                   bool is_chosen);
  /// Learns the columns of some files from all over the list, since branches come and go over a run period.
  void widen(std::span<const std::string> addresses);
  /// Learns the columns that friends and plug-ins add. Throws if they work for none of the files that it tries.
  void try_additions(std::span<const std::string> addresses, const Friendships& friendships,
                     const std::vector<Plugin>& plugins);

 private:
  /// Nothing if the file cannot be read; `causes_` then says why.
  std::optional<SurveyReply> ask(const SurveyTask& task);
  [[nodiscard]] std::string some_causes() const;
  void add(const std::vector<ColumnInfo>& columns);

  std::string tree_;
  WorkerPool& workers_;
  std::vector<ColumnInfo> columns_;
  std::set<std::string> known_;
  std::vector<std::string> causes_;
};

}  // namespace skimdex
