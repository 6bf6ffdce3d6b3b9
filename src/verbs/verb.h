// The verbs that sum events up stand in one table. It gives each its command, its route and its call from Python.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "output/row_printer.h"
#include "skimdex/dataset.h"
#include "verbs/arguments.h"

namespace skimdex::verbs {

using Json = nlohmann::ordered_json;

/// A verb's result in each group. The JSON of one is made when it is asked for, as it takes ten times the memory.
struct Results {
  /// The labels that make the groups. With none there is one group.
  std::vector<std::string> by;
  std::vector<Labels> groups;
  std::function<Json(std::size_t group)> json_of;
};

/// What a command prints of a verb's results.
class Report {
 public:
  /// `is_format_chosen` says whether the user named the format.
  Report(output::Format format, bool is_format_chosen, const output::RowPrinter::Sink& sink)
      : format_(format), is_format_chosen_(is_format_chosen), sink_(sink) {}

  [[nodiscard]] bool is_table() const { return format_ == output::Format::kTable; }
  [[nodiscard]] bool is_format_chosen() const { return is_format_chosen_; }

  /// Gives each row a column for each of these labels.
  void group_by(std::vector<std::string> labels) { by_ = std::move(labels); }
  /// Starts a table, whose labels stand after the first `names_before_labels` columns.
  void start(std::vector<std::string> names, std::size_t names_before_labels = 0);
  void add(const Labels& group, const std::vector<Cell>& cells);
  void finish() { printer_->finish(); }
  /// Prints a row for each group with these fields of its result. A single number comes alone, unless a format is
  /// chosen.
  void print_fields(const Results& results, const std::vector<std::string>& names);

  /// The command prints this under a table, and beside other formats as a notice.
  std::string summary;
  /// The command gives these after the rows.
  std::vector<std::string> notices;

 private:
  output::Format format_;
  bool is_format_chosen_;
  std::vector<std::string> by_;
  output::RowPrinter::Sink sink_;
  std::optional<output::RowPrinter> printer_;
  std::size_t names_before_labels_ = 0;
};

/// All that a verb is given.
struct VerbCall {
  const Dataset& dataset;
  const Cut& cut;
  const Arguments& arguments;
  const RunOptions& run;

  [[nodiscard]] std::vector<std::string> by() const { return arguments.list("by"); }
};

struct Verb {
  const char* name;
  const char* summary;
  /// A command line for its help, without the program's name.
  const char* example;
  /// Those beside the cut with its mask and shard, and the definitions, which every verb has.
  std::vector<Parameter> parameters;
  Results (*run)(const VerbCall& call);
  void (*print)(const Results& results, const Arguments& arguments, Report& report);
  /// If not null, the verb can write a file, and this describes it. A front end that may write files adds `output` and
  /// `force` to the arguments.
  const char* output = nullptr;

  /// A verb that takes a list of cuts calls its own cut `where`.
  [[nodiscard]] bool takes_cuts() const;
  /// Returns the one result, or an object with "by", whose "groups" each have "labels" and a result's fields.
  [[nodiscard]] Json answer(const VerbCall& call) const;
  void report(const VerbCall& call, Report& report) const;
};

const std::vector<Verb>& aggregate_verbs();
/// Returns null if there is none of this name.
const Verb* find_verb(std::string_view name);

}  // namespace skimdex::verbs
