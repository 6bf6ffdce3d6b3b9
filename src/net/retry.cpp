#include "net/retry.h"

#include <map>
#include <mutex>
#include <optional>

#include "base/environment.h"
#include "base/waiting.h"

namespace skimdex {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kFirstRetryPause{200};
constexpr std::chrono::seconds kOutageMemory{30};

struct Outage {
  Clock::time_point seen;
  std::string message;
  /// Else one more try costs little, and finds a server that is back.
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

 private:
  std::mutex mutex_;
  std::map<std::string, Outage, std::less<>> last_;
};

}  // namespace

std::chrono::seconds storage_patience() { return std::chrono::seconds(setting("SKIMDEX_STORAGE_TIMEOUT", 30, 60'000)); }

unsigned most_open_files() { return setting("SKIMDEX_OPEN_FILES", 100, 1'000'000); }

void with_retries(std::string_view server, const std::function<void()>& attempt) {
  static Outages outages;
  const std::optional<Outage> known = outages.recent(server);
  if (known && known->is_silent) throw ServerDown(known->message);
  const unsigned most_tries = setting("SKIMDEX_STORAGE_TRIES", 6, 1000);
  for (unsigned tries = 1;; ++tries) {
    const Clock::time_point start = Clock::now();
    try {
      attempt();
      if (known) outages.note(server, {});
      return;
    } catch (const ServerDown& error) {
      if (known || tries >= most_tries) {
        outages.note(server, {Clock::now(), error.what(), Clock::now() - start > std::chrono::seconds(1)});
        throw;
      }
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kUnreachable || tries >= most_tries) throw;
    }
    pause_for_at_least(kFirstRetryPause * (1 << std::min(tries - 1, 6U)));
  }
}

void fail_denied(std::string_view server, std::string_view cause, std::string_view advice) {
  fail(ErrorCode::kDenied, "{} refuses the credentials, which may have expired ({}); {}", server, cause, advice);
}

}  // namespace skimdex
