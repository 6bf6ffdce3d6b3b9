#include "rules/rule_store.h"

#include <fcntl.h>

#include "base/file.h"

namespace skimdex::rules {
namespace {

/// SQLite's application id spells "SKXR".
constexpr std::uint64_t kRuleStoreId = 0x534b5852;
constexpr std::uint64_t kRuleStoreVersion = 1;
constexpr std::uint64_t kFiringsKept = 1000;
/// Journal positions are stored with this text in place of a rule's mark.
constexpr std::string_view kJournalMark = "journal";

constexpr const char* kRuleSchema = R"(
  BEGIN;
  CREATE TABLE store (name, has_seen_datasets);
  INSERT INTO store VALUES (lower(hex(randomblob(8))), 0);
  CREATE TABLE bases (user PRIMARY KEY, yaml, salt);
  CREATE TABLE states (user, rule, key, state, PRIMARY KEY (user, rule, key)) WITHOUT ROWID;
  CREATE TABLE firings (user, number, json, PRIMARY KEY (user, number)) WITHOUT ROWID;
  CREATE TABLE outbox (id INTEGER PRIMARY KEY AUTOINCREMENT, user, delivery);
  CREATE TABLE datasets (name PRIMARY KEY, version);
  PRAGMA application_id = 0x534b5852;
  PRAGMA user_version = 1;
  COMMIT;
)";

}  // namespace

