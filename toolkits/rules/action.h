// A RuleAction is an action as the rule file states it. A Delivery is that action filled in for one firing.
#pragma once

#include "base/serial.h"
#include "rules/text_pattern.h"

namespace skimdex::rules {

/// These values are stored in rule bases, so never renumber them.
enum class ActionKind : std::uint8_t { kLog, kWebhook, kMqtt, kRun };

struct RuleAction {
  ActionKind kind = ActionKind::kLog;
  /// Holds a webhook's HOST:PORT, a broker's address (empty for the server's broker), or a program.
  std::string destination;
  /// Holds the URL, the topic, or the program's arguments.
  std::vector<TextPattern> words;
  std::optional<TextPattern> message;
};

struct Delivery {
  ActionKind kind = ActionKind::kLog;
  std::string rule;
  std::string firing_id;
  std::string destination;
  std::vector<std::string> words;
  /// The body is the firing as JSON.
  std::string body;

  SKIMDEX_FIELDS(kind, rule, firing_id, destination, words, body)
};

/// Limits what the rules on a server may do. Local rules may do anything.
struct ActionPolicy {
  bool is_served = false;
  /// Each entry is HOST:PORT, or HOST for the ports 80 and 443.
  std::vector<std::string> webhook_hosts;
  /// The broker's address is empty if the server has no broker.
  std::string broker;

  /// Throws ErrorCode::kBadRequest if the policy forbids the action.
  void require_allowed(ActionKind kind, const std::string& destination) const;
};

/// These three functions throw ErrorCode::kBadRequest if an event could choose the destination or the code that runs.
RuleAction webhook_action(const std::string& url);
RuleAction mqtt_action(const std::string& address, bool is_served);
/// A relative path to a program is resolved against `folder`.
RuleAction run_action(const std::vector<std::string>& command, const std::string& folder);

/// Fills in the words of `action` for one firing. Field values are escaped, so they cannot act as syntax or options.
std::vector<std::string> filled_words(const RuleAction& action, const TextPattern::Lookup& lookup);

}  // namespace skimdex::rules
