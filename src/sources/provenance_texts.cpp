#include "sources/provenance_texts.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/checksum.h"

namespace skimdex::sources {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const SkimStep& step) {
  Json json{{"format", kProvenanceFormat},
            {"command", step.command},
            {"dataset", step.dataset},
            {"version", step.version},
            {"tree", step.tree},
            {"cut", step.cut},
            {"mask", step.mask.empty() ? Json() : Json::parse(step.mask)},
            {"masks_only_data", step.masks_only_data},
            {"labels", step.labels},
            {"definitions", step.definitions},
            {"branches", step.branches},
            {"unique", step.unique},
            {"operations", step.operations}};
  if (!step.dialect.empty()) json["dialect"] = step.dialect;
  return json;
}

Json json_of(const tag_index::Origin& origin) {
  Json portions = Json::array();
  for (const tag_index::Portion& portion : origin.portions) {
    portions.push_back({{"of", portion.file},
                        {"entries", portion.entries},
                        {"begin", portion.range.begin},
                        {"end", portion.range.end}});
  }
  const bool has_sum = origin.weights && std::isfinite(origin.weights->sum);
  return {{"file", origin.address},
          {"identity", origin.identity},
          {"content", origin.content},
          {"events", origin.events},
          {"labels", origin.labels},
          {"sum_of_weights", has_sum ? Json(origin.weights->sum) : Json()},
          {"weights_from", has_sum ? Json(origin.weights->tree) : Json()},
          {"portions", std::move(portions)},
          {"side_trees", origin.has_side_trees},
          {"dropped_copies", origin.has_dropped_copies}};
}

std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace

std::vector<std::pair<std::string, std::string>> provenance_texts(const tag_index::NewProvenance& provenance) {
  const std::string step = text_of(json_of(provenance.step));
  const std::string step_path = std::string(kStepPrefix) + digest(step);
  Json origins = Json::array();
  for (const tag_index::Origin& origin : provenance.origins) origins.push_back(json_of(origin));
  const std::string sources = text_of({{"format", kProvenanceFormat},
                                       {"step", step_path.substr(step_path.find('/') + 1)},
                                       {"events", provenance.events ? Json(*provenance.events) : Json()},
                                       {"side_trees", provenance.side_trees},
                                       {"sources", std::move(origins)}});
  return {{step_path, step}, {std::string(kSourcesPrefix) + digest(sources), sources}};
}

std::string samples_text(std::span<const SampleDescription> samples) {
  Json all = Json::array();
  for (const SampleDescription& sample : samples) {
    all.push_back({{"sample", sample.sample},
                   {"kind", sample.kind},
                   {"version", sample.version},
                   {"events", sample.events},
                   {"sum_of_weights", sample.sum_of_weights ? Json(*sample.sum_of_weights) : Json()}});
  }
  return text_of(all);
}

}  // namespace skimdex::sources
