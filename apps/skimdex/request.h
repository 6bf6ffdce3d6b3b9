#pragma once

#include "base/option_lists.h"
#include "console.h"
#include "logs/log_query.h"
#include "output/row_printer.h"
#include "server/server.h"
#include "skimdex/dataset.h"
#include "skimdex/pack.h"
#include "skimdex/sample.h"

namespace skimdex::cli {

/// The arguments of any command. Lists are as typed, with their commas.
struct Request {
  std::string dataset;
  /// Inputs, ids, files, places or cuts.
  std::vector<std::string> items;
  std::string tree;
  std::string profile;
  unsigned threads = 0;
  std::string scheduler;
  bool avoids_cache = false;
  std::vector<std::string> libraries;

  std::string cut;
  std::optional<std::string> mask;
  /// --mask-data with a file, or as a flag beside --mask.
  std::optional<std::string> data_mask;
  bool masks_only_data = false;
  std::optional<std::string> shard;
  std::vector<std::string> by;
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
  /// Each is NAME=VALUE, or !NAME.
  std::vector<std::string> labels;
  bool is_dry_run = false;
  bool watches = false;
  double interval_s = 5;
  bool prunes = false;
  std::uint64_t versions_kept = 10;
  bool lists_files = false;
  bool lists_versions = false;
  bool lists_samples = false;
  bool lists_sources = false;
  bool checks_deeply = false;
  bool revokes = false;
  bool pins = false;
  SampleOptions sample;
  PackOptions pack;
  std::string records_form;
  std::string file_field;
  LogQuery logs;
  /// Of `seismic`.
  std::string verb;
  /// The options that are settings, as a pipeline or Python would give them.
  std::vector<std::pair<std::string, std::string>> settings;

  ServerOptions server;
  std::string mount_point;
  std::string user;
  /// All, as the program got them.
  char** arguments = nullptr;
};

IndexOptions index_options(const Request& request);

/// `text` with the request's mask and shard.
Cut cut_of(const Request& request, const std::string& text);

/// A table, unless the request names another form of rows.
Format row_format(const Request& request);

}  // namespace skimdex::cli
