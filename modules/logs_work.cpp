#include "logs/log_work.h"
#include "logs/sorted_sums.h"
#include "tasks/toolkit.h"

void skimdex_toolkit_work(std::string_view work, const skimdex::Heartbeat& heartbeat, std::string& answer) {
  using namespace skimdex;
  logs::LogAnswer all;
  logs::SortedSums sums;
  const auto keep = [&](logs::KeyedCounts&& counts) { sums.add(std::move(counts)); };
  all.errors = logs::do_log_work(decode<logs::LogWork>(work), {}, keep, heartbeat);
  sums.finish([&](const logs::KeyedCount& sum) {
    heartbeat();
    all.counts.push_back(sum);
  });
  answer = encode(all);
}
