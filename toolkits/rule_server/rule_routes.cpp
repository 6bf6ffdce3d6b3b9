#include <fmt/ranges.h>

#include "rule_server/rule_routes.h"

#include "base/waiting.h"
#include "client/wire.h"
#include "rule_server/rule_service.h"

namespace skimdex {
namespace {

/// A quick POST takes effect even if its sender does not wait for the answer.
constexpr std::chrono::milliseconds kLongestUnwatchedPost{500};
/// Events for all users wait while one user's rules work on a POST.
constexpr std::chrono::seconds kLongestPost{10};

/// Ends the evaluation of posted events, none of which then has any effect.
ScopedWaitCallback watch_post(const Exchange& exchange) {
  return ScopedWaitCallback([&exchange, start = std::chrono::steady_clock::now()] {
    const auto time = std::chrono::steady_clock::now() - start;
    if (exchange.context.is_stopping) refuse(503, "stopping", "the server is stopping");
    if (time > kLongestUnwatchedPost && exchange.request.has_left()) refuse_departed();
    if (time > kLongestPost)
      throw RuleBases::LimitExceeded(ErrorCode::kBadRequest,
                                     fmt::format("the rules took over {} s", kLongestPost.count()));
  });
}

RuleBases& rule_bases_for(RuleService* service, const Exchange& exchange) {
  if (service == nullptr)
    refuse(404, "not_found", "this server keeps no rules; its operator turns them on with --rules");
  // Without tokens, any web page could post here in the user's name.
  const std::string origin = exchange.request.header("origin");
  if (exchange.user.empty() && !origin.empty() && !origin.ends_with("://" + exchange.request.header("host")))
    refuse(403, "forbidden", "pages of other sites may not reach the rules");
  return service->bases();
}

[[noreturn]] void refuse_for_lack_of_rules() {
  refuse(404, "not_found", "you have no rules; PUT them to /api/v1/rules");
}

HttpResponse answer_rules(RuleBases& bases, Exchange& exchange) {
  if (exchange.request.method == "PUT")
    return {200, kJson, fmt::format("{{\"rules\":{}}}\n", bases.put(exchange.user, exchange.body))};
  if (exchange.request.method == "DELETE") {
    if (!bases.remove(exchange.user)) refuse_for_lack_of_rules();
    return {200, kJson, "{\"rules\":0}\n"};
  }
  const std::optional<std::string> yaml = bases.yaml_of(exchange.user);
  if (!yaml) refuse_for_lack_of_rules();
  return {200, exchange.route.content_type, *yaml};
}

HttpResponse answer_firings(RuleBases& bases, Exchange& exchange) {
  const DeliveryQueue::Backlog backlog = bases.backlog(exchange.user);
  return {200, kJson,
          fmt::format("{{\"firings\":[{}],\"undelivered\":{},\"trouble\":{},\"events_missed\":{}}}\n",
                      fmt::join(bases.store().firings_after(exchange.user, exchange.number("after")), ","),
                      backlog.items, backlog.last_error.empty() ? "null" : json_quoted(backlog.last_error),
                      bases.missed_by(exchange.user))};
}

HttpResponse answer_posted_events(RuleBases& bases, Exchange& exchange) {
  if (const DeliveryQueue::Backlog backlog = bases.backlog(exchange.user); backlog.is_full())
    refuse(429, "backlog", "{} of your actions are waiting. {}", backlog.items, backlog.last_error);
  const std::vector<RawRecord> records = records_of_message("the body", exchange.body);
  if (records.size() == 1 && records[0].number == 0) fail(ErrorCode::kBadRequest, "the body: {}", records[0].fault);
  std::optional<RuleBases::Outcome> outcome;
  try {
    const ScopedWaitCallback cancellable = watch_post(exchange);
    outcome = bases.post(exchange.user, records);
  } catch (const RuleBases::LimitExceeded& error) {
    refuse(413, "too_large", "{}, so none of the events was taken; send fewer at once", error.what());
  }
  if (!outcome) refuse_for_lack_of_rules();
  std::vector<std::string> faults;
  std::vector<std::string> firings;
  faults.reserve(outcome->faults.size());
  firings.reserve(outcome->firings.size());
  for (const auto& [line, cause] : outcome->faults)
    faults.push_back(fmt::format(R"({{"line":{},"message":{}}})", line, json_quoted(cause)));
  for (const Firing& firing : outcome->firings) firings.push_back(firing.json(firing.message));
  return {200, kJson,
          fmt::format("{{\"events\":{},\"malformed\":{},\"faults\":[{}],\"firings\":[{}]}}\n", outcome->events,
                      outcome->malformed, fmt::join(faults, ","), fmt::join(firings, ","))};
}

class RuleRoutes final : public Extension {
 public:
  explicit RuleRoutes(const ExtensionHost& host) {
    Context& context = host.context;
    if (!context.options.rules.empty())
      service_.emplace(context.options, host.tokens, context.datasets, context.run, host.log);
  }

  std::vector<Route> routes() override {
    using enum Route::Methods;
    constexpr const char* kYaml = "application/yaml";
    const auto handler = [this](HttpResponse (*answer)(RuleBases&, Exchange&)) {
      return [this, answer](Exchange& exchange) {
        return answer(rule_bases_for(service_ ? &*service_ : nullptr, exchange), exchange);
      };
    };
    const Parameter after{"after", Parameter::Type::kNumber, "Only those with a greater number"};
    return {
        {"rules", "/api/v1/rules", kGetPutOrDelete, handler(answer_rules), kYaml, "Your own rules", {}, true, kYaml},
        {"firings",
         "/api/v1/rules/firings",
         kGet,
         handler(answer_firings),
         kJson,
         "Their latest firings, and the actions that wait",
         {after}},
        {"post",
         "/api/v1/events",
         kPost,
         handler(answer_posted_events),
         kJson,
         "Give your rules events, and get the firings",
         {},
         true,
         kJsonLines}};
  }

 private:
  /// Absent unless the options name a store of rules.
  std::optional<RuleService> service_;
};

}  // namespace

std::unique_ptr<Extension> make_rule_routes(const ExtensionHost& host) { return std::make_unique<RuleRoutes>(host); }

}  // namespace skimdex
