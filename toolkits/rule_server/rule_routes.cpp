#include <fmt/ranges.h>

#include "rule_server/rule_routes.h"

#include "base/waiting.h"
#include "client/wire.h"
#include "rule_server/rule_service.h"

namespace skimdex::rule_server {
namespace {

/// A quick POST takes effect even if its sender does not wait for the answer.
constexpr std::chrono::milliseconds kDisconnectGrace{500};
/// Events for all users wait while one user's rules work on a POST.
constexpr std::chrono::seconds kPostTimeout{10};

/// Aborts a POST's evaluation on shutdown, disconnect or timeout. None of its events then has any effect.
ScopedWaitCallback watch_post(const server::Exchange& exchange) {
  return ScopedWaitCallback([&exchange, start = std::chrono::steady_clock::now()] {
    const auto time = std::chrono::steady_clock::now() - start;
    if (exchange.context.is_stopping) client::refuse(503, "stopping", "the server is stopping");
    if (time > kDisconnectGrace && exchange.request.has_left()) server::refuse_disconnected();
    if (time > kPostTimeout)
      throw rules::RuleBases::LimitExceeded(ErrorCode::kBadRequest,
                                            fmt::format("the rules took over {} s", kPostTimeout.count()));
  });
}

rules::RuleBases& rule_bases_for(RuleService* service, const server::Exchange& exchange) {
  if (service == nullptr)
    client::refuse(404, "not_found", "this server keeps no rules; its operator turns them on with --rules");
  // Without tokens, any web page could post here in the user's name.
  const std::string origin = exchange.request.header("origin");
  if (exchange.user.empty() && !origin.empty() && !origin.ends_with("://" + exchange.request.header("host")))
    client::refuse(403, "forbidden", "pages of other sites may not reach the rules");
  return service->bases();
}

[[noreturn]] void refuse_for_lack_of_rules() {
  client::refuse(404, "not_found", "you have no rules; PUT them to /api/v1/rules");
}

server::HttpResponse answer_rules(rules::RuleBases& bases, server::Exchange& exchange) {
  if (exchange.request.method == "PUT")
    return {200, server::kJson, fmt::format("{{\"rules\":{}}}\n", bases.put(exchange.user, exchange.body))};
  if (exchange.request.method == "DELETE") {
    if (!bases.remove(exchange.user)) refuse_for_lack_of_rules();
    return {200, server::kJson, "{\"rules\":0}\n"};
  }
  const std::optional<std::string> yaml = bases.yaml_of(exchange.user);
  if (!yaml) refuse_for_lack_of_rules();
  return {200, exchange.route.content_type, *yaml};
}

server::HttpResponse answer_firings(rules::RuleBases& bases, server::Exchange& exchange) {
  const rules::DeliveryQueue::Backlog backlog = bases.backlog(exchange.user);
  return {200, server::kJson,
          fmt::format("{{\"firings\":[{}],\"undelivered\":{},\"trouble\":{},\"events_missed\":{}}}\n",
                      fmt::join(bases.store().firings_after(exchange.user, exchange.number("after")), ","),
                      backlog.items, backlog.last_error.empty() ? "null" : server::json_quoted(backlog.last_error),
                      bases.missed_by(exchange.user))};
}

server::HttpResponse answer_posted_events(rules::RuleBases& bases, server::Exchange& exchange) {
  if (const rules::DeliveryQueue::Backlog backlog = bases.backlog(exchange.user); backlog.is_full())
    client::refuse(429, "backlog", "{} of your actions are waiting. {}", backlog.items, backlog.last_error);
  const std::vector<records::RawRecord> records = records::records_of_message("the body", exchange.body);
  if (records.size() == 1 && records[0].number == 0) fail(ErrorCode::kBadRequest, "the body: {}", records[0].fault);
  std::optional<rules::RuleBases::Outcome> outcome;
  try {
    const ScopedWaitCallback cancellable = watch_post(exchange);
    outcome = bases.post(exchange.user, records);
  } catch (const rules::RuleBases::LimitExceeded& error) {
    client::refuse(413, "too_large", "{}, so none of the events was taken; send fewer at once", error.what());
  }
  if (!outcome) refuse_for_lack_of_rules();
  std::vector<std::string> faults;
  std::vector<std::string> firings;
  faults.reserve(outcome->faults.size());
  firings.reserve(outcome->firings.size());
  for (const auto& [line, cause] : outcome->faults)
    faults.push_back(fmt::format(R"({{"line":{},"message":{}}})", line, server::json_quoted(cause)));
  for (const rules::Firing& firing : outcome->firings) firings.push_back(firing.json(firing.message));
  return {200, server::kJson,
          fmt::format("{{\"events\":{},\"malformed\":{},\"faults\":[{}],\"firings\":[{}]}}\n", outcome->events,
                      outcome->malformed, fmt::join(faults, ","), fmt::join(firings, ","))};
}

class RuleRoutes final : public server::Extension {
 public:
  explicit RuleRoutes(const server::ExtensionHost& host) {
    server::Context& context = host.context;
    if (!context.options.rules.empty())
      service_.emplace(context.options, host.tokens, context.datasets, context.run, host.log);
  }

  std::vector<server::Route> routes() override {
    using enum server::Route::Methods;
    constexpr const char* kYaml = "application/yaml";
    const auto handler = [this](server::HttpResponse (*answer)(rules::RuleBases&, server::Exchange&)) {
      return [this, answer](server::Exchange& exchange) {
        return answer(rule_bases_for(service_ ? &*service_ : nullptr, exchange), exchange);
      };
    };
    const verbs::Parameter after{"after", verbs::Parameter::Type::kNumber, "Only those with a greater number"};
    return {
        {"rules", "/api/v1/rules", kGetPutOrDelete, handler(answer_rules), kYaml, "Your own rules", {}, true, kYaml},
        {"firings",
         "/api/v1/rules/firings",
         kGet,
         handler(answer_firings),
         server::kJson,
         "Their latest firings, and the actions that wait",
         {after}},
        {"post",
         "/api/v1/events",
         kPost,
         handler(answer_posted_events),
         server::kJson,
         "Give your rules events, and get the firings",
         {},
         true,
         server::kJsonLines}};
  }

 private:
  /// Absent unless the options name a store of rules.
  std::optional<RuleService> service_;
};

}  // namespace

std::unique_ptr<server::Extension> make_rule_routes(const server::ExtensionHost& host) {
  return std::make_unique<RuleRoutes>(host);
}

}  // namespace skimdex::rule_server
