#include "rules/firing.h"

#include "records/json.h"

namespace skimdex::rules {

std::string Firing::json(std::string_view own_message, std::string_view event) const {
  std::string text = fmt::format(R"({{"id":"{}","number":{},"rule":)", id, number);
  records::append_json_text(rule, text);
  text += fmt::format(R"(,"time":"{}")", records::time_text(time));
  if (key) records::append_json_text(*key, text += R"(,"key":)");
  records::append_json_text(own_message, text += R"(,"message":)");
  if (!event.empty()) text.append(R"(,"event":)").append(event);
  return text += '}';
}

void add_actions(Firing& firing, const Rule& rule, const Event& event, std::uint64_t count) {
  const TextPattern::Lookup lookup = [&](const std::string& name) -> std::optional<FieldValue> {
    // A clock-driven rule was not fired by its remembered event, so that event's time and count are ignored.
    const bool is_own = rule.is_clock_driven() && (name == "time" || name == "count");
    std::list<FieldValue> members;
    if (const FieldValue* field = is_own ? nullptr : records::find_field(event, name, members)) return *field;
    if (name == "time") return records::time_text(firing.time);
    if (name == "count") return static_cast<std::int64_t>(count);
    if (name == "rule") return rule.name;
    if (name == "firing") return firing.id;
    return std::nullopt;
  };
  for (const RuleAction& action : rule.actions) {
    if (action.kind != ActionKind::kLog) continue;
    firing.message += (std::exchange(firing.is_logged, true) ? "; " : "") + action.message->filled(lookup);
  }
  const auto is_log = [](const RuleAction& action) { return action.kind == ActionKind::kLog; };
  if (std::ranges::all_of(rule.actions, is_log)) return;
  const std::string logged = firing.message;
  for (const RuleAction& action : rule.actions) {
    if (action.kind == ActionKind::kLog) continue;
    const std::string message = action.message ? action.message->filled(lookup) : logged;
    if (firing.message.empty()) firing.message = message;
    Delivery& delivery =
        firing.deliveries.emplace_back(Delivery{action.kind, rule.name, firing.id, action.destination});
    delivery.words = filled_words(action, lookup);
    delivery.body = firing.json(message, records::to_json(event));
  }
}

}  // namespace skimdex::rules
