#pragma once

#include "client/wire.h"
#include "net/address.h"
#include "net/web_file.h"
#include "skimdex/run_options.h"

namespace skimdex::client {

/// Thrown when the server at the address may well be some web server other than skimdex.
struct ForeignServer : Refusal {
  using Refusal::Refusal;
};

/// Sends requests to one skimdex server, and retries them after transient failures. Thread-safe.
class Client {
 public:
  /// A site has clients of its own, who should hear soon if its upstream server is down.
  enum class Role : std::uint8_t { kUser, kSite };

  /// `server` is the part of the URL before /api/.
  explicit Client(std::string server, Role role = Role::kUser);

  [[nodiscard]] const std::string& server() const { return server_; }
  /// Returns the names of what the server serves. `kind` is "datasets" or "packs".
  [[nodiscard]] std::vector<std::string> names_of(const std::string& kind, const RunOptions& run) const;
  /// Returns the body of the response to a GET of `path`, which starts with /api/.
  [[nodiscard]] std::string get(const std::string& path, const RunOptions& run) const;
  [[nodiscard]] net::RangeAnswer get_part(const std::string& path, EntryRange bytes) const;
  /// Passes the answer's data records to `on_data`. Each attempt calls `request` to encode what is still missing.
  void call(const std::string& dataset, std::string_view route, const std::function<std::string()>& request,
            const std::function<void(std::string_view)>& on_data, const RunOptions& run) const;

 private:
  /// `attempt` returns an outcome or throws a Refusal. It sets its argument on progress, which resets the timeout.
  void send_with_retries(const std::function<net::Http::Outcome(bool&)>& attempt, const RunOptions& run) const;

  std::string server_;
  std::chrono::seconds timeout_;
  /// How long it tries a server that does not answer, unless a transfer is under way.
  std::chrono::seconds timeout_if_down_;
  net::Http http_;
  mutable std::atomic<bool> has_answered_ = false;
};

}  // namespace skimdex::client
