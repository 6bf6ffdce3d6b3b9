// Declares commands and their options, on top of CLI11.
#pragma once

#include <CLI/CLI.hpp>

#include "session.h"

namespace skimdex::cli {

using Action = std::function<Status(Session&)>;

/// What parsing a command line finds.
struct Parsed {
  CommonOptions common;
  /// It is empty if there is nothing more to do, as after --help.
  Action action;
  /// Whether --mask stands anywhere on the line. It is known before the options are declared.
  bool has_mask = false;
};

// These two check an option's text, and return what is wrong with it.
std::string require_positive(const std::string& whole_number);
/// An unset shell variable must not turn an option off.
std::string require_value(const std::string& text);

/// A command, or a group of commands, that is being declared. The methods that take a variable fill it when the line is
/// parsed.
class Command {
 public:
  Command(CLI::App& app, Parsed& parsed) : app_(&app), parsed_(&parsed) {}

  Command add_command(const char* name, const char* help) const;
  Command add_group(const char* name, const char* help) const;

  /// Makes `run` the command's work. Returns the request that it will get, for the options to fill.
  template <typename Request>
  Request& runs(Status (*run)(const Request&, Session&)) const {
    const auto request = std::make_shared<Request>();
    set_action([request, run](Session& session) { return run(*request, session); });
    return *request;
  }
  void set_action(Action action) const;

  [[nodiscard]] CLI::App& app() const { return *app_; }

  /// A positional argument, or with a vector several.
  template <typename Words>
  CLI::Option* add_argument(const char* name, Words& words, const char* help) const {
    return app_->add_option(name, words, help)->type_name("");
  }
  /// An option with one text, which must not be empty.
  template <typename Text>
  CLI::Option* add_text(const std::string& name, Text& text, const char* form, const char* help) const {
    return app_->add_option(name, text, help)->type_name(form)->check(require_value);
  }
  /// It takes 1000000 and 1e6 alike.
  template <typename Number>
  CLI::Option* add_number(const std::string& name, Number& number, const char* help) const {
    return app_->add_option(name, number, help)->type_name("N")->transform(CLI::Validator(to_whole_number, ""));
  }
  CLI::Option* add_size(const char* name, std::uint64_t& bytes, const char* help) const;
  CLI::Option* add_flag(const std::string& name, bool& flag, const char* help) const {
    return app_->add_flag(name, flag, help);
  }
  /// An option that may be repeated. The items keep their commas.
  CLI::Option* add_list(const std::string& name, std::vector<std::string>& items, const char* form,
                        const char* help) const;

  void add_threads(const char* help = "Threads; by default one for each core") const;
  /// Adds --threads and --load.
  void add_work_options() const;
  void add_scheduler() const;
  CLI::Option* add_format(const std::vector<std::string>& more = {}) const;
  /// Adds -o and --force, and returns the first.
  CLI::Option* add_output(std::string& path, bool& force, const char* help) const;
  /// Adds --as and --compression, which need the option `output`.
  void add_file_form(std::string& format, std::string& compression, CLI::Option* output) const;

  /// Adds DATASET, and the options of every command that reads one.
  void add_dataset(DatasetArgument& dataset) const;
  /// Adds CUT, and the options of add_scope().
  void add_cut(CutArgument& cut, bool takes_shard = true) const;
  /// Adds --mask, --mask-data and --shard.
  void add_scope(CutArgument& cut, bool takes_shard = true) const;
  /// Adds --format and --columns, and returns the second.
  CLI::Option* add_columns(std::vector<std::string>& columns, const std::vector<std::string>& more_formats = {}) const;

 private:
  static std::string to_whole_number(std::string& text);

  CLI::App* app_;
  Parsed* parsed_;
};

// Each of these declares some commands, and stands in the file of their work.
void declare_indexing(const Command& program);
/// With a `name`, it declares only that verb.
void declare_aggregates(const Command& program, std::string_view name);
void declare_rows(const Command& program);
void declare_skims(const Command& program);
void declare_descriptions(const Command& program);
void declare_upkeep(const Command& program);
void declare_cache(const Command& program);
void declare_server(const Command& program);
void declare_pipelines(const Command& program);
void declare_packs(const Command& program);
void declare_logs(const Command& program);
void declare_seismic(const Command& program);

}  // namespace skimdex::cli
