// The options of the server, pipelines and toolkits.
#include <cstring>

#include "grammar_parts.h"

namespace skimdex::cli {

void Grammar::add_server() {
  ServerOptions& options = request_.server;
  CLI::App& serve = add_action(app_, "serve", "Serve a folder of datasets over HTTP", &Commands::serve);
  const auto add_size = [&](const char* name, std::uint64_t& bytes, const char* help) {
    serve.add_option(name, bytes, help)->type_name("SIZE")->transform(CLI::Validator(to_bytes, ""));
  };
  const auto add_text = [&](const char* name, std::string& text, const char* form, const char* help) {
    return serve.add_option(name, text, help)->type_name(form)->check(require_value);
  };
  const auto add_bounded = [&](const char* name, unsigned& number, CLI::Range range, const char* help) {
    add_number(serve, name, number, help)->capture_default_str()->check(range.description(""));
  };
  serve.add_option("FOLDER", options.folder, "FOLDER/NAME.skx is served as /NAME")->type_name("");
  add_text("--upstream", options.upstream, "URL", "Serve a site from a cache in front of this server")
      ->excludes("FOLDER");
  add_bounded("--port", options.port, {0, 65535}, "0 takes a free one");
  add_text("--host", options.host, "ADDRESS", "Any but loopback needs --tokens or --public")->capture_default_str();
  add_text("--tokens", options.tokens, "FILE", "Admit only the users that `skimdex token add` has put here");
  serve.add_flag("--public", options.is_public, "Admit anybody, and not only you")->excludes("--tokens");
  CLI::Option* certificate = add_text("--tls-cert", options.certificate, "FILE", "The chain of certificates, as PEM");
  certificate->needs(add_text("--tls-key", options.key, "FILE", "Its private key, as PEM")->needs(certificate));
  CLI::Option* rules =
      add_text("--rules", options.rules, "FILE", "Let users keep rules, in this SQLite file")->excludes("--public");
  add_list(serve, "--webhook-host", options.webhook_hosts, "HOST[:PORT]", "A host that their webhooks may go to")
      ->needs(rules);
  add_text("--mqtt", options.mqtt, "mqtt://HOST/TOPIC", "Their broker; the topic's events go to all rules")
      ->needs(rules);
  add_bounded("--max-skims", options.max_skims, {1, 4096}, "Requests that read or write ROOT files at once");
  add_bounded("--max-queue", options.max_queued, {0, 4096}, "Such requests that may wait");
  add_size("--max-body", options.max_body_bytes, "Of a request; by default 16M");
  add_size("--max-scratch", options.max_scratch_bytes, "Disk for answers, in TMPDIR; by default 20G");
  add_work_options(serve);
}

void Grammar::add_mount() {
  CLI::App& mount = add_action(app_, "mount", "Show the files of served datasets in a folder", &Commands::mount);
  mount.add_option("URL", request_.dataset, "A server, or one of its datasets")->type_name("")->required();
  mount.add_option("MOUNTPOINT", request_.mount_point, "An empty folder")->type_name("")->required();
}

void Grammar::add_tokens() {
  CLI::App& token = *app_.add_subcommand("token", "Add, remove or list the users of a server")->require_subcommand(1);
  const auto add = [&](const char* name, const char* help, Action action, bool takes_user) {
    CLI::App& command = add_action(token, name, help, action);
    command.add_option("FILE", request_.server.tokens, "For `skimdex serve --tokens`")->type_name("")->required();
    if (takes_user) command.add_option("USER", request_.user, "A name for the log")->type_name("")->required();
  };
  add("add", "Make a token and print it, once", &Commands::add_token, true);
  add("remove", "Revoke all tokens of a user", &Commands::remove_token, true);
  add("ls", "List the users", &Commands::list_tokens, false);
}

void Grammar::add_pipelines() {
  CLI::App& run = add_command("run", "Run a pipeline of processors over a source of events", &Commands::run_pipeline,
                              "PIPELINE", "A YAML file");
  run.add_flag("--force", request_.skim.force, "Replace outputs that exist");
  add_format(run);
  CLI::App& rules = *app_.add_subcommand("rules", "Check rules, or run them over events")->require_subcommand(1);
  CLI::App& replay =
      add_subject(add_action(rules, "run", "List the firings, and carry out their actions", &Commands::run_rules),
                  "RULES", "A YAML file");
  replay
      .add_option("EVENTS", request_.items,
                  "CSV, JSON or stream files, -, a dataset, tcp://HOST:PORT or mqtt://HOST/TOPIC")
      ->type_name("")
      ->required()
      ->check(require_value);
  replay.add_flag("--dry-run", request_.is_dry_run, "Carry out no action");
  for (const SettingOption& option : kTableOptions) add_setting(replay, option);
  for (const SettingOption& option : kLiveOptions) add_setting(replay, option);
  add_format(replay);
  add_action(rules, "check", "Find the mistakes in a file of rules", &Commands::check_rules)
      .add_option("RULES", request_.dataset, "A YAML file")
      ->type_name("")
      ->required();
}

void Grammar::add_packs() {
  CLI::App& pack = *app_.add_subcommand("pack", "Keep many small files in few containers")->require_subcommand(1);
  const auto add = [&](const char* name, const char* help, Action action) -> CLI::App& {
    CLI::App& command = add_action(pack, name, help, action);
    command.add_option("STORE", request_.dataset, "The pack's folder, s3:// address or URL")->type_name("")->required();
    return command;
  };
  const auto add_items = [&](CLI::App& command, const char* name, const char* help) {
    return command.add_option(name, request_.items, help)->type_name("");
  };
  constexpr const char* kPatternHelp = "Names, folders or quoted globs";
  CLI::App& adding = add("add", "Add files and folders; a name that is there is replaced", &Commands::pack_add);
  add_items(adding, "PATH", "Their names start with its last part")->required();
  adding.add_option("--container-size", request_.pack.container_bytes, "At first 64M; the store remembers it")
      ->type_name("SIZE")
      ->transform(CLI::Validator(to_bytes, ""));
  adding.add_flag("--remove-source", request_.pack.remove_sources, "Delete each original once its copy is verified");
  CLI::App& list = add("ls", "List the files", &Commands::pack_list);
  add_items(list, "PATTERN", kPatternHelp);
  add_format(list);
  CLI::App& cat = add("cat", "Print files", &Commands::pack_cat);
  add_items(cat, "NAME", "As `ls` gives it; with --as, also folders and quoted globs")->required();
  CLI::Option* form = cat.add_option("--as", request_.records_form, "Print the records of CSV and JSON files as one")
                          ->type_name("")
                          ->check(CLI::IsMember({"jsonl", "xml"}));
  cat.add_option("--file-field", request_.file_field, "Give each record a field with its file's name")
      ->type_name("FIELD")
      ->check(require_value)
      ->needs(form);
  for (const SettingOption& option : kTableOptions) add_setting(cat, option)->needs(form);
  CLI::App& extract = add("extract", "Write the files into a folder", &Commands::pack_extract);
  extract.add_option("FOLDER", request_.skim.output, "Where to")->type_name("")->required()->check(require_value);
  add_items(extract, "PATTERN", kPatternHelp);
  extract.add_flag("--force", request_.skim.force, "Replace files that exist");
  add_items(add("rm", "Remove files", &Commands::pack_remove), "PATTERN", kPatternHelp)->required();
  add("compact", "Free the space of replaced and removed files", &Commands::pack_compact);
  add("check", "Verify every file, and the look-up", &Commands::pack_check);
  add("rebuild", "Make the look-up anew from the containers", &Commands::pack_rebuild);
}

void Grammar::add_logs() {
  CLI::App& logs = *app_.add_subcommand("logs", "Count keywords in logs")->require_subcommand(1);
  CLI::App& count = add_action(logs, "count", "Count their lines and occurrences", &Commands::count_in_logs);
  count.add_option("FILE", request_.items, "Plain, gzip or zstd files, folders, quoted globs, packs, or -")
      ->type_name("")
      ->required();
  add_list(count, "-k,--keyword", request_.logs.keywords, "WORD", "Matched byte for byte");
  add_list(count, "-e,--regex", request_.logs.regexes, "REGEX", "A regular expression, in RE2's syntax");
  count.add_flag("-i,--ignore-case", request_.logs.ignores_case, "Take upper and lower case alike");
  count.add_option("--capture", request_.logs.capture, "One result for each value of its groups")
      ->type_name("REGEX")
      ->check(require_value);
  add_number(count, "--top", request_.logs.top, "List the commonest words, or matches of -e")->check(require_positive);
  add_scheduler(count);
  add_list(count, "--by", request_.by, "", "One result for each")->check(CLI::IsMember({"file"}));
  add_format(count);
  add_threads(count, "Threads; by default one for each core");
}

CLI::Option* Grammar::add_setting(CLI::App& command, const SettingOption& option) {
  std::string key = std::strstr(option.name, "--") + 2;
  std::ranges::replace(key, '-', '_');
  if (option.form == nullptr)
    return command.add_flag_callback(
        option.name, [this, key] { request_.settings.emplace_back(key, "true"); }, option.help);
  return command.add_option(option.name, option.help)
      ->type_name(option.form)
      ->take_all()
      ->each([this, key](const std::string& value) { request_.settings.emplace_back(key, value); });
}

void Grammar::add_seismic() {
  CLI::App& seismic =
      *app_.add_subcommand("seismic", "Find tremors in waveforms, and locate them")->require_subcommand(1);
  const auto add = [&](const char* verb, const char* help, const char* inputs_help) -> CLI::App& {
    CLI::App& command = add_action(seismic, verb, help, &Commands::seismic);
    command.preparse_callback([this, verb](std::size_t) { request_.verb = verb; });
    command.add_option("FILE", request_.items, inputs_help)->type_name("")->required();
    for (const SeismicOption& option : kSeismicOptions) {
      if (std::strchr(option.verbs, verb[0]) != nullptr) add_setting(command, {option.name, option.form, option.help});
    }
    for (const SettingOption& option : kTableOptions) add_setting(command, option);
    add_format(command);
    add_threads(command, "Threads; by default one for each core");
    return command;
  };
  constexpr const char* kWaves = "miniSEED, SAC and the like, raw, ROOT, a dataset, a stream, lines of pairs, or -";
  constexpr const char* kLags = "The rows of `tdoa`, as CSV or JSON Lines, or -";
  add("detect", "Find tremors by STA/LTA and coincidence", kWaves);
  add_scheduler(add("tdoa", "Measure differences of arrival times by cross-correlation", kWaves));
  add("locate", "Find each source's place and time", kLags);
  add("velocity", "Fit the speed of the waves", kLags);
}

}  // namespace skimdex::cli
