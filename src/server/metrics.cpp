#include "server/metrics.h"

#include "server/context.h"

namespace skimdex::server {
namespace {

class Exposition {
 public:
  void start(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    text_ += fmt::format("# HELP skimdex_{0} {2}\n# TYPE skimdex_{0} {1}\n", name, type, help);
  }
  /// `suffix` holds the labels.
  void add(std::string_view suffix, auto value) { text_ += fmt::format("skimdex_{}{} {}\n", name_, suffix, value); }
  std::string take() { return std::move(text_); }

 private:
  std::string_view name_;
  std::string text_;
};

}  // namespace

void Metrics::note_end(const std::string& route, int status, std::uint64_t bytes, double seconds) {
  const std::scoped_lock lock(mutex_);
  Totals& totals = routes_[route];
  ++totals.by_status[status];
  ++totals.requests;
  totals.bytes += bytes;
  totals.seconds += seconds;
  for (std::size_t i = 0; i < kBucketSeconds.size(); ++i) totals.buckets[i] += seconds <= kBucketSeconds[i] ? 1 : 0;
  --open_;
}

std::string Metrics::text(Context& context) {
  std::unique_lock lock(mutex_);
  const std::map<std::string, Totals> routes = routes_;
  lock.unlock();
  Exposition out;
  out.start("requests_total", "counter", "Requests that have ended.");
  for (const auto& [route, totals] : routes) {
    for (const auto& [status, count] : totals.by_status)
      out.add(fmt::format(R"({{route="{}",status="{}"}})", route, status), count);
  }
  out.start("sent_bytes_total", "counter", "Bytes of their bodies.");
  for (const auto& [route, totals] : routes) out.add(fmt::format(R"({{route="{}"}})", route), totals.bytes);
  out.start("request_seconds", "histogram", "Their times.");
  for (const auto& [route, totals] : routes) {
    for (std::size_t i = 0; i < kBucketSeconds.size(); ++i)
      out.add(fmt::format(R"(_bucket{{route="{}",le="{}"}})", route, kBucketSeconds[i]), totals.buckets[i]);
    out.add(fmt::format(R"(_bucket{{route="{}",le="+Inf"}})", route), totals.requests);
    out.add(fmt::format(R"(_sum{{route="{}"}})", route), totals.seconds);
    out.add(fmt::format(R"(_count{{route="{}"}})", route), totals.requests);
  }
  out.start("open_requests", "gauge", "Requests that have not ended, with this one.");
  out.add("", open_requests());
  const std::array loads{std::pair("query", context.queries.load()), std::pair("transfer", context.transfers.load()),
                         std::pair("skim", context.skims.load())};
  out.start("jobs", "gauge", "Work that runs or waits.");
  for (const auto& [kind, load] : loads) {
    out.add(fmt::format(R"({{kind="{}",state="running"}})", kind), load.running);
    out.add(fmt::format(R"({{kind="{}",state="waiting"}})", kind), load.waiting);
  }
  out.start("preemptions_total", "counter", "Work that gave way to other work, and had to start over.");
  for (const auto& [kind, load] : loads) out.add(fmt::format(R"({{kind="{}"}})", kind), load.preemptions);
  out.start("shared_requests_total", "counter", "Requests that took the answer of an equal one that was under way.");
  out.add("", context.shared_jobs.joined());
  out.start("events_total", "counter",
            "Entries of any tree that were found in the cache, or fetched from files or upstream.");
  out.add(R"({from="cache"})", context.resources->events_from_cache.load());
  out.add(R"({from="source"})", context.resources->events_fetched.load());
  out.start("scratch_bytes", "gauge", "Scratch disk that answers hold.");
  out.add("", context.scratch.used_bytes());
  return out.take();
}

}  // namespace skimdex::server
