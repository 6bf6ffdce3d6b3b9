// The options that several commands share.
#pragma once

#include <CLI/CLI.hpp>

#include "grammar.h"
#include "seismic_options.h"
#include "setting_options.h"

namespace skimdex::cli {

/// These check an option's text, and return what is wrong with it. The first takes 1000000 and 1e6 alike.
std::string to_whole_number(std::string& text);
std::string to_bytes(std::string& text);
inline std::string require_positive(const std::string& whole) { return whole == "0" ? "it must be 1 or more" : ""; }
/// An unset shell variable must not turn an option off.
std::string require_value(const std::string& text);

class Grammar {
 public:
  /// It may lack the commands other than `first_word`.
  Grammar(Request& request, std::string_view first_word, bool has_mask);

  Action parse(int argc, char** argv);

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
    return command.add_option("--format", request_.format, "How to print rows")->check(CLI::IsMember(names));
  }

  CLI::Option* add_columns(CLI::App& command, const std::vector<std::string>& more_formats = {}) {
    add_format(command, more_formats);
    return add_list(command, "--columns", request_.columns, "A,B",
                    "Branches, globs or expressions; by default file, entry and the ids");
  }

  CLI::Option* add_output(CLI::App& command, const char* help) {
    command.add_flag("--force", request_.skim.force, "Replace an existing output");

    return command.add_option("-o,--output", request_.skim.output, help)
        ->type_name("FILE")
        ->check(require_value)
        ->check([](const std::string& path) {
          return path == "-" ? "it takes a file; rows go to the standard output without it" : "";
        });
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

  // In dataset_grammar.cpp.
  void add_indexing();
  void add_rows();
  void add_skims();
  void add_tallies();
  void add_descriptions();
  void add_upkeep();
  void add_cache();
  // In service_grammar.cpp.
  void add_server();
  void add_mount();
  void add_tokens();
  void add_pipelines();
  void add_packs();
  void add_logs();
  CLI::Option* add_setting(CLI::App& command, const SettingOption& option);
  void add_seismic();

  void add_completion();

  Request& request_;
  bool has_mask_;
  CLI::App app_{"skimdex indexes the events of ROOT files, and then counts, picks and skims them.", "skimdex"};
  Action chosen_ = nullptr;
};

}  // namespace skimdex::cli
