// Plays a trace of requests against the real cache, and against plain LRU over single events with as much room.
// Usage: bench_cache_trace FOLDER SEED. It prints the two hit rates of the recurring requests, and then of all.
#include <iostream>
#include <list>
#include <random>
#include <unordered_map>

#include "cache/cache.h"

namespace skimdex {
namespace {

constexpr std::size_t kEventBytes = 500;
constexpr std::uint64_t kLimitBytes = 10'000'000;
constexpr std::uint64_t kFiles = 4;
constexpr std::uint64_t kSelections = 300;
constexpr int kRequests = 3000;
/// Every so many requests, a skim as large as the cache that nobody repeats; and a change of fashion.
constexpr int kSweepInterval = 50;
constexpr int kFashionInterval = 1000;

class Lru {
 public:
  explicit Lru(std::size_t capacity) : capacity_(capacity) {}

  bool use(std::uint64_t event) {
    const auto [place, is_new] = places_.try_emplace(event);
    if (!is_new) order_.erase(place->second);
    place->second = order_.insert(order_.end(), event);
    if (order_.size() > capacity_) {
      places_.erase(order_.front());
      order_.pop_front();
    }
    return !is_new;
  }

 private:
  std::size_t capacity_;
  std::list<std::uint64_t> order_;
  std::unordered_map<std::uint64_t, std::list<std::uint64_t>::iterator> places_;
};

struct Tally {
  double asked = 0;
  double hits = 0;
  double lru_hits = 0;
};

void play(const std::string& folder, std::uint64_t seed) {
  const RunOptions run{.cache = {.folder = folder, .disk_bytes = kLimitBytes, .ram_bytes = 0}};
  cache::RamCache ram;
  Lru lru(kLimitBytes * 4 / 5 / kEventBytes);
  const auto request = [&](const EntryRanges& entries, Tally& tally) {
    const ScratchFolder scratch(folder);
    ScratchFile file(scratch.path() / "cells");
    cache::Cache cache(run, ram);
    for (std::uint64_t source = 0; source < kFiles; ++source) {
      const EntryRanges missing =
          cache.find(std::to_string(source), entries, {}, [](const std::string&, const EntryRanges&) {});
      if (!missing.empty())
        cache.offer(std::to_string(source), {file.add(std::string(count_entries(missing) * kEventBytes, 'x')), missing},
                    {});
      tally.asked += static_cast<double>(count_entries(entries));
      tally.hits += static_cast<double>(count_entries(entries) - count_entries(missing));
      for (const auto [begin, end] : entries) {
        for (std::uint64_t entry = begin; entry < end; ++entry)
          tally.lru_hits += lru.use(entry * kFiles + source) ? 1 : 0;
      }
    }
    cache.flush();
  };

  std::vector<double> weights(kSelections);
  for (std::size_t rank = 0; rank < kSelections; ++rank) weights[rank] = 1.0 / static_cast<double>(rank + 1);
  std::discrete_distribution<std::uint64_t> zipf(weights.begin(), weights.end());
  std::mt19937_64 random(seed);
  Tally recurring;
  Tally sweeps;
  for (std::uint64_t i = 1; i <= kRequests; ++i) {
    // Each analysis has 100 events of its own in each file, and each run of it cuts some of those away.
    const std::uint64_t first = 100 * ((zipf(random) + i / kFashionInterval * kSelections / 3) % kSelections);
    request({{first, first + 50 + random() % 51}}, recurring);
    const std::uint64_t sweep = kLimitBytes / kEventBytes / kFiles;
    if (i % kSweepInterval == 0) request({{i * sweep, (i + 1) * sweep}}, sweeps);
  }
  const double all = recurring.asked + sweeps.asked;
  std::cout << recurring.hits / recurring.asked << ' ' << recurring.lru_hits / recurring.asked << ' '
            << (recurring.hits + sweeps.hits) / all << ' ' << (recurring.lru_hits + sweeps.lru_hits) / all << '\n';
}

}  // namespace
}  // namespace skimdex

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: bench_cache_trace FOLDER SEED");
  skimdex::play(argv[1], std::stoull(argv[2]));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
