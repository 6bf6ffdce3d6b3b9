#include "cache/database.h"

#include <sqlite3.h>

#include "base/file.h"
#include "base/fork.h"
#include "base/library.h"

namespace skimdex::cache {
namespace {

constexpr int kBusyTimeoutMs = 20'000;

/// SQLite is loaded on first use, since loading it and ICU would take a quarter of the time of a quick command.
struct Sqlite {
  void* library = load_on_first_use("libsqlite3.so.0");
  SKIMDEX_LOADED(sqlite3_, bind_blob64);
  SKIMDEX_LOADED(sqlite3_, bind_double);
  SKIMDEX_LOADED(sqlite3_, bind_int64);
  SKIMDEX_LOADED(sqlite3_, busy_timeout);
  SKIMDEX_LOADED(sqlite3_, close);
  SKIMDEX_LOADED(sqlite3_, column_blob);
  SKIMDEX_LOADED(sqlite3_, column_bytes);
  SKIMDEX_LOADED(sqlite3_, column_double);
  SKIMDEX_LOADED(sqlite3_, column_int64);
  SKIMDEX_LOADED(sqlite3_, db_filename);
  SKIMDEX_LOADED(sqlite3_, db_handle);
  SKIMDEX_LOADED(sqlite3_, errmsg);
  SKIMDEX_LOADED(sqlite3_, exec);
  SKIMDEX_LOADED(sqlite3_, finalize);
  SKIMDEX_LOADED(sqlite3_, get_autocommit);
  SKIMDEX_LOADED(sqlite3_, open_v2);
  SKIMDEX_LOADED(sqlite3_, prepare_v2);
  SKIMDEX_LOADED(sqlite3_, reset);
  SKIMDEX_LOADED(sqlite3_, step);
};

/// Holds off fork() during one call of SQLite, since a child would find SQLite's global locks taken for good.
struct SqliteCall : Sqlite {
  std::shared_lock<std::shared_mutex> no_fork;
};

SqliteCall sqlite() {
  std::shared_lock no_fork = hold_off_fork();
  static const Sqlite kFunctions;
  return {kFunctions, std::move(no_fork)};
}

int close_connection(sqlite3* connection) { return sqlite().close(connection); }
int finalize_statement(sqlite3_stmt* statement) { return sqlite().finalize(statement); }

void check(int status, sqlite3* connection) {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  // All statements are fixed, so SQLite rejects one only if the stored schema is damaged.
  const bool is_damage =
      status == SQLITE_CORRUPT || status == SQLITE_NOTADB || status == SQLITE_ERROR || status == SQLITE_CONSTRAINT;
  fail(is_damage ? ErrorCode::kDamaged : ErrorCode::kFailed, "{}", sqlite().errmsg(connection));
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): the library has been loaded to make the statement
Statement::~Statement() { sqlite().reset(statement_); }

bool Statement::next() {
  const int status = sqlite().step(statement_);
  check(status, sqlite().db_handle(statement_));
  return status == SQLITE_ROW;
}

std::uint64_t Statement::integer(int column) const { return sqlite().column_int64(statement_, column); }
double Statement::real(int column) const { return sqlite().column_double(statement_, column); }

std::string_view Statement::bytes(int column) const {
  const auto* start = static_cast<const char*>(sqlite().column_blob(statement_, column));
  return {start, static_cast<std::size_t>(sqlite().column_bytes(statement_, column))};
}

void Statement::bind(std::uint64_t value) {
  sqlite().bind_int64(statement_, ++bound_, static_cast<sqlite3_int64>(value));
}
void Statement::bind(double value) { sqlite().bind_double(statement_, ++bound_, value); }

void Statement::bind(std::string_view value) {
  // A null pointer would bind NULL.
  check(sqlite().bind_blob64(statement_, ++bound_, value.empty() ? "" : value.begin(), value.size(), SQLITE_TRANSIENT),
        sqlite().db_handle(statement_));
}

Database::Database(const std::string& path) : connection_(nullptr, close_connection) {
  sqlite3* opened = nullptr;
  const int status = sqlite().open_v2(path.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, nullptr);
  connection_.reset(opened);
  check(status, opened);
  sqlite().busy_timeout(opened, kBusyTimeoutMs);
  path_ = sqlite().db_filename(opened, "main");
}

void Database::sync() const { sync_path(path_ + "-wal"); }

bool Database::is_in_transaction() const { return sqlite().get_autocommit(connection_.get()) == 0; }

void Database::transact(const std::function<void()>& work) {
  execute("BEGIN");
  try {
    work();
    execute("COMMIT");
  } catch (const std::exception&) {
    if (is_in_transaction()) execute("ROLLBACK");
    throw;
  }
}

void Database::run_script(const char* sql) {
  check(sqlite().exec(connection_.get(), sql, nullptr, nullptr, nullptr), connection_.get());
}

sqlite3_stmt* Database::prepared(std::string_view sql) {
  if (const auto known = statements_.find(sql); known != statements_.end()) return known->second.get();
  sqlite3_stmt* statement = nullptr;
  check(sqlite().prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &statement, nullptr),
        connection_.get());
  statements_.try_emplace(std::string(sql), statement, finalize_statement);
  return statement;
}

}  // namespace skimdex::cache
