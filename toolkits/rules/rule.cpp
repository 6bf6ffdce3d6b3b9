#include "rules/rule.h"

#include <set>

#include "base/checksum.h"
#include "base/file.h"
#include "base/text.h"
#include "profile/yaml_value.h"

namespace skimdex::rules {
namespace {

constexpr std::size_t kMaxRules = 10'000;
constexpr std::size_t kMaxActions = 16;
constexpr std::uint64_t kGreatestCount = 10'000;
/// This limits the expanded text, because YAML aliases let a short file stand for a huge one.
constexpr std::size_t kMaxRuleBytes = 4 << 20;

class RuleReader {
 public:
  explicit RuleReader(const RuleReadOptions& options) : options_(options) {}

  Rule rule_in(const profile::YamlValue& item) {
    Rule rule;
    std::optional<profile::YamlValue> count;
    const auto duration_to = [](records::Nanoseconds& length) {
      return [&length](const profile::YamlValue& value) {
        value.check([&length, text = value.text()] { length = records::duration_in(text); });
      };
    };
    const auto types_to = [this](std::vector<std::string>& types) {
      return [this, &types](const profile::YamlValue& value) { types = types_in(value); };
    };
    item.read_members({{"name", [&](const profile::YamlValue& value) { rule.name = text_of(value); }},
                       {"on", types_to(rule.on)},
                       {"if", [&](const profile::YamlValue& value) { rule.condition = condition_in(value); }},
                       {"per", [&](const profile::YamlValue& value) { rule.per = text_of(value); }},
                       {"after", types_to(rule.after)},
                       {"until", types_to(rule.until)},
                       {"every", duration_to(rule.every)},
                       {"cooldown", duration_to(rule.cooldown)},
                       {"for", duration_to(rule.holds_for)},
                       {"count", [&](const profile::YamlValue& value) { rule.count = count_in(count.emplace(value)); }},
                       {"within", duration_to(rule.within)},
                       {"silent", duration_to(rule.silent)},
                       {"do", [&](const profile::YamlValue& value) { rule.actions = actions_in(value); }}});
    if (rule.name.empty()) item.refuse("this rule has no name");
    if (!names_.insert(rule.name).second) item.refuse("two rules are named " + rule.name);
    if (const char* problem = validation_error(rule, count.has_value()))
      item.refuse(fmt::format("the rule {}: {}", rule.name, problem));
    return rule;
  }

 private:
  static const char* validation_error(const Rule& rule, bool has_count) {
    if (rule.actions.empty()) return "it has no actions under `do`";
    if (rule.within > 0 && !has_count) return "`within` goes with `count`";
    if (!rule.until.empty() && rule.after.empty()) return "`until` goes with `after`";
    if (rule.holds_for > 0 && !rule.condition) return "`for` needs an `if`";
    if (rule.holds_for > 0 && has_count) return "it may have `for` or `count`, and not both";
    if (rule.every > 0 && rule.silent > 0) return "it may have `every` or `silent`, and not both";
    if (rule.is_clock_driven() && (rule.cooldown > 0 || rule.holds_for > 0 || has_count || !rule.after.empty()))
      return "`every` and `silent` go with none of `cooldown`, `for`, `count` and `after`";
    return nullptr;
  }

  std::string text_of(const profile::YamlValue& value) {
    std::string text = value.text();
    bytes_ += text.size() + 1;
    if (bytes_ > kMaxRuleBytes)
      value.refuse(fmt::format("the rules hold more than {} MiB of text", kMaxRuleBytes >> 20));
    return text;
  }

  std::vector<std::string> texts_of(const profile::YamlValue& value) {
    std::vector<std::string> texts;
    for (const profile::YamlValue& item : value.items()) texts.push_back(text_of(item));
    if (texts.empty()) value.refuse(value.key() + " has no value");
    return texts;
  }

  std::vector<std::string> types_in(const profile::YamlValue& value) {
    std::vector<std::string> types = texts_of(value);
    if (types.size() == 1) types = value.texts();
    std::ranges::sort(types);
    types.erase(std::unique(types.begin(), types.end()), types.end());
    return types;
  }

