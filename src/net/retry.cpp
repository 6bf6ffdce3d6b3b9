#include "net/retry.h"

#include <map>
#include <mutex>
#include <optional>

#include "base/environment.h"
#include "base/waiting.h"
#include "net/per_process.h"

namespace skimdex::net {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kFirstRetryPause{200};
constexpr std::chrono::seconds kOutageMemory{30};
constexpr int kLongestWaitInTimeouts = 20;

struct Outage {
  Clock::time_point seen;
  std::string message;
  /// Whether the last try waited long. If it failed at once, another costs little, and finds a server that is back.
  bool is_silent = false;
};

class Outages {
 public:
  std::optional<Outage> recent(std::string_view server) {
    const std::scoped_lock lock(mutex_);
    const auto found = last_.find(server);
    if (found == last_.end() || Clock::now() - found->second.seen > kOutageMemory) return std::nullopt;
    return found->second;
  }

  void note(std::string_view server, Outage outage) {
    const std::scoped_lock lock(mutex_);
    last_[std::string(server)] = std::move(outage);
  }

  void forget(std::string_view server) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = last_.find(server); found != last_.end()) last_.erase(found);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Outage, std::less<>> last_;
};

Outages& outages() {
  static const PerProcess<Outages> kOutages;
  return kOutages.get();
}

/// Thrown without a request, for a server that was recently given up.
struct StillDown : Error {
  explicit StillDown(const Outage& outage) : Error(ErrorCode::kUnreachable, outage.message) {}
};

/// Records an outage, unless the server answers a probe: then only this file, or one data server, may be stuck.
void give_up(const ServerDown& error, Clock::duration waited) {
  if (error.answers && error.answers()) return outages().forget(error.server);
  outages().note(error.server, {Clock::now(), error.what(), waited >= std::chrono::milliseconds(900)});
}

}  // namespace

std::chrono::seconds storage_timeout() {
  return std::chrono::seconds(env_number("SKIMDEX_STORAGE_TIMEOUT", 30, 60'000));
}

std::chrono::seconds longest_storage_wait() { return kLongestWaitInTimeouts * storage_timeout(); }

unsigned max_open_files() { return env_number("SKIMDEX_OPEN_FILES", 100, 1'000'000); }

void with_retries(std::string_view server, const std::function<void()>& attempt) {
  require_not_given_up(server);
  const bool was_down = outages().recent(server).has_value();
  const unsigned max_tries = env_number("SKIMDEX_STORAGE_TRIES", 6, 1000);
  for (unsigned tries = 1;; ++tries) {
    const bool is_last = tries >= max_tries;
    std::chrono::milliseconds pause = kFirstRetryPause * (1 << std::min(tries - 1, 6U));
    const Clock::time_point start = Clock::now();
    try {
      attempt();
      if (was_down) outages().forget(server);
      return;
    } catch (const StillDown&) {
      if (is_last) throw;
      // The redirector may choose another data server next time, but waiting would not help.
      pause = {};
    } catch (const ServerDown& error) {
      if (is_last || (was_down && error.server == server)) {
        give_up(error, Clock::now() - start);
        throw;
      }
      if (error.server != server && outages().recent(error.server)) pause = {};
    } catch (const ServerBusy& error) {
      if (is_last || error.pause > longest_storage_wait()) throw;
      pause = std::max<std::chrono::milliseconds>(pause, error.pause);
    } catch (const Error& error) {
      if (is_last || error.code() != ErrorCode::kUnreachable) throw;
    }
    pause_with_jitter(pause);
  }
}

void require_not_given_up(std::string_view server) {
  if (const std::optional<Outage> known = outages().recent(server); known && known->is_silent) throw StillDown(*known);
}

void fail_denied(std::string_view server, std::string_view cause, std::string_view advice) {
  fail(ErrorCode::kDenied, "{} refuses the credentials, which may have expired ({}); {}", server, cause, advice);
}

}  // namespace skimdex::net
