#pragma once

#include "cache/database.h"
#include "rules/courier.h"
#include "rules/engine.h"

namespace skimdex {

/// The SQLite file in which a server keeps its users' rule bases, and a live run its own; docs/format.md specifies it.
/// Each change is whole or absent after a kill. Only one process can have it open. Thread-safe.
class RuleStore {
 public:
  struct Base {
    std::string user;
    std::string yaml;
    std::string salt;
  };

  explicit RuleStore(const std::string& path);

  /// Sets this store apart from all others.
  [[nodiscard]] const std::string& name() const { return name_; }
  std::vector<Base> bases();
  /// `engine` has the rules of `base`, and gets what they remember. What other rules remembered is deleted.
  void put(const Base& base, RuleEngine& engine);
  void restore(const std::string& user, RuleEngine& engine);
  /// With its firings and its undelivered actions.
  void remove(const std::string& user);

  /// Takes the deliveries out of `firings`, and returns them numbered.
  std::vector<Courier::Item> commit(const std::string& user, const std::vector<RuleEngine::Memory>& changes,
                                    std::vector<Firing>& firings);
  /// Makes all changes so far survive a power cut.
  void sync();
  /// A change for commit(), which says that the rules have taken the events of a journal up to this one.
  static RuleEngine::Memory position_in(const std::string& journal, std::uint64_t sequence);
  /// The last such position, or 0.
  std::uint64_t stored_position(const std::string& user, const std::string& journal);

  /// In order, from after the one with this number.
  std::vector<Courier::Item> undelivered(std::uint64_t after = 0, std::uint64_t most = INT64_MAX);
  void note_delivered(std::uint64_t number);
  /// As JSON, of the latest thousand.
  std::vector<std::string> firings_after(const std::string& user, std::uint64_t number);

  /// The last version of a dataset that rules were told of, or 0. Nothing before the first has been noted.
  std::optional<std::uint64_t> known_version(const std::string& dataset);
  void note_versions(const std::map<std::string, std::uint64_t>& versions);

 private:
  void transact(const std::function<void()>& work);
  /// Returns the rules that `engine` does not have.
  std::set<std::string> restore_locked(const std::string& user, RuleEngine& engine);

  std::mutex mutex_;
  std::optional<Database> database_;
  std::string name_;
  /// Counts of transactions. The mutex guards the first.
  std::uint64_t committed_ = 0;
  std::atomic<std::uint64_t> synced_ = 0;
};

}  // namespace skimdex
