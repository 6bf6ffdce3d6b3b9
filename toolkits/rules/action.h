// What a rule does: as it is written, and as it is carried out for one firing.
#pragma once

#include "base/serial.h"
#include "rules/text_pattern.h"

namespace skimdex {

/// Stored in rule bases: never renumber.
enum class ActionKind : std::uint8_t { kLog, kWebhook, kMqtt, kRun };

struct RuleAction {
  ActionKind kind = ActionKind::kLog;
  /// A webhook's HOST:PORT; a broker's address, which is empty for the server's own; or a program.
  std::string destination;
  /// The URL, the topic, or the program's arguments.
  std::vector<TextPattern> words;
  std::optional<TextPattern> message;
};

struct Delivery {
  ActionKind kind = ActionKind::kLog;
  std::string rule;
  std::string firing_id;
  std::string destination;
  std::vector<std::string> words;
  /// The firing, as JSON.
  std::string body;

  SKIMDEX_FIELDS(kind, rule, firing_id, destination, words, body)
};

/// What an operator lets the rules of a server do. Local rules may do anything.
struct ActionPolicy {
  bool is_served = false;
  /// HOST, for its usual ports, or HOST:PORT.
  std::vector<std::string> webhook_hosts;
  /// Empty if it has none.
  std::string broker;

  /// Throws ErrorCode::kBadRequest.
  void require_allowed(ActionKind kind, const std::string& destination) const;
};

/// These three throw ErrorCode::kBadRequest if an event could choose where the action goes, or what runs.
RuleAction webhook_action(const std::string& url);
RuleAction mqtt_action(const std::string& address, bool is_served);
/// A program with a relative path is looked for from `folder`.
RuleAction run_action(const std::vector<std::string>& command, const std::string& folder);

/// The words of `action` for one firing, with the event's text escaped so that it stays text.
std::vector<std::string> filled_words(const RuleAction& action, const TextPattern::Lookup& lookup);

}  // namespace skimdex
