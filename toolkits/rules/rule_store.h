#pragma once

#include "cache/database.h"
#include "rules/delivery_queue.h"
#include "rules/engine.h"

namespace skimdex::rules {

/// Stores the rule bases of a server, or that of a live run, in an SQLite file that docs/format.md specifies. Each
/// change is atomic, even if the process is killed. Only one process can have the file open. Thread-safe.
class RuleStore {
 public:
  struct Base {
    std::string user;
    std::string yaml;
    std::string salt;
  };

  explicit RuleStore(const std::string& path);

  /// Returns the random name that identifies this store.
  [[nodiscard]] const std::string& name() const { return name_; }
  std::vector<Base> bases();
  /// Stores `base`, and restores the state of its rules into `engine`. Deletes the state of the user's other rules.
  void put(const Base& base, RuleEngine& engine);
  void restore(const std::string& user, RuleEngine& engine);
  /// Deletes the user's rule base, with its state, firings and undelivered actions.
  void remove(const std::string& user);

  /// Stores the changes and firings atomically. Moves the deliveries out of `firings`, and returns them numbered.
  std::vector<DeliveryQueue::Item> commit(const std::string& user, const std::vector<RuleEngine::StateEntry>& changes,
                                          std::vector<Firing>& firings);
  /// Makes all changes so far survive a power cut.
  void sync();
  /// Returns a change for commit() which records that the rules have processed `journal` up to `sequence`.
  static RuleEngine::StateEntry position_in(const std::string& journal, std::uint64_t sequence);
  /// Returns the last position that was committed for `journal`, or 0.
  std::uint64_t stored_position(const std::string& user, const std::string& journal);

  /// Returns the undelivered actions whose numbers exceed `after`, in order.
  std::vector<DeliveryQueue::Item> undelivered(std::uint64_t after = 0, std::uint64_t most = INT64_MAX);
  void note_delivered(std::uint64_t number);
  /// Returns the firings after `number` as JSON. Only the latest thousand are kept.
  std::vector<std::string> firings_after(const std::string& user, std::uint64_t number);

  /// Returns the last version of a dataset that the rules were told of, or 0. It is nullopt before any note_versions().
  std::optional<std::uint64_t> known_version(const std::string& dataset);
  void note_versions(const std::map<std::string, std::uint64_t>& versions);

 private:
  void transact(const std::function<void()>& work);
  /// Restores the state into `engine`, and returns the marks of the stored rules that `engine` lacks.
  std::set<std::string> restore_locked(const std::string& user, RuleEngine& engine);

  std::mutex mutex_;
  std::optional<cache::Database> database_;
  std::string name_;
  /// These count the committed and the synced transactions. The mutex guards `committed_`.
  std::uint64_t committed_ = 0;
  std::atomic<std::uint64_t> synced_ = 0;
};

}  // namespace skimdex::rules
