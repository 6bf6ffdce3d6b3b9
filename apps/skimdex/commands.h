#pragma once

#include "console.h"
#include "row_printer.h"
#include "skimdex/dataset.h"
#include "skimdex/sample.h"

namespace skimdex::cli {

enum class Status : std::uint8_t { kDone = 0, kFailed = 1, kBadRequest = 2, kPartial = 3 };

/// The arguments of any command.
struct Request {
  std::string dataset;
  std::string cut;
  /// Inputs, ids or files.
  std::vector<std::string> items;
  std::string list;
  /// Each as typed, with its commas.
  std::vector<std::string> columns;
  std::string tree;
  IndexOptions index;
  SkimOptions skim;
  SampleOptions sample;
  Format format = Format::kTable;
  bool lists_files = false;
  /// Each is NAME=CUT.
  std::vector<std::string> named_cuts;
  bool pins = false;
  unsigned threads = 0;
  bool avoids_cache = false;
  std::vector<std::string> libraries;
};

class Commands {
 public:
  Commands(const Request& request, Console& console);

  Status index();
  Status remove();
  Status count();
  Status select();
  Status skim();
  Status pick();
  Status explain();
  Status info();
  Status sample();
  Status warm_cache();
  Status show_cache();
  Status clear_cache();

 private:
  [[nodiscard]] Dataset open() const { return Dataset::open(request_.dataset, {request_.tree}, run_); }
  void report(const SkimReport& skim, const std::string& output);
  void print_columns(const std::vector<TreeDescription>& trees) const;

  const Request& request_;
  Console& console_;
  RunOptions run_;
};

}  // namespace skimdex::cli
