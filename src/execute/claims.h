#pragma once

#include <condition_variable>
#include <list>
#include <map>
#include <mutex>

#include "base/source.h"
#include "skimdex/run_options.h"

namespace skimdex::execute {

/// Tracks what is being fetched, so that other requests for it wait and then find it in the cache. Thread-safe.
class Claims {
 public:
  /// Maps cache keys to entries.
  using Wanted = std::map<std::string, EntryRanges>;

  class Claim {
   public:
    /// Waits until it can claim all of `wanted` at once, so that claims cannot deadlock.
    Claim(Claims& claims, Wanted wanted, const RunOptions& run);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

   private:
    Claims& claims_;
    std::list<Wanted>::iterator own_;
  };

 private:
  std::mutex mutex_;
  std::condition_variable released_;
  std::list<Wanted> held_;
};

}  // namespace skimdex::execute
