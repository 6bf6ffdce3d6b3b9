// The options of pipelines, rules, log counts and the seismic toolkit.
#include <cstring>

#include "seismic_options.h"

namespace skimdex::cli {

CLI::Option* add_setting(const Command& command, const SettingOption& option, SettingTexts& settings) {
  std::string key = std::strstr(option.name, "--") + 2;
  std::ranges::replace(key, '-', '_');
  if (option.form == nullptr)
    return command.app().add_flag_callback(
        option.name, [&settings, key] { settings.emplace_back(key, "true"); }, option.help);
  return command.app()
      .add_option(option.name, option.help)
      ->type_name(option.form)
      ->take_all()
      ->each([&settings, key](const std::string& value) { settings.emplace_back(key, value); });
}

void declare_pipelines(const Command& program) {
  const Command run = program.add_command("run", "Run a pipeline of processors over a source of events");
  PipelineRequest& pipeline = run.runs(run_pipeline_file);
  run.add_argument("PIPELINE", pipeline.file, "A YAML file")->required();
  run.add_work_options();
  run.add_flag("--force", pipeline.force, "Replace outputs that exist");
  run.add_format();

  const Command rules = program.add_group("rules", "Check rules, or run them over events");
  const Command replay = rules.add_command("run", "List the firings, and carry out their actions");
  RulesRequest& request = replay.runs(run_rules);
  replay.add_argument("RULES", request.file, "A YAML file")->required();
  replay.add_work_options();
  replay
      .add_argument("EVENTS", request.events,
                    "CSV, JSON or stream files, -, a dataset, tcp://HOST:PORT or mqtt://HOST/TOPIC")
      ->required()
      ->check(require_value);
  replay.add_flag("--dry-run", request.is_dry_run, "Carry out no action");
  for (const SettingOption& option : kTableOptions) add_setting(replay, option, request.settings);
  for (const SettingOption& option : kLiveOptions) add_setting(replay, option, request.settings);
  replay.add_format();

  const Command check = rules.add_command("check", "Find the mistakes in a file of rules");
  check.add_argument("RULES", check.runs(check_rules).file, "A YAML file")->required();
}

void declare_logs(const Command& program) {
  const Command count =
      program.add_group("logs", "Count keywords in logs").add_command("count", "Count their lines and occurrences");
  LogsRequest& request = count.runs(count_in_logs);
  count.add_argument("FILE", request.files, "Plain, gzip or zstd files, folders, quoted globs, packs, or -")
      ->required();
  count.add_list("-k,--keyword", request.keywords, "WORD", "Matched byte for byte");
  count.add_list("-e,--regex", request.regexes, "REGEX", "A regular expression, in RE2's syntax");
  count.add_flag("-i,--ignore-case", request.ignores_case, "Take upper and lower case alike");
  count.add_text("--capture", request.capture, "REGEX", "One result for each value of its groups");
  count.add_number("--top", request.top, "List the commonest words, or matches of -e")->check(require_positive);
  count.add_scheduler();
  count.add_list("--by", request.by, "", "One result for each")->check(CLI::IsMember({"file"}));
  count.add_format();
  count.add_threads();
}

void declare_seismic(const Command& program) {
  const Command seismic = program.add_group("seismic", "Find tremors in waveforms, and locate them");
  const auto add = [&](const char* verb, const char* help, const char* inputs_help) {
    const Command command = seismic.add_command(verb, help);
    SeismicRequest& request = command.runs(run_seismic);
    request.verb = verb;
    command.add_argument("FILE", request.files, inputs_help)->required();
    for (const auto& [verbs, option] : kSeismicOptions) {
      if (std::strchr(verbs, verb[0]) != nullptr) add_setting(command, option, request.settings);
    }
    for (const SettingOption& option : kTableOptions) add_setting(command, option, request.settings);
    command.add_format();
    command.add_threads();
    return command;
  };
  constexpr const char* kWaves = "miniSEED, SAC and the like, raw, ROOT, a dataset, a stream, lines of pairs, or -";
  constexpr const char* kTimes = "A table of picks or of the rows of `tdoa`, QuakeML, hypoDD, NonLinLoc, .sgt, or -";
  add("detect", "Find tremors by STA/LTA and coincidence", kWaves);
  add("tdoa", "Measure differences of arrival times by cross-correlation", kWaves).add_scheduler();
  add("locate", "Find each source's place and time", kTimes);
  add("velocity", "Fit the speed of the waves", kTimes);
}

}  // namespace skimdex::cli
