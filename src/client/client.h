#pragma once

#include "client/wire.h"
#include "net/address.h"
#include "net/web_file.h"
#include "skimdex/run_options.h"

namespace skimdex {

/// Something answers at the address, but it may well be some other web server.
struct ForeignServer : Refusal {
  using Refusal::Refusal;
};

/// Speaks to one server, and tries again while the link or the server fails. Thread-safe.
class Client {
 public:
  /// `server` is what comes before /api/.
  explicit Client(std::string server);

  [[nodiscard]] const std::string& server() const { return server_; }
  /// `kind` is "datasets" or "packs".
  [[nodiscard]] std::vector<std::string> names_of(const std::string& kind, const RunOptions& run) const;
  /// `path` starts with /api/.
  [[nodiscard]] std::string get(const std::string& path, const RunOptions& run) const;
  [[nodiscard]] RangeAnswer get_part(const std::string& path, EntryRange bytes) const;
  /// Hands over the data records of the answer. `request` is called for each attempt, and asks for what is missing.
  void call(const std::string& dataset, std::string_view route, const std::function<std::string()>& request,
            const std::function<void(std::string_view)>& on_data, const RunOptions& run) const;

 private:
  /// `attempt` sets its argument when it has got further. It returns an outcome, or throws a Refusal.
  void persist(const std::function<Http::Outcome(bool&)>& attempt, const RunOptions& run) const;

  std::string server_;
  std::chrono::seconds patience_;
  Http http_;
  mutable std::atomic<bool> has_answered_ = false;
};

}  // namespace skimdex
