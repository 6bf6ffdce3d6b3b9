#include "logs/log_work.h"
#include "logs/sorted_sums.h"
#include "tasks/toolkit.h"

void skimdex_toolkit_work(std::string_view work, const skimdex::Heartbeat& heartbeat, std::string& answer) {
  using namespace skimdex;
  LogAnswer all;
  SortedSums sums;
  const auto keep = [&](KeyedCounts&& counts) { sums.add(std::move(counts)); };
  all.errors = do_log_work(decode<LogWork>(work), {}, keep, heartbeat);
  sums.finish([&](const KeyedCount& sum) {
    heartbeat();
    all.counts.push_back(sum);
  });
  answer = encode(all);
}
