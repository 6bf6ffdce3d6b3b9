#include "server/kept_skims.h"

namespace skimdex::server {
namespace {

constexpr std::chrono::minutes kSkimIdleTimeout{30};
/// Small outputs hardly count against the scratch quota, but each has a folder.
constexpr std::size_t kMaxSkims = 1024;

}  // namespace

std::shared_ptr<const KeptSkim> KeptSkims::find(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = skims_.find(key);
  if (found == skims_.end()) return nullptr;
  found->second.used = Clock::now();
  return found->second.value;
}

void KeptSkims::add(const std::string& key, std::shared_ptr<const KeptSkim> skim) {
  std::unique_lock lock(mutex_);
  skims_[key] = {std::move(skim)};
  const bool is_full = skims_.size() > kMaxSkims;
  lock.unlock();
  if (is_full) drop_one();
}

std::uint64_t KeptSkims::version_read_by(const std::string& reader) {
  const std::scoped_lock lock(mutex_);
  const auto found = versions_.find(reader);
  return found == versions_.end() ? 0 : found->second.value;
}

void KeptSkims::note_reader(const std::string& reader, std::uint64_t version) {
  const std::scoped_lock lock(mutex_);
  versions_[reader] = {version};
}

bool KeptSkims::drop_one() {
  const std::scoped_lock lock(mutex_);
  auto oldest = skims_.end();
  for (auto skim = skims_.begin(); skim != skims_.end(); ++skim) {
    if (skim->second.value.use_count() == 1 && (oldest == skims_.end() || skim->second.used < oldest->second.used))
      oldest = skim;
  }
  if (oldest == skims_.end()) return false;
  skims_.erase(oldest);
  return true;
}

void KeptSkims::drop_idle() {
  const auto is_idle = [now = Clock::now()](const auto& entry) { return now - entry.second.used > kSkimIdleTimeout; };
  const std::scoped_lock lock(mutex_);
  std::erase_if(skims_, is_idle);
  std::erase_if(versions_, is_idle);
}

}  // namespace skimdex::server
