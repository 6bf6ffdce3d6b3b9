#include "verbs/descriptions.h"

#include <fmt/chrono.h>

#include <nlohmann/json.hpp>

#include "dataset/access.h"
#include "skimdex/upkeep.h"

namespace skimdex::verbs {
namespace {

Json json_of(const ColumnDescription& column) {
  return {{"name", column.name}, {"type", column.type}, {"tag", column.tag},
          {"note", column.note}, {"unit", column.unit}, {"description", column.description}};
}

Json json_of(const FileDescription& file) {
  return {{"number", file.number},
          {"file", file.address},
          {"events", file.events},
          {"bytes", file.size_bytes},
          {"labels", file.labels}};
}

Json json_of(const SkippedFile& file) { return {{"file", file.address}, {"cause", file.cause}}; }

Json json_of(const VersionDescription& version) {
  if (version.is_expired) return {{"version", version.version}, {"expired", true}};
  return {{"version", version.version}, {"expired", false},       {"made", fmt::format("{:%FT%TZ}", version.made)},
          {"command", version.command}, {"files", version.files}, {"events", version.events}};
}

Json json_of(const SampleDescription& sample) {
  return {{"sample", sample.sample},
          {"kind", sample.kind},
          {"version", sample.version},
          {"files", sample.files},
          {"events", sample.events},
          {"sum_of_weights", sample.sum_of_weights ? Json(*sample.sum_of_weights) : Json()},
          {"weights_from", sample.weights_from},
          {"doubt", sample.doubt}};
}

template <typename T>
Json json_of(const std::vector<T>& items) {
  Json all = Json::array();
  for (const T& item : items) all.push_back(json_of(item));
  return all;
}

}  // namespace

Json description_json(const Dataset& dataset) {
  const DatasetInfo info = dataset.info();
  return {{"version", dataset.version()},
          {"tree", info.tree.path},
          {"events", info.tree.events},
          {"ids", info.ids},
          {"profile", info.profile},
          {"index_bytes", info.index_bytes},
          {"columns", json_of(info.tree.columns)},
          {"files", json_of(dataset.files())},
          {"skipped", json_of(dataset.skipped())},
          {"samples", json_of(dataset.samples())},
          {"versions", dataset.version() == 0 ? Json::array() : json_of(versions(dataset::opened(dataset).name))}};
}

Json faults_json(const std::vector<SkippedFile>& faults) { return {{"faults", json_of(faults)}}; }

Json comparison_json(const Comparison& ids) {
  return {{"both", ids.in_both}, {"only_first", ids.only_in_first}, {"only_second", ids.only_in_second}};
}

}  // namespace skimdex::verbs
