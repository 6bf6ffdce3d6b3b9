#include "command.h"

#include "base/text.h"

namespace skimdex::cli {
namespace {

std::string to_bytes(std::string& text) {
  const std::uint64_t bytes = size_in(text).value_or(0);
  if (bytes == 0) return text + " is not a size such as 500M or 20G";
  text = std::to_string(bytes);
  return {};
}

}  // namespace

std::string require_positive(const std::string& whole_number) {
  return whole_number == "0" ? "it must be 1 or more" : "";
}

std::string require_value(const std::string& text) { return text.empty() ? "its value is empty" : ""; }

std::string Command::to_whole_number(std::string& text) {
  const std::optional<std::uint64_t> whole = count_in(text);
  if (!whole) return text + " is not a whole number from 0 up";
  text = std::to_string(*whole);
  return {};
}

Command Command::add_command(const char* name, const char* help) const {
  const Command command(*app_->add_subcommand(name, help), *parsed_);
  command.add_flag("--no-cache", parsed_->common.avoids_cache, "Neither use nor fill the cache");
  return command;
}

Command Command::add_group(const char* name, const char* help) const {
  return {*app_->add_subcommand(name, help)->require_subcommand(1), *parsed_};
}

void Command::set_action(Action action) const {
  app_->callback([parsed = parsed_, own = std::move(action)] { parsed->action = own; });
}

CLI::Option* Command::add_size(const char* name, std::uint64_t& bytes, const char* help) const {
  return app_->add_option(name, bytes, help)->type_name("SIZE")->transform(CLI::Validator(to_bytes, ""));
}

CLI::Option* Command::add_list(const std::string& name, std::vector<std::string>& items, const char* form,
                               const char* help) const {
  return app_->add_option(name, items, help)->type_name(form)->allow_extra_args(false);
}

void Command::add_threads(const char* help) const {
  add_number("--threads", parsed_->common.threads, help)->check(CLI::Range(0, 4096).description(""));
}

void Command::add_work_options() const {
  add_threads("Threads and worker processes; by default one for each core");
  add_list("--load", parsed_->common.libraries, "LIBRARY", "A library of dictionaries, for workers to load");
}

void Command::add_scheduler() const {
  app_->add_option("--scheduler", parsed_->common.scheduler,
                   "Run on the workers of this Dask scheduler, or scheduler file")
      ->type_name("ADDRESS");
}

CLI::Option* Command::add_format(const std::vector<std::string>& more) const {
  std::vector<std::string> names{"table", "csv", "jsonl"};
  names.insert(names.end(), more.begin(), more.end());
  return app_->add_option("--format", parsed_->common.format, "How to print rows")->check(CLI::IsMember(names));
}

CLI::Option* Command::add_output(std::string& path, bool& force, const char* help) const {
  add_flag("--force", force, "Replace an existing output");
  return add_text("-o,--output", path, "FILE", help)->check([](const std::string& given) {
    return given == "-" ? "it takes a file; rows go to the standard output without it" : "";
  });
}

void Command::add_file_form(std::string& format, std::string& compression, CLI::Option* output) const {
  add_text("--as", format, "ttree|rntuple", "How a ROOT file holds the events")->needs(output);
  add_text("--compression", compression, "NAME[:LEVEL]", "zstd, zlib, lzma, lz4 or none")->needs(output);
}

void Command::add_dataset(DatasetArgument& dataset) const {
  add_argument("DATASET", dataset.address, "A dataset's folder or URL, DATASET@VERSION, a ROOT file or a quoted glob")
      ->required();
  add_work_options();
  add_scheduler();
  app_->add_option("--tree", dataset.options.tree, "The tree of events, when reading ROOT files directly")
      ->type_name("NAME");
  add_text("--profile", dataset.options.profile, "NAME|FILE", "Their profile, or none; by default it is recognised");
  add_flag("--recover", dataset.options.recover, "Read what was saved of those that were never closed");
  add_list("--define", dataset.options.definitions, "NAME=EXPR", "A name for an expression, in this command alone");
  add_text("--using", dataset.analysis_file, "FILE.yaml", "Use the definitions, tables and regions of this analysis");
  add_text("--dialect", dataset.options.dialect, "draw|rdataframe",
           "Give expressions the meanings that this tool gives them");
}

void Command::add_cut(CutArgument& cut, bool takes_shard) const {
  add_argument("CUT", cut.text, "Such as 'nJet >= 4 && MET_pt > 50'; none passes all events");
  add_scope(cut, takes_shard);
}

void Command::add_scope(CutArgument& cut, bool takes_shard) const {
  add_text("--mask", cut.mask, "FILE", "Only the lumi blocks of this golden JSON or GoodRunsList");
  // An optional value would swallow the cut that follows the flag.
  constexpr const char* kDataHelp = "The same, but simulated events pass; beside --mask it takes no FILE";
  parsed_->has_mask ? add_flag("--mask-data", cut.masks_only_data, kDataHelp)
                    : add_text("--mask-data", cut.data_mask, "FILE", kDataHelp);
  if (takes_shard) add_text("--shard", cut.shard, "I/N", "Only share I of N, from 0/N on");
}

CLI::Option* Command::add_columns(std::vector<std::string>& columns,
                                  const std::vector<std::string>& more_formats) const {
  add_format(more_formats);
  return add_list("--columns", columns, "A,B", "Branches, globs or expressions; by default file, entry and the ids");
}

}  // namespace skimdex::cli
