#pragma once

#include "row_printer.h"
#include "skimdex/dataset.h"
#include "skimdex/sample.h"

namespace skimdex::cli {

/// The arguments of any command. Lists are as typed, with their commas.
struct Request {
  std::string dataset;
  /// Inputs, ids, files, places or cuts.
  std::vector<std::string> items;
  std::string tree;
  unsigned threads = 0;
  bool avoids_cache = false;
  std::vector<std::string> libraries;

  std::string cut;
  std::optional<std::string> mask;
  std::optional<std::string> shard;
  /// Empty where none was given.
  std::string format;
  std::vector<std::string> columns;
  /// Its output and `force` serve every command that writes a file.
  SkimOptions skim;
  /// Each is NAME=CUT.
  std::vector<std::string> named_cuts;
  std::optional<std::string> split;
  std::string list;
  std::string second_dataset;
  std::string shown;

  std::string weight;
  std::string expression;
  std::uint64_t bins = 0;
  std::vector<std::string> range;
  std::vector<std::string> edges;

  IndexOptions index;
  bool watches = false;
  double interval_s = 5;
  bool prunes = false;
  std::uint64_t versions_kept = 10;
  bool lists_files = false;
  bool lists_versions = false;
  bool pins = false;
  SampleOptions sample;
};

/// Splits at the commas that stand outside brackets and quotes.
std::vector<std::string> split_lists(const std::vector<std::string>& lists);

/// `option` is for errors.
std::vector<double> numbers_in(const std::vector<std::string>& lists, std::string_view option);

/// `text` with the request's mask and shard.
Cut cut_of(const Request& request, const std::string& text);

/// A table, unless the request names another form of rows.
Format row_format(const Request& request);

}  // namespace skimdex::cli
