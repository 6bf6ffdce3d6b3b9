// The skimdex program: its arguments, and its exit status.
#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>

#include "commands.h"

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

class Grammar {
 public:
  using Action = Status (Commands::*)();

  explicit Grammar(Request& request) : request_(request) {
    app_.set_version_flag("--version", "skimdex " SKIMDEX_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer("Exit status: 0 done, 1 failed, 2 wrong request, 3 done in part.");
    add_writers();
    add_readers();
    add_cache();
  }

  /// Null if there is nothing more to do.
  Action parse(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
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
    add_number(command, "--threads", request_.threads, "Threads and worker processes; by default one for each core")
        ->check(CLI::Range(0, 4096).description(""));
    add_list(command, "--load", request_.libraries, "LIBRARY", "A library of dictionaries, for workers to load");
    return command;
  }

  CLI::App& add_command(const char* name, const char* help, Action action, const char* subject,
                        const char* subject_help) {
    return add_subject(add_action(app_, name, help, action), subject, subject_help);
  }

  CLI::App& add_reader(const char* name, const char* help, Action action, CLI::App* parent = nullptr) {
    CLI::App& command = add_action(parent != nullptr ? *parent : app_, name, help, action);
    add_subject(command, "DATASET", "A dataset, DATASET@VERSION, a ROOT file or a quoted glob");
    command.add_option("--tree", request_.tree, "The tree of events, when reading ROOT files directly")
        ->type_name("NAME");
    return command;
  }

  CLI::App& add_cut(CLI::App& command) {
    command.add_option("CUT", request_.cut, "Such as 'nJet >= 4 && MET_pt > 50'; none passes all events")
        ->type_name("");
    return command;
  }

  void add_format(CLI::App& command) {
    const auto choose = [this](const std::string& name) {
      request_.format = name == "csv" ? Format::kCsv : name == "jsonl" ? Format::kJsonLines : Format::kTable;
    };
    command.add_option_function<std::string>("--format", choose, "How to print rows")
        ->type_name("")
        ->check(CLI::IsMember({"table", "csv", "jsonl"}));
  }

  CLI::Option* add_columns(CLI::App& command) {
    add_format(command);
    return add_list(command, "--columns", request_.columns, "A,B",
                    "Branches, globs or expressions; by default file, entry and the ids");
  }

  CLI::Option* add_output(CLI::App& command) {
    CLI::Option* output =
        command.add_option("-o,--output", request_.skim.output, "The ROOT file to write")->type_name("FILE");
    add_list(command, "--branches", request_.skim.branches, "GLOB,...", "The branches to keep; counters come along")
        ->needs(output);
    command.add_flag("--force", request_.skim.force, "Replace an existing output");
    return output;
  }

  void add_writers() {
    CLI::App& index = add_command("index", "Index new files, and renew changed ones", &Commands::index, "DATASET",
                                  "The dataset's folder, by habit NAME.skx");
    index.add_option("INPUT", request_.items, "ROOT files, folders, quoted globs or @list.txt")->type_name("");
    index.add_option("--tree", request_.tree, "The tree of events")->type_name("NAME");
    add_list(index, "--tags", request_.index.tags, "GLOB,...",
             "The branches to index. @default is every scalar and array length; !GLOB leaves some out");
    add_list(index, "--define", request_.index.definitions, "NAME=EXPR", "A tag computed from branches");
    add_list(index, "--id", request_.index.ids, "RUN[,LUMI],EVENT", "The columns that name an event");

    add_command("remove", "Take files out of a dataset", &Commands::remove, "DATASET", "The dataset's folder")
        .add_option("FILE", request_.items, "Paths or quoted globs")
        ->type_name("")
        ->required();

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

  void add_readers() {
    add_cut(add_reader("count", "Count the events that pass a cut", &Commands::count));
    add_columns(add_cut(add_reader("select", "Print a row for each event that passes a cut", &Commands::select)));
    CLI::App& skim = add_cut(add_reader("skim", "Copy the events that pass a cut to a ROOT file", &Commands::skim));
    add_output(skim)->required();
    add_list(skim, "--cut", request_.named_cuts, "NAME=CUT",
             "One of several cuts; each goes to NAME.root in the folder -o")
        ->excludes("CUT");

    CLI::App& pick = add_reader("pick", "Find events by id; with -o, copy them", &Commands::pick);
    pick.add_option("ID", request_.items, "RUN:LUMI:EVENT, RUN:EVENT or EVENT")->type_name("");
    pick.add_option("--list", request_.list, "A file of ids, or - for the standard input")->type_name("FILE");
    add_columns(pick)->excludes(add_output(pick));

    add_format(add_cut(
        add_reader("explain", "Show which terms the index answers, and what must be read", &Commands::explain)));
    CLI::App& info = add_reader("info", "Describe a dataset, or the trees of a ROOT file", &Commands::info);
    info.add_flag("--files", request_.lists_files, "List the files instead of the columns");
    add_format(info);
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

  Request& request_;
  CLI::App app_{"skimdex indexes the events of ROOT files, and then counts, picks and skims them.", "skimdex"};
  Action chosen_ = nullptr;
};

Status run(int argc, char** argv) {
  Console console;
  try {
    Request request;
    const Grammar::Action action = Grammar(request).parse(argc, argv);
    return action == nullptr ? Status::kDone : (Commands(request, console).*action)();
  } catch (const OutputClosed&) {
    return Status::kDone;
  } catch (const Error& error) {
    console.say(error.what());
    if (error.code() == ErrorCode::kCancelled) Console::die_of_signal();
    return error.code() == ErrorCode::kBadRequest ? Status::kBadRequest : Status::kFailed;
  } catch (const std::exception& error) {
    console.say(error.what());
    return Status::kFailed;
  }
}

}  // namespace
}  // namespace skimdex::cli

int main(int argc, char** argv) { return static_cast<int>(skimdex::cli::run(argc, argv)); }
