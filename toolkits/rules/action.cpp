#include "rules/action.h"

#include <charconv>
#include <filesystem>

#include "base/text.h"
#include "net/http.h"
#include "records/mqtt_client.h"

namespace skimdex::rules {
namespace {

/// Returns true if `program` runs the argument after `option` as a script, as `sh -c` does.
bool starts_script(std::string_view program, std::string_view option) {
  const std::string name = std::filesystem::path(program).filename();
  if (!option.starts_with('-') || option.starts_with("--")) return false;
  const auto is_among = [&](std::string_view names) { return names.find(" " + name + " ") != std::string_view::npos; };
  if (name.starts_with("python") || is_among(" sh bash dash zsh ksh csh tcsh fish ")) return option.ends_with('c');
  return is_among(" perl ruby node root ") && option.ends_with('e');
}

bool is_numeral(std::string_view word) {
  double number = 0;
  return std::from_chars(word.begin(), word.end(), number).ptr == word.end() &&
         word.find('n') == std::string_view::npos;
}

std::string without_nul(std::string_view text) {
  std::string kept(text);
  std::ranges::replace(kept, '\0', ' ');
  return kept;
}

}  // namespace

void ActionPolicy::require_allowed(ActionKind kind, const std::string& destination) const {
  if (!is_served) return;
  if (kind == ActionKind::kRun) fail(ErrorCode::kBadRequest, "only local rule files may run programs");
  if (kind == ActionKind::kMqtt && broker.empty())
    fail(ErrorCode::kBadRequest, "this server has no broker; its operator names one with --mqtt");
  if (kind != ActionKind::kWebhook) return;
  const records::Endpoint target = records::Endpoint::of(destination);
  const auto admits = [&](const std::string& listed) {
    const records::Endpoint own = records::Endpoint::of(listed);
    return own.host == target.host &&
           (own.port < 0 ? target.port == 80 || target.port == 443 : own.port == target.port);
  };
  if (std::ranges::none_of(webhook_hosts, admits))
    fail(ErrorCode::kBadRequest, "webhooks may not go to {}; the operator lists hosts with --webhook-host",
         destination);
}

RuleAction webhook_action(const std::string& url) {
  const TextPattern pattern(url);
  const bool has_blank = std::ranges::any_of(url, [](unsigned char c) { return c <= ' ' || c == '\\' || c == 0x7f; });
  if (!(url.starts_with("http://") || url.starts_with("https://")) || has_blank)
    fail(ErrorCode::kBadRequest, "a webhook is a URL that starts with http:// or https://, and has no blanks");
  if (!pattern.placeholders().empty() && pattern.start().find('?') == std::string::npos)
    fail(ErrorCode::kBadRequest, "in a URL, fields go only after the ?, as in https://host/path?card={{card}}");
  return {ActionKind::kWebhook, records::Endpoint::of(pattern.start()).host_and_port(), {pattern}};
}

RuleAction mqtt_action(const std::string& address, bool is_served) {
  RuleAction action{ActionKind::kMqtt};
  std::string topic = address;
  if (!is_served) {
    const records::Endpoint broker = records::mqtt_endpoint(address);
    action.destination = broker.scheme + "://" + broker.host_and_port();
    topic = broker.path;
  } else if (address.find("://") != std::string::npos) {
    fail(ErrorCode::kBadRequest, "on a server, mqtt names just a topic; the broker is the server's");
  }
  records::require_topic(action.words.emplace_back(topic).filled([](const std::string&) { return FieldValue("x"); }),
                         false);
  return action;
}

RuleAction run_action(const std::vector<std::string>& command, const std::string& folder) {
  if (command.size() == 1 && command[0].find(' ') != std::string::npos)
    fail(ErrorCode::kBadRequest, "no shell splits a command; write a list, as in [notify, \"{{card}}\"]");
  if (command.empty() || !TextPattern(command[0]).placeholders().empty())
    fail(ErrorCode::kBadRequest, "the list starts with a program, which no field may name");
  const bool has_path = command[0].find('/') != std::string::npos;
  RuleAction action{ActionKind::kRun, has_path ? (std::filesystem::path(folder) / command[0]).native() : command[0]};
  for (std::size_t i = 1; i < command.size(); ++i) {
    const auto runs_it = [&](const std::string& program) { return starts_script(program, command[i - 1]); };
    if (action.words.emplace_back(command[i]).placeholders().empty() ||
        std::none_of(&command[0], &command[i - 1], runs_it))
      continue;
    fail(ErrorCode::kBadRequest,
         "an event's text would run as code; give it as an argument, as in [sh, -c, 'echo \"$1\"', sh, \"{{card}}\"]");
  }
  return action;
}

std::vector<std::string> filled_words(const RuleAction& action, const TextPattern::Lookup& lookup) {
  std::vector<std::string> words;
  for (const TextPattern& word : action.words) {
    const bool has_options_ended = std::ranges::count(words, "--") > 0;
    const std::string& text =
        words.emplace_back(word.filled(lookup, action.kind == ActionKind::kRun ? without_nul : net::url_encoded));
    // A leading space keeps the program from parsing the text as an option.
    if (action.kind == ActionKind::kRun && word.start().empty() && text.starts_with('-') && !has_options_ended &&
        !is_numeral(text)) {
      words.back().insert(0, " ");
    }
  }
  return words;
}

}  // namespace skimdex::rules
