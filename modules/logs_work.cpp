#include "logs/log_work.h"
#include "tasks/toolkit.h"

void skimdex_toolkit_work(std::string_view work, const skimdex::Heartbeat& heartbeat, std::string& answer) {
  using namespace skimdex;
  LogAnswer all;
  const auto keep = [&](KeyedCounts&& counts) { std::ranges::move(counts, std::back_inserter(all.counts)); };
  all.troubles = do_log_work(decode<LogWork>(work), keep, heartbeat);
  answer = encode(all);
}
