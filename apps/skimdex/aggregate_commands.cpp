// Makes a command of each verb in the table of verbs.
#include "base/file.h"
#include "base/option_lists.h"
#include "command.h"
#include "verbs/verb.h"

namespace skimdex::cli {
namespace {

struct VerbRequest {
  const verbs::Verb* verb = nullptr;
  DatasetArgument dataset;
  CutArgument cut;
  /// The values of the verb's parameters, by their names. Lists are as they were typed, with their commas.
  std::map<std::string, std::optional<std::string>> texts;
  std::map<std::string, std::vector<std::string>> lists;
  std::map<std::string, bool> flags;
  /// These two are for a verb that can write a file.
  std::string output;
  bool force = false;
};

verbs::Arguments arguments_of(const VerbRequest& request) {
  verbs::Arguments arguments{.prefix = "--"};
  for (const auto& [name, text] : request.texts) {
    if (text) arguments.values[name] = {*text};
  }
  for (const auto& [name, is_set] : request.flags) arguments.values[name] = {is_set ? "true" : "false"};
  for (const verbs::Parameter& parameter : request.verb->parameters) {
    if (parameter.type == verbs::Parameter::Type::kFileText) {
      const std::string path = arguments.text(parameter.name);
      arguments.values[parameter.name] = {read_named_file(path)};
      arguments.values[std::string(parameter.name) + "_path"] = {path};
    }
    if (!parameter.is_list() || request.lists.at(parameter.name).empty()) continue;
    const std::vector<std::string>& words = request.lists.at(parameter.name);
    arguments.values[parameter.name] = parameter.type == verbs::Parameter::Type::kList ? split_lists(words) : words;
  }
  if (!request.output.empty()) arguments.values["output"] = {request.output};
  if (request.force) arguments.values["force"] = {"true"};
  // On the command line, two edges are those of one bin.
  if (arguments.list("edges").size() == 2) arguments.values["bins"] = {"1"};
  return arguments;
}

Status run_verb(const VerbRequest& request, Session& session) {
  const verbs::Arguments arguments = arguments_of(request);
  const Cut cut = request.cut.read();
  const Dataset dataset = request.dataset.open(session);
  verbs::Report report(session.format, !session.common.format.empty(), write_output);
  request.verb->report({dataset, cut, arguments, session.run}, report);
  if (!report.summary.empty()) session.conclude(report.summary);
  for (const std::string& notice : report.notices) session.console.say(notice);
  return status_of(dataset);
}

void add_parameter(const Command& command, const verbs::Parameter& parameter, VerbRequest& request) {
  const char* help = parameter.description;
  std::string option = std::string("--") + parameter.name;
  std::ranges::replace(option, '_', '-');
  if (parameter.is_required && parameter.is_list()) {
    command.add_argument(parameter.form, request.lists[parameter.name], help)->required();
  } else if (parameter.is_required) {
    command.add_argument(parameter.form, request.texts[parameter.name], help)->required();
  } else if (parameter.is_list()) {
    command.add_list(option, request.lists[parameter.name], parameter.form, help);
  } else if (parameter.type == verbs::Parameter::Type::kFlag) {
    command.add_flag(option, request.flags[parameter.name], help);
  } else if (parameter.type == verbs::Parameter::Type::kNumber) {
    command.add_number(option, request.texts[parameter.name], help)->check(require_positive);
  } else {
    command.add_text(option, request.texts[parameter.name], parameter.form, help);
  }
}

void declare_verb(const Command& program, const verbs::Verb& verb) {
  const Command command = program.add_command(verb.name, verb.summary);
  VerbRequest& request = command.runs(run_verb);
  request.verb = &verb;
  command.add_dataset(request.dataset);
  for (const verbs::Parameter& parameter : verb.parameters) add_parameter(command, parameter, request);
  if (verb.takes_cuts()) {
    command.app().add_option("--where", request.cut.text, "Only the events that pass this cut")->type_name("CUT");
    command.add_scope(request.cut);
  } else {
    command.add_cut(request.cut);
  }
  command.add_format();
  if (verb.output != nullptr) command.add_output(request.output, request.force, verb.output);
  if (std::string_view(verb.name) != "hist") return;
  command.app().get_option("--bins")->check(require_positive)->check(require_value);
  command.app().get_option("--edges")->excludes("--range", "--bins");
}

}  // namespace

void declare_aggregates(const Command& program, std::string_view name) {
  for (const verbs::Verb& verb : verbs::aggregate_verbs()) {
    if (name.empty() || name == verb.name) declare_verb(program, verb);
  }
}

}  // namespace skimdex::cli
