#include "rule_server/rule_service.h"

#include "records/json.h"
#include "server/routes.h"

namespace skimdex::rule_server {
namespace {

using namespace std::chrono_literals;

rules::ActionPolicy policy_of(const server::ServerOptions& options) {
  for (const std::string& host : options.webhook_hosts) {
    if (records::Endpoint::of(host).path.size() > 1)
      fail(ErrorCode::kBadRequest, "--webhook-host takes HOST or HOST:PORT, and not {}", host);
  }
  if (!options.mqtt.empty() && !records::mqtt_endpoint(options.mqtt).path.empty())
    records::require_topic(records::mqtt_endpoint(options.mqtt).path, true);
  return {true, options.webhook_hosts, options.mqtt};
}

rules::RuleBases::UserStatus user_status_in(server::TokenFile* tokens, const std::string& user) {
  using enum rules::RuleBases::UserStatus;
  // Without tokens, the one user is the server's owner, who has no name.
  if (tokens == nullptr) return user.empty() ? kAdmitted : kRemoved;
  const server::TokenFile::Listing listing = tokens->look_up(user);
  return !listing.has_user ? kRemoved : listing.is_readable ? kAdmitted : kUnconfirmed;
}

}  // namespace

RuleService::RuleService(const server::ServerOptions& options, server::TokenFile* tokens,
                         server::ServedDatasets& datasets, const RunOptions& run,
                         std::function<void(const std::string&)> log)
    : datasets_(datasets),
      run_(run),
      log_(std::move(log)),
      bases_(options.rules, policy_of(options), std::bind_front(user_status_in, tokens), log_) {
  if (!options.mqtt.empty() && !records::mqtt_endpoint(options.mqtt).path.empty()) {
    const records::Endpoint broker = records::mqtt_endpoint(options.mqtt);
    const auto on_message = [this](const std::string& topic, std::string_view payload) {
      take_message(topic, payload);
    };
    subscriber_.emplace(broker, records::MqttClient::Subscription{broker.path, "skimdex" + bases_.store().name(),
                                                                  on_message, log_, [this] { bases_.store().sync(); }});
    try {
      subscriber_->require_ready();
    } catch (const Error& error) {
      log_(fmt::format("warning: trying again for {}", error.what()));
    }
  }
  // Record the current versions now, so that any version indexed after the server starts is announced.
  if (options.upstream.empty() && !bases_.store().known_version("")) announce_versions();
  threads_.emplace_back([this] { repeat(50ms, [this] { bases_.tick(); }); });
  threads_.emplace_back(
      [this, pause = options.upstream.empty() ? 500ms : 10'000ms] { repeat(pause, [this] { announce_versions(); }); });
}

RuleService::~RuleService() {
  std::unique_lock lock(mutex_);
  is_closing_ = true;
  closing_.notify_all();
  lock.unlock();
  for (std::thread& thread : threads_) thread.join();
}

void RuleService::repeat(std::chrono::milliseconds pause, const std::function<void()>& work) {
  std::string last_failure;
  for (bool is_last = false; !is_last;) {
    try {
      work();
      last_failure.clear();
    } catch (const std::exception& error) {
      if (std::exchange(last_failure, error.what()) != error.what()) log_("warning: rules: " + last_failure);
    }
    std::unique_lock lock(mutex_);
    is_last = closing_.wait_for(lock, pause, [&] { return is_closing_; });
  }
}

void RuleService::announce_versions() {
  const std::map<std::string, std::uint64_t> latest = datasets_.latest_versions(run_);
  if (!bases_.store().known_version("")) return bases_.store().note_versions(latest);
  for (const auto& [dataset, version] : latest) {
    const std::uint64_t known = *bases_.store().known_version(dataset);
    // A dataset that was made anew counts from 1 again.
    for (std::uint64_t next = known > version ? version : known + 1; next <= version; ++next) announce(dataset, next);
  }
}

void RuleService::announce(const std::string& dataset, std::uint64_t version) {
  Event event;
  event.set("type", std::string("dataset"));
  event.set("dataset", dataset);
  event.set("version", version);
  try {
    const std::shared_ptr<const tag_index::Snapshot> snapshot =
        datasets_.find({dataset, version}, run_).dataset->snapshot;
    event.set("events", std::uint64_t{snapshot->events()});
    event.set("files", std::uint64_t{snapshot->manifest().files});
  } catch (const Error& error) {
    log_(fmt::format("warning: rules hear of version {} of {} without its size: {}", version, dataset, error.what()));
  }
  bases_.broadcast(records::records_of_message(dataset, records::to_json(event)));
  bases_.store().note_versions({{dataset, version}});
}

void RuleService::take_message(const std::string& topic, std::string_view payload) {
  // These topics carry each user's own firings, which other users must not see.
  if (topic.starts_with(rules::kFiringTopics)) return;
  const std::map<std::uint64_t, std::string> faults =
      bases_.broadcast(records::records_of_message(topic, payload, topic));
  if (faults.empty() || std::chrono::steady_clock::now() - last_fault_told_ < 1s) return;
  last_fault_told_ = std::chrono::steady_clock::now();
  log_(fmt::format("a message on {}, line {}: {}", server::json_quoted(topic), faults.begin()->first,
                   server::json_quoted(faults.begin()->second)));
}

}  // namespace skimdex::rule_server
