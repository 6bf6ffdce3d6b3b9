#include "cache/database.h"

#include <sqlite3.h>

namespace skimdex {
namespace {

constexpr int kLockPatienceMs = 20'000;

void check(int status, sqlite3* connection) {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  // The statements are fixed, so one that is refused has met a schema that is not as it was written.
  const bool is_damage =
      status == SQLITE_CORRUPT || status == SQLITE_NOTADB || status == SQLITE_ERROR || status == SQLITE_CONSTRAINT;
  fail(is_damage ? ErrorCode::kDamaged : ErrorCode::kFailed, "{}", sqlite3_errmsg(connection));
}

}  // namespace

Statement::~Statement() { sqlite3_reset(statement_); }

bool Statement::next() {
  const int status = sqlite3_step(statement_);
  check(status, sqlite3_db_handle(statement_));
  return status == SQLITE_ROW;
}

std::uint64_t Statement::integer(int column) const { return sqlite3_column_int64(statement_, column); }
double Statement::real(int column) const { return sqlite3_column_double(statement_, column); }

std::string_view Statement::bytes(int column) const {
  const auto* start = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {start, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

void Statement::bind(std::uint64_t value) {
  sqlite3_bind_int64(statement_, ++bound_, static_cast<sqlite3_int64>(value));
}
void Statement::bind(double value) { sqlite3_bind_double(statement_, ++bound_, value); }

void Statement::bind(std::string_view value) {
  // A null pointer would bind NULL.
  check(sqlite3_bind_blob64(statement_, ++bound_, value.empty() ? "" : value.begin(), value.size(), SQLITE_TRANSIENT),
        sqlite3_db_handle(statement_));
}

Database::Database(const std::string& path) : connection_(nullptr, sqlite3_close) {
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, nullptr);
  connection_.reset(opened);
  check(status, opened);
  sqlite3_busy_timeout(opened, kLockPatienceMs);
}

bool Database::is_in_transaction() const { return sqlite3_get_autocommit(connection_.get()) == 0; }

void Database::run_script(const char* sql) {
  check(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr), connection_.get());
}

sqlite3_stmt* Database::prepared(std::string_view sql) {
  if (const auto known = statements_.find(sql); known != statements_.end()) return known->second.get();
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &statement, nullptr),
        connection_.get());
  statements_.try_emplace(sql, statement, sqlite3_finalize);
  return statement;
}

}  // namespace skimdex
