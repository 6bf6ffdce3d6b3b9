#include "grammar.h"

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <cstring>

#include "base/text.h"
#include "seismic_options.h"

namespace skimdex::cli {
namespace {

/// Takes 1000000 and 1e6 alike.
std::string to_whole_number(std::string& text) {
  std::uint64_t whole = 0;
  const char* end = text.data() + text.size();
  if (const auto result = std::from_chars(text.data(), end, whole); result.ptr != end || result.ec != std::errc()) {
    double real = -1;
    if (std::from_chars(text.data(), end, real).ptr != end || real < 0 || real > 0x1p53 || real != std::floor(real)) {
      return text + " is not a whole number from 0 up";
    }
    whole = static_cast<std::uint64_t>(real);
  }
  text = std::to_string(whole);
  return {};
}

std::string to_bytes(std::string& text) {
  const std::uint64_t bytes = size_in(text).value_or(0);
  if (bytes == 0) return text + " is not a size such as 500M or 20G";
  text = std::to_string(bytes);
  return {};
}

/// An unset shell variable must not turn an option off.
std::string require_value(const std::string& text) { return text.empty() ? "its value is empty" : ""; }

class Grammar {
 public:
  Grammar(Request& request, bool has_mask) : request_(request), has_mask_(has_mask) {
    app_.set_version_flag("--version", "skimdex " SKIMDEX_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer("Exit status: 0 done, 1 failed, 2 wrong request, 3 done in part.");
    add_indexing();
    add_rows();
    add_skims();
    add_tallies();
    add_descriptions();
    add_upkeep();
    add_cache();
    add_server();
    add_mount();
    add_tokens();
    add_pipelines();
    add_packs();
    add_logs();
    add_seismic();
  }

  Action parse(int argc, char** argv) {
    // CLI11 takes a word in brackets for a list, but it may be a name or a keyword. No argument has a NUL of its own.
    std::vector<std::string> last_first(std::make_reverse_iterator(argv + argc), std::make_reverse_iterator(argv + 1));
    for (std::string& word : last_first) {
      if ((last_first.back() == "pack" || last_first.back() == "logs") && word.ends_with(']')) word += '\0';
    }
    try {
      app_.parse(std::move(last_first));
    } catch (const CLI::Success& done) {
      app_.exit(done);
      return nullptr;
    } catch (const CLI::ParseError& error) {
      const std::string command = app_.get_subcommands().empty() ? "" : app_.get_subcommands()[0]->get_name() + " ";
      const bool may_be_cut = !request_.cut.empty() && error.get_name() == "ExtrasError";
      throw Error(ErrorCode::kBadRequest, error.what() +
                                              std::string(may_be_cut ? "; a cut goes in single quotes" : "") +
                                              "\nSee `skimdex " + command + "--help`.");
    }
    for (std::vector<std::string>* words : {&request_.items, &request_.logs.keywords, &request_.logs.regexes}) {
      for (std::string& word : *words) std::erase(word, '\0');
    }
    for (std::string* word :
         {&request_.dataset, &request_.skim.output, &request_.logs.capture, &request_.file_field, &request_.scheduler})
      std::erase(*word, '\0');
    if (chosen_ == nullptr) throw Error(ErrorCode::kBadRequest, "name a command\n" + app_.help());
    return chosen_;
  }

 private:
  template <typename T>
  static CLI::Option* add_number(CLI::App& command, const char* name, T& number, const char* help) {
    return command.add_option(name, number, help)->type_name("N")->transform(CLI::Validator(to_whole_number, ""));
  }

  static CLI::Option* add_list(CLI::App& command, const char* name, std::vector<std::string>& items, const char* form,
                               const char* help) {
    return command.add_option(name, items, help)->type_name(form)->allow_extra_args(false);
  }

  CLI::App& add_action(CLI::App& parent, const char* name, const char* help, Action action) {
    CLI::App& command = *parent.add_subcommand(name, help);
    command.callback([this, action] { chosen_ = action; });
    command.add_flag("--no-cache", request_.avoids_cache, "Neither use nor fill the cache");
    return command;
  }

  CLI::App& add_subject(CLI::App& command, const char* subject, const char* help) {
    command.add_option(subject, request_.dataset, help)->required()->type_name("");
    return add_work_options(command);
  }

  void add_scheduler(CLI::App& command) {
    command
        .add_option("--scheduler", request_.scheduler, "Run on the workers of this Dask scheduler, or scheduler file")
        ->type_name("ADDRESS");
  }

  void add_threads(CLI::App& command, const char* help) {
    add_number(command, "--threads", request_.threads, help)->check(CLI::Range(0, 4096).description(""));
  }

  CLI::App& add_work_options(CLI::App& command) {
    add_threads(command, "Threads and worker processes; by default one for each core");
    add_list(command, "--load", request_.libraries, "LIBRARY", "A library of dictionaries, for workers to load");
    return command;
  }

  CLI::App& add_command(const char* name, const char* help, Action action, const char* subject,
                        const char* subject_help) {
    return add_subject(add_action(app_, name, help, action), subject, subject_help);
  }

  CLI::App& add_reader(const char* name, const char* help, Action action, CLI::App* parent = nullptr) {
    CLI::App& command = add_action(parent != nullptr ? *parent : app_, name, help, action);
    add_subject(command, "DATASET", "A dataset's folder or URL, DATASET@VERSION, a ROOT file or a quoted glob");
    add_scheduler(command);
    command.add_option("--tree", request_.tree, "The tree of events, when reading ROOT files directly")
        ->type_name("NAME");
    add_profile(command, "Their profile, or none; by default it is recognised");
    return command;
  }

  void add_profile(CLI::App& command, const char* help) {
    command.add_option("--profile", request_.profile, help)->type_name("NAME|FILE")->check(require_value);
  }

  CLI::Option* add_by(CLI::App& command) {
    return add_list(command, "--by", request_.by, "LABEL,...",
                    "One result for each sample, kind, version or other label");
  }

  CLI::App& add_scope(CLI::App& command, bool takes_shard = true) {
    command.add_option("--mask", request_.mask, "Only the lumi blocks of this golden JSON or GoodRunsList")
        ->type_name("FILE")
        ->check(require_value);
    // An optional value would swallow the cut that follows the flag.
    constexpr const char* kDataHelp = "The same, but simulated events pass; beside --mask it takes no FILE";
    has_mask_
        ? command.add_flag("--mask-data", request_.masks_only_data, kDataHelp)
        : command.add_option("--mask-data", request_.data_mask, kDataHelp)->type_name("FILE")->check(require_value);
    if (takes_shard) {
      command.add_option("--shard", request_.shard, "Only share I of N, from 0/N on")
          ->type_name("I/N")
          ->check(require_value);
    }
    return command;
  }

  CLI::App& add_cut(CLI::App& command, bool takes_shard = true) {
    command.add_option("CUT", request_.cut, "Such as 'nJet >= 4 && MET_pt > 50'; none passes all events")
        ->type_name("");
    return add_scope(command, takes_shard);
  }

  CLI::Option* add_format(CLI::App& command, const std::vector<std::string>& more = {}) {
    std::vector<std::string> names{"table", "csv", "jsonl"};
    names.insert(names.end(), more.begin(), more.end());
    return command.add_option("--format", request_.format, "How to print rows")
        ->type_name("")
        ->check(CLI::IsMember(names));
  }

  CLI::Option* add_columns(CLI::App& command, const std::vector<std::string>& more_formats = {}) {
    add_format(command, more_formats);
    return add_list(command, "--columns", request_.columns, "A,B",
                    "Branches, globs or expressions; by default file, entry and the ids");
  }

  CLI::Option* add_output(CLI::App& command, const char* help) {
    command.add_flag("--force", request_.skim.force, "Replace an existing output");

    return command.add_option("-o,--output", request_.skim.output, help)->type_name("FILE")->check(require_value);
  }

  CLI::Option* add_skim_output(CLI::App& command) {
    CLI::Option* output = add_output(command, "The ROOT file to write");
    add_list(command, "--branches", request_.skim.branches, "GLOB,...", "The branches to keep; counters come along")
        ->needs(output);
    command.add_flag("--unique", request_.skim.unique, "Of events with the same id, keep the first")->needs(output);
    return output;
  }

  CLI::App& add_weight(CLI::App& command) {
    add_format(command);
    command.add_option("--weight", request_.weight, "Sum this in place of counting")
        ->type_name("EXPR")
        ->check(require_value);
    return command;
  }

  CLI::App& add_tally(const char* name, const char* help, Action action, const char* cuts_help) {
    CLI::App& command = add_weight(add_scope(add_reader(name, help, action)));
    command.add_option("CUT", request_.items, cuts_help)->type_name("")->required();
    command.add_option("--where", request_.cut, "Only the events that pass this cut")->type_name("CUT");
    return command;
  }

  CLI::App& add_editor(const char* name, const char* help, Action action) {
    return add_command(name, help, action, "DATASET", "The dataset's folder or s3:// address");
  }

  void add_indexing() {
    CLI::App& index = add_command("index", "Index new files, and renew changed ones", &Commands::index, "DATASET",
                                  "The dataset's folder or s3:// address, by habit NAME.skx");
    add_scheduler(index);
    index.add_option("INPUT", request_.items, "ROOT files, folders, quoted globs or @list.txt")->type_name("");
    index.add_option("--tree", request_.tree, "The tree of events")->type_name("NAME");
    add_list(
        index, "--tags", request_.index.tags, "GLOB,...",
        "The branches to index. @default is every scalar and array length, and the profile's; !GLOB leaves some out");
    add_list(index, "--define", request_.index.definitions, "NAME=EXPR", "A tag computed from branches");
    add_list(index, "--id", request_.index.ids, "RUN[,LUMI],EVENT", "The columns that name an event");
    add_profile(index, "What describes the experiment's files, or none; by default it is recognised");
    add_list(index, "--label", request_.labels, "NAME=VALUE",
             "A label for these files, such as sample=ttbar; !NAME removes one");
    add_list(index, "--friend", request_.index.friends, "[NAME:]TREE[=FILES]",
             "A tree with the same events; !NAME removes one");
    CLI::Option* dry_run =
        index.add_flag("--dry-run", request_.is_dry_run, "Only list the tags, and estimate their size");
    add_format(index)->needs(dry_run);
    CLI::Option* watch =
        index.add_flag("--watch", request_.watches, "Go on, and index each file once it is closed")->excludes(dry_run);
    index.add_option("--interval", request_.interval_s, "Between two looks")
        ->type_name("SECONDS")
        ->capture_default_str()
        ->check([](const std::string& text) {
          const double seconds = std::strtod(text.c_str(), nullptr);
          return seconds >= 0.01 && seconds <= 86400 ? "" : "it must lie between 0.01 and 86400";
        })
        ->needs(watch);

    SampleOptions& options = request_.sample;
    CLI::App& sample =
        add_command("sample", "Write ROOT files of generated events", &Commands::sample, "FOLDER", "Where to write");
    sample.add_option("--kind", options.kind, "tags, dst, heavy or wide")->capture_default_str();
    add_number(sample, "--events", options.events, "In all files together")->capture_default_str();
    add_number(sample, "--files", options.files, "Files to divide them among")->capture_default_str();
    add_number(sample, "--seed", options.seed, "The same seed gives the same events")->capture_default_str();
    sample.add_option("--compression", options.compression, "zlib, zstd, lzma, lz4 or none")->capture_default_str();
    sample.add_flag("--rntuple", options.rntuple, "Write RNTuples instead of TTrees");
    sample.add_flag("--force", options.force, "Replace existing files");
  }

  void add_rows() {
    CLI::App& count = add_cut(add_reader("count", "Count the events that pass a cut", &Commands::count));
    add_format(count)->needs(add_by(count));
    CLI::App& select = add_cut(add_reader("select", "List the events that pass a cut", &Commands::select));
    add_columns(select, {"ids", "lumis", "entrylist", "boss-tag"});
    add_output(select, "The file to write, or the folder of tag files");
    add_columns(add_cut(add_reader("duplicates", "List the events that share an id", &Commands::duplicates), false));

    CLI::App& compare = add_reader("compare", "Count the ids that two datasets share, and do not", &Commands::compare);
    compare.add_option("OTHER", request_.second_dataset, "The second dataset")->type_name("")->required();
    CLI::Option* show = compare.add_option("--show", request_.shown, "List the events in both, or in only one")
                            ->type_name("")
                            ->check(CLI::IsMember({"both", "first", "second"}));
    add_columns(add_cut(compare, false), {"ids"})->needs(show);
  }

  void add_skims() {
    CLI::App& skim = add_cut(add_reader("skim", "Copy the events that pass a cut to a ROOT file", &Commands::skim));
    add_skim_output(skim)->required();
    add_list(skim, "--cut", request_.named_cuts, "NAME=CUT",
             "One of several cuts; each goes to NAME.root in the folder -o")
        ->excludes("CUT");
    skim.add_option("--split", request_.split, "Write parts into the folder -o; the same command resumes")
        ->type_name("file|SIZE|LABEL,...")
        ->check(require_value)
        ->excludes("--cut");

    CLI::App& pick = add_reader("pick", "Find events by id; with -o, copy them", &Commands::pick);
    pick.add_option("ID", request_.items, "RUN:LUMI:EVENT, RUN:EVENT, EVENT, or a range such as 1:10-2:max")
        ->type_name("");
    pick.add_option("--list", request_.list, "A file of ids, or - for the standard input")
        ->type_name("FILE")
        ->check(require_value);
    add_columns(pick)->excludes(add_skim_output(pick));
  }

  void add_tallies() {
    add_by(add_tally("cutflow", "Count the events left after each cut in turn", &Commands::cutflow, "In their order"));
    add_tally("overlap", "Count the events that pass each pair of cuts", &Commands::overlap,
              "Cuts, or quoted globs of flags such as 'HLT_Mu*'");
    CLI::App& hist = add_reader("hist", "Draw or save a histogram", &Commands::hist);
    hist.add_option("EXPR", request_.expression, "A branch or an expression")->type_name("")->required();
    add_by(add_weight(add_cut(hist)));
    add_number(hist, "--bins", request_.bins, "By default about 20")->check(CLI::PositiveNumber.description(""));
    add_list(hist, "--range", request_.range, "LOW,HIGH", "By default it takes in every finite value");
    add_list(hist, "--edges", request_.edges, "A,B,C,...", "For bins of different widths")
        ->excludes("--range", "--bins");
    add_output(hist, "A .root or .svg file to write");
  }

  void add_descriptions() {
    add_format(add_cut(
        add_reader("explain", "Show which terms the index answers, and what must be read", &Commands::explain)));
    CLI::App& info = add_reader("info", "Describe a dataset, or the trees of a ROOT file", &Commands::info);
    info.add_flag("--files", request_.lists_files, "List the files instead of the columns");
    info.add_flag("--versions", request_.lists_versions, "List the versions, for DATASET@N")->excludes("--files");
    info.add_flag("--samples", request_.lists_samples, "List the samples, with their sums of weights")
        ->excludes("--files", "--versions");
    add_format(info);
    add_action(app_, "profiles", "List the profiles, or print one", &Commands::profiles)
        .add_option("NAME", request_.profile, "The one to print")
        ->type_name("");
  }

  void add_upkeep() {
    add_format(add_reader("check", "Verify the index, and that its sources are unchanged", &Commands::check));
    add_editor("remove", "Take files out of a dataset", &Commands::remove)
        .add_option("FILE", request_.items, "Paths or quoted globs")
        ->type_name("")
        ->required();
    add_editor("relocate", "Note that files have moved, without reading them again", &Commands::relocate)
        .add_option("PLACES", request_.items, "The old folder or file, and the new one")
        ->type_name("")
        ->expected(2)
        ->required();
    CLI::App& compact = add_editor("compact", "Merge small segments, and free space", &Commands::compact);
    CLI::Option* prune =
        compact.add_flag("--prune", request_.prunes, "Expire old versions, and delete what only they need");
    add_number(compact, "--keep", request_.versions_kept, "The latest versions that stay")
        ->capture_default_str()
        ->check(CLI::PositiveNumber.description(""))
        ->needs(prune);
  }

  void add_cache() {
    CLI::App& cache = *app_.add_subcommand("cache", "Warm, show or clear the cache of events")->require_subcommand(1);
    CLI::App& warm =
        add_cut(add_reader("warm", "Fetch the events that pass a cut ahead of time", &Commands::warm_cache, &cache));
    add_list(warm, "--branches", request_.skim.branches, "GLOB,...", "The branches to fetch; by default all");
    warm.add_flag("--pin", request_.pins, "Keep them until the cache is cleared");
    add_format(add_action(cache, "stats", "Show its folder, size and hits", &Commands::show_cache));
    add_action(cache, "clear", "Empty it, pinned events too", &Commands::clear_cache);
  }

  void add_server() {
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
    serve.add_flag("--public", options.is_public, "Admit anybody")->excludes("--tokens");
    CLI::Option* certificate = add_text("--tls-cert", options.certificate, "FILE", "The chain of certificates, as PEM");
    certificate->needs(add_text("--tls-key", options.key, "FILE", "Its private key, as PEM")->needs(certificate));
    CLI::Option* rules =
        add_text("--rules", options.rules, "FILE", "Let users keep rules, in this SQLite file")->excludes("--public");
    add_list(serve, "--webhook-host", options.webhook_hosts, "HOST[:PORT]", "A host that their webhooks may go to")
        ->needs(rules);
    add_text("--mqtt", options.mqtt, "mqtt://HOST/TOPIC", "Their broker; the topic's events go to all rules")
        ->needs(rules);
    add_bounded("--max-skims", options.most_skims, {1, 4096}, "Requests that read or write ROOT files at once");
    add_bounded("--max-queue", options.most_queued, {0, 4096}, "Such requests that may wait");
    add_size("--max-body", options.most_body_bytes, "Of a request; by default 16M");
    add_size("--max-scratch", options.most_scratch_bytes, "Disk for answers, in TMPDIR; by default 20G");
    add_work_options(serve);
  }

  void add_mount() {
    CLI::App& mount = add_action(app_, "mount", "Show the files of served datasets in a folder", &Commands::mount);
    mount.add_option("URL", request_.dataset, "A server, or one of its datasets")->type_name("")->required();
    mount.add_option("MOUNTPOINT", request_.mount_point, "An empty folder")->type_name("")->required();
  }

  void add_tokens() {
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

  void add_pipelines() {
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
                    "JSON Lines, CSV or stream files, -, a dataset, tcp://HOST:PORT or mqtt://HOST/TOPIC")
        ->type_name("")
        ->required()
        ->check(require_value);
    replay.add_flag("--dry-run", request_.is_dry_run, "Carry out no action");
    add_format(replay);
    add_action(rules, "check", "Find the mistakes in a file of rules", &Commands::check_rules)
        .add_option("RULES", request_.dataset, "A YAML file")
        ->type_name("")
        ->required();
  }

  void add_packs() {
    CLI::App& pack = *app_.add_subcommand("pack", "Keep many small files in few containers")->require_subcommand(1);
    const auto add = [&](const char* name, const char* help, Action action) -> CLI::App& {
      CLI::App& command = add_action(pack, name, help, action);
      command.add_option("STORE", request_.dataset, "The pack's folder, s3:// address or URL")
          ->type_name("")
          ->required();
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
    CLI::App& extract = add("extract", "Write the files into a folder", &Commands::pack_extract);
    extract.add_option("FOLDER", request_.skim.output, "Where to")->type_name("")->required()->check(require_value);
    add_items(extract, "PATTERN", kPatternHelp);
    extract.add_flag("--force", request_.skim.force, "Replace files that exist");
    add_items(add("rm", "Remove files", &Commands::pack_remove), "PATTERN", kPatternHelp)->required();
    add("compact", "Free the space of replaced and removed files", &Commands::pack_compact);
    add("check", "Verify every file, and the look-up", &Commands::pack_check);
    add("rebuild", "Make the look-up anew from the containers", &Commands::pack_rebuild);
  }

  void add_logs() {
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
    add_number(count, "--top", request_.logs.top, "List the commonest words, or matches of -e")
        ->check(CLI::PositiveNumber.description(""));
    add_scheduler(count);
    add_list(count, "--by", request_.by, "", "One result for each")->check(CLI::IsMember({"file"}));
    add_format(count);
    add_threads(count, "Threads; by default one for each core");
  }

  void add_setting(CLI::App& command, const SeismicOption& option) {
    std::string key = std::strstr(option.name, "--") + 2;
    std::ranges::replace(key, '-', '_');
    if (option.form == nullptr) {
      command.add_flag_callback(option.name, [this, key] { request_.settings.emplace_back(key, "true"); }, option.help);
      return;
    }
    command.add_option(option.name, option.help)
        ->type_name(option.form)
        ->take_all()
        ->each([this, key](const std::string& value) { request_.settings.emplace_back(key, value); });
  }

  void add_seismic() {
    CLI::App& seismic =
        *app_.add_subcommand("seismic", "Find tremors in waveforms, and locate them")->require_subcommand(1);
    const auto add = [&](const char* verb, const char* help, const char* inputs_help) -> CLI::App& {
      CLI::App& command = add_action(seismic, verb, help, &Commands::seismic);
      command.preparse_callback([this, verb](std::size_t) { request_.verb = verb; });
      command.add_option("FILE", request_.items, inputs_help)->type_name("")->required();
      for (const SeismicOption& option : kSeismicOptions) {
        if (std::strchr(option.verbs, verb[0]) != nullptr) add_setting(command, option);
      }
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

  Request& request_;
  bool has_mask_;
  CLI::App app_{"skimdex indexes the events of ROOT files, and then counts, picks and skims them.", "skimdex"};
  Action chosen_ = nullptr;
};

}  // namespace

Action parse_arguments(int argc, char** argv, Request& request) {
  request.arguments = argv;
  const auto is_mask = [](std::string_view word) { return word == "--mask" || word.starts_with("--mask="); };
  return Grammar(request, std::any_of(argv, argv + argc, is_mask)).parse(argc, argv);
}

}  // namespace skimdex::cli
