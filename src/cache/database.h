// A thin wrapper of SQLite. A damaged database throws ErrorCode::kDamaged, and any other failure kFailed.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "base/fail.h"

struct sqlite3;
struct sqlite3_stmt;

namespace skimdex::cache {

/// Steps through the rows of one statement. The result of bytes() is valid until the next row.
class Statement {
 public:
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement();

  bool next();
  [[nodiscard]] std::uint64_t integer(int column) const;
  [[nodiscard]] double real(int column) const;
  [[nodiscard]] std::string_view bytes(int column) const;

 private:
  friend class Database;
  template <typename... Values>
  explicit Statement(sqlite3_stmt* statement, const Values&... values) : statement_(statement) {
    (bind(values), ...);
  }

  void bind(std::uint64_t value);
  void bind(double value);
  void bind(std::string_view value);

  sqlite3_stmt* statement_;
  int bound_ = 0;
};

class Database {
 public:
  explicit Database(const std::string& path);

  /// Each `sql` is prepared only once. At most one Statement of it may exist at a time.
  template <typename... Values>
  Statement query(std::string_view sql, const Values&... values) {
    return Statement(prepared(sql), values...);
  }
  template <typename... Values>
  void execute(std::string_view sql, const Values&... values) {
    query(sql, values...).next();
  }
  /// Returns the first column of the first row, or 0 if there is no row.
  template <typename... Values>
  std::uint64_t number(std::string_view sql, const Values&... values) {
    Statement rows = query(sql, values...);
    return rows.next() ? rows.integer(0) : 0;
  }
  [[nodiscard]] bool is_in_transaction() const;
  /// Commits all that `work` changes, or none of it if that throws.
  void transact(const std::function<void()>& work);
  /// Makes all commits so far survive a power cut, in WAL mode with `synchronous = NORMAL`. One call serves any number
  /// of them. Unlike the other methods, it is thread-safe.
  void sync() const;
  void run_script(const char* sql);

 private:
  sqlite3_stmt* prepared(std::string_view sql);

  /// The path as SQLite reports it, with symbolic links resolved.
  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>, std::less<>> statements_;
};

}  // namespace skimdex::cache