RuleStore::RuleStore(const std::string& path) try {
  // Creating the file first makes it readable by its owner only.
  std::ignore = Descriptor(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  cache::Database& database = database_.emplace(path);
  database.run_script("PRAGMA busy_timeout = 1000; PRAGMA locking_mode = EXCLUSIVE");
  if (database.number("SELECT count(*) FROM sqlite_schema") == 0) database.run_script(kRuleSchema);
  if (database.number("PRAGMA application_id") != kRuleStoreId) fail(ErrorCode::kBadRequest, "it holds other data");
  if (database.number("PRAGMA user_version") > kRuleStoreVersion)
    fail(ErrorCode::kUnsupported, "a later release wrote it");
  database.run_script("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; BEGIN EXCLUSIVE; COMMIT");
  cache::Statement row = database.query("SELECT name FROM store");
  if (row.next()) name_ = row.bytes(0);
  sync_path(std::filesystem::canonical(path).parent_path());
} catch (const Error& error) {
  const bool is_locked = std::string_view(error.what()).ends_with("locked");
  fail(error.code(), "cannot keep rules in {}: {}", path, is_locked ? "another server has it open" : error.what());
}

void RuleStore::transact(const std::function<void()>& work) {
  const std::scoped_lock lock(mutex_);
  try {
    database_->transact(work);
    ++committed_;
  } catch (const std::exception& error) {
    fail(ErrorCode::kFailed, "cannot store the rules' state: {}", error.what());
  }
}

void RuleStore::sync() {
  std::unique_lock lock(mutex_);
  const std::uint64_t committed = committed_;
  lock.unlock();
  if (synced_ >= committed) return;
  database_->sync();
  synced_ = committed;
}

RuleEngine::StateEntry RuleStore::position_in(const std::string& journal, std::uint64_t sequence) {
  return {std::string(kJournalMark), journal, encode(sequence)};
}

std::uint64_t RuleStore::stored_position(const std::string& user, const std::string& journal) {
  const std::scoped_lock lock(mutex_);
  cache::Statement row =
      database_->query("SELECT state FROM states WHERE user = ? AND rule = ? AND key = ?", user, kJournalMark, journal);
  return row.next() ? decode<std::uint64_t>(row.bytes(0)) : 0;
}

std::vector<RuleStore::Base> RuleStore::bases() {
  const std::scoped_lock lock(mutex_);
  std::vector<Base> all;
  for (cache::Statement rows = database_->query("SELECT user, yaml, salt FROM bases"); rows.next();)
    all.push_back({std::string(rows.bytes(0)), std::string(rows.bytes(1)), std::string(rows.bytes(2))});
  return all;
}

std::set<std::string> RuleStore::restore_locked(const std::string& user, RuleEngine& engine) {
  std::set<std::string> unknown_marks;
  for (cache::Statement rows = database_->query("SELECT rule, key, state FROM states WHERE user = ?", user);
       rows.next();) {
    const RuleEngine::StateEntry entry{std::string(rows.bytes(0)), std::string(rows.bytes(1)),
                                       std::string(rows.bytes(2))};
    if (entry.rule != kJournalMark && !engine.restore(entry)) unknown_marks.insert(entry.rule);
  }
  engine.keep_changes();
  return unknown_marks;
}

void RuleStore::restore(const std::string& user, RuleEngine& engine) {
  const std::scoped_lock lock(mutex_);
  restore_locked(user, engine);
}

void RuleStore::put(const Base& base, RuleEngine& engine) {
  transact([&] {
    for (const std::string& rule : restore_locked(base.user, engine))
      database_->execute("DELETE FROM states WHERE user = ? AND rule = ?", base.user, rule);
    database_->execute("INSERT OR REPLACE INTO bases VALUES (?, ?, ?)", base.user, base.yaml, base.salt);
  });
}

void RuleStore::remove(const std::string& user) {
  transact([&] {
    for (const char* sql : {"DELETE FROM bases WHERE user = ?", "DELETE FROM states WHERE user = ?",
                            "DELETE FROM firings WHERE user = ?", "DELETE FROM outbox WHERE user = ?"}) {
      database_->execute(sql, user);
    }
  });
}

std::vector<DeliveryQueue::Item> RuleStore::commit(const std::string& user,
                                                   const std::vector<RuleEngine::StateEntry>& changes,
                                                   std::vector<Firing>& firings) {
  std::vector<DeliveryQueue::Item> items;
  if (changes.empty()) return items;
  transact([&] {
    for (const auto& [rule, key, state] : changes) {
      state.empty() ? database_->execute("DELETE FROM states WHERE user = ? AND rule = ? AND key = ?", user, rule, key)
                    : database_->execute("INSERT OR REPLACE INTO states VALUES (?, ?, ?, ?)", user, rule, key, state);
    }
    for (Firing& firing : firings) {
      if (firing.number + kFiringsKept > firings.back().number)
        database_->execute("INSERT INTO firings VALUES (?, ?, ?)", user, firing.number, firing.json(firing.message));
      for (Delivery& delivery : std::exchange(firing.deliveries, {})) {
        database_->execute("INSERT INTO outbox VALUES (NULL, ?, ?)", user, encode(delivery));
        const std::uint64_t number = database_->number("SELECT last_insert_rowid()");
        items.push_back({user, number, std::move(delivery)});
      }
    }
    if (!firings.empty() && firings.back().number > kFiringsKept)
      database_->execute("DELETE FROM firings WHERE user = ? AND number <= ?", user,
                         firings.back().number - kFiringsKept);
  });
  return items;
}

std::vector<DeliveryQueue::Item> RuleStore::undelivered(std::uint64_t after, std::uint64_t most) {
  const std::scoped_lock lock(mutex_);
  std::vector<DeliveryQueue::Item> items;
  for (cache::Statement rows =
           database_->query("SELECT user, id, delivery FROM outbox WHERE id > ? ORDER BY id LIMIT ?", after, most);
       rows.next();) {
    auto delivery = decode<Delivery>(rows.bytes(2));
    items.push_back({std::string(rows.bytes(0)), rows.integer(1), std::move(delivery)});
  }
  return items;
}

void RuleStore::note_delivered(std::uint64_t number) {
  transact([&] { database_->execute("DELETE FROM outbox WHERE id = ?", number); });
}

std::vector<std::string> RuleStore::firings_after(const std::string& user, std::uint64_t number) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> all;
  cache::Statement rows = database_->query("SELECT json FROM firings WHERE user = ? AND number > ? ORDER BY number",
                                           user, std::min<std::uint64_t>(number, INT64_MAX));
  while (rows.next()) all.emplace_back(rows.bytes(0));
  return all;
}

std::optional<std::uint64_t> RuleStore::known_version(const std::string& dataset) {
  const std::scoped_lock lock(mutex_);
  if (database_->number("SELECT has_seen_datasets FROM store") == 0) return std::nullopt;
  return database_->number("SELECT version FROM datasets WHERE name = ?", dataset);
}

void RuleStore::note_versions(const std::map<std::string, std::uint64_t>& versions) {
  transact([&] {
    for (const auto& [dataset, version] : versions)
      database_->execute("INSERT OR REPLACE INTO datasets VALUES (?, ?)", dataset, version);
    database_->execute("UPDATE store SET has_seen_datasets = 1");
  });
}

}  // namespace skimdex::rules
