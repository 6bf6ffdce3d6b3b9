#include "execute/claims.h"

#include "base/ranges.h"
#include "base/report.h"

namespace skimdex::execute {

Claims::Claim::Claim(Claims& claims, Wanted wanted, const RunOptions& run) : claims_(claims) {
  const auto overlaps = [&](const Wanted& held) {
    return std::ranges::any_of(wanted, [&](const auto& own) {
      const auto other = held.find(own.first);
      return other != held.end() && !intersection(own.second, other->second).empty();
    });
  };
  std::unique_lock lock(claims.mutex_);
  for (; std::ranges::any_of(claims.held_, overlaps); throw_if_cancelled(run))
    claims.released_.wait_for(lock, std::chrono::milliseconds(100));
  own_ = claims.held_.insert(claims.held_.end(), std::move(wanted));
}

Claims::Claim::~Claim() {
  const std::scoped_lock lock(claims_.mutex_);
  claims_.held_.erase(own_);
  claims_.released_.notify_all();
}

}  // namespace skimdex::execute