  std::shared_ptr<const records::FieldExpression> condition_in(const profile::YamlValue& value) {
    std::shared_ptr<const records::FieldExpression> condition;
    const std::string text = text_of(value);
    value.check([&] {
      condition = std::make_shared<const records::FieldExpression>(text, records::FieldExpression::Use::kCut,
                                                                   std::make_shared<const records::ObjectNames>());
    });
    return condition;
  }

  static std::uint64_t count_in(const profile::YamlValue& value) {
    const std::uint64_t count = skimdex::count_in(value.text()).value_or(0);
    if (count < 1 || count > kGreatestCount)
      value.refuse(fmt::format("count takes a whole number from 1 to {}", kGreatestCount));
    return count;
  }

  RuleAction action_in(const profile::YamlValue& item) {
    std::vector<RuleAction> actions;
    std::optional<TextPattern> message;
    const auto read_message = [&](const profile::YamlValue& value) {
      if (message) value.refuse("a log has its message already");
      value.check([&, text = text_of(value)] { message.emplace(text); });
    };
    const auto read_target = [&](const profile::YamlValue& value) {
      const std::vector<std::string> words = value.key() == "run" ? texts_of(value) : std::vector{text_of(value)};
      value.check([&] {
        actions.push_back(value.key() == "run"    ? run_action(words, options_.folder)
                          : value.key() == "mqtt" ? mqtt_action(words[0], options_.is_served)
                                                  : webhook_action(words[0]));
        if (options_.policy != nullptr)
          options_.policy->require_allowed(actions.back().kind, actions.back().destination);
      });
    };
    const auto read_log = [&](const profile::YamlValue& value) {
      read_message(value);
      actions.emplace_back();
    };
    item.read_members({{"log", read_log},
                       {"webhook", read_target},
                       {"mqtt", read_target},
                       {"run", read_target},
                       {"message", read_message}});
    if (actions.size() != 1)
      item.refuse("each item under `do` starts with a dash, and is one of log, webhook, mqtt and run");
    actions[0].message = std::move(message);
    return std::move(actions[0]);
  }

  std::vector<RuleAction> actions_in(const profile::YamlValue& value) {
    const std::vector<profile::YamlValue> items = value.items();
    if (items.size() > kMaxActions) value.refuse(fmt::format("a rule has at most {} actions", kMaxActions));
    std::vector<RuleAction> actions;
    actions.reserve(items.size());
    for (const profile::YamlValue& item : items) actions.push_back(action_in(item));
    return actions;
  }

  const RuleReadOptions& options_;
  std::set<std::string> names_;
  std::size_t bytes_ = 0;
};

}  // namespace

std::string Rule::mark() const {
  return digest(encode(name) + encode(on) + encode(condition ? condition->text() : "") + encode(per) + encode(after) +
                encode(until) + encode(every) + encode(holds_for) + encode(count) + encode(within) +
                (silent > 0 ? encode(silent) : ""));
}

std::vector<std::string> Rule::placeholder_fields() const {
  std::vector<std::string> names;
  const auto add_placeholders = [&](const TextPattern& pattern) {
    std::ranges::transform(pattern.placeholders(), std::back_inserter(names), &TextPattern::Placeholder::name);
  };
  for (const RuleAction& action : actions) {
    std::ranges::for_each(action.words, add_placeholders);
    if (action.message) add_placeholders(*action.message);
  }
  return names;
}

std::vector<Rule> read_rules(std::string_view yaml, const RuleReadOptions& options) {
  const profile::YamlValue whole =
      profile::YamlValue::load(std::string(utf8_text(yaml, options.origin)), options.origin);
  if (!whole.is_mapping()) whole.refuse("the list of rules goes under a line `rules:`");
  std::vector<Rule> rules;
  RuleReader reader(options);
  whole.read_members({{"rules", [&](const profile::YamlValue& list) {
                         const std::vector<profile::YamlValue> items = list.items();
                         if (items.size() > kMaxRules)
                           list.refuse(fmt::format("there are more than {} rules", kMaxRules));
                         for (const profile::YamlValue& item : items) rules.push_back(reader.rule_in(item));
                       }}});
  if (rules.empty()) whole.refuse("there are no rules");
  return rules;
}

std::vector<Rule> read_rule_file(const std::string& path) {
  return read_rules(read_named_file(path), {path, std::filesystem::absolute(path).parent_path()});
}

}  // namespace skimdex::rules
