#include "rootio/provenance_objects.h"

#include <TFile.h>
#include <TKey.h>
#include <TObjString.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "base/checksum.h"
#include "expr/catalog.h"
#include "rootio/tree_info.h"

namespace skimdex::rootio {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kProvenanceFolder = "skimdex";
constexpr std::string_view kStepPrefix = "skimdex/step-";
constexpr std::string_view kSourcesPrefix = "skimdex/sources-";
constexpr int kProvenanceFormat = 1;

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

SkimStep step_in(const Json& json) {
  SkimStep step;
  json.at("command").get_to(step.command);
  json.at("dataset").get_to(step.dataset);
  json.at("version").get_to(step.version);
  json.at("tree").get_to(step.tree);
  json.at("cut").get_to(step.cut);
  if (json.at("mask").is_object()) step.mask = json.at("mask").dump();
  json.at("masks_only_data").get_to(step.masks_only_data);
  json.at("labels").get_to(step.labels);
  json.at("definitions").get_to(step.definitions);
  json.at("branches").get_to(step.branches);
  json.at("unique").get_to(step.unique);
  json.at("operations").get_to(step.operations);
  step.dialect = json.value("dialect", "");
  return step;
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

tag_index::Origin origin_in(const Json& json) {
  tag_index::Origin origin;
  json.at("file").get_to(origin.address);
  json.at("identity").get_to(origin.identity);
  json.at("content").get_to(origin.content);
  json.at("events").get_to(origin.events);
  json.at("labels").get_to(origin.labels);
  for (const auto& [name, value] : origin.labels) expr::require_plain_name(name, "label");
  if (!json.at("sum_of_weights").is_null()) {
    json.at("sum_of_weights").get_to(origin.weights.emplace().sum);
    json.at("weights_from").get_to(origin.weights->tree);
  }
  for (const Json& each : json.at("portions")) {
    tag_index::Portion& portion = origin.portions.emplace_back();
    each.at("of").get_to(portion.file);
    each.at("entries").get_to(portion.entries);
    each.at("begin").get_to(portion.range.begin);
    each.at("end").get_to(portion.range.end);
  }
  json.at("side_trees").get_to(origin.has_side_trees);
  json.at("dropped_copies").get_to(origin.has_dropped_copies);
  return origin;
}

/// Stores `json` under a name made of `prefix` and its digest, and returns that path.
std::string write_json(const Json& json, std::string_view prefix, OutputFile& output) {
  const std::string text = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  std::string path = std::string(prefix) + digest(text);
  const TObjString object(text.c_str());
  TDirectory& folder = output.folder_of(path);
  if (folder.GetKey(base_name(path).c_str()) == nullptr) folder.WriteTObject(&object, base_name(path).c_str());
  output.check();
  return path;
}

Json read_json(TKey& key) {
  if (std::string_view(key.GetClassName()) != "TObjString") fail(ErrorCode::kDamaged, "it is no text");
  const std::unique_ptr<TObjString> object(key.ReadObject<TObjString>());
  Json json = Json::parse(object ? object->GetString().View() : "");
  if (json.at("format") != kProvenanceFormat) fail(ErrorCode::kUnsupported, "it needs a newer skimdex");
  return json;
}

}  // namespace

bool is_provenance(std::string_view path) { return path.starts_with(kStepPrefix) || path.starts_with(kSourcesPrefix); }

void write_provenance(const tag_index::NewProvenance& provenance, OutputFile& output) {
  const std::string step = write_json(json_of(provenance.step), kStepPrefix, output);
  Json origins = Json::array();
  for (const tag_index::Origin& origin : provenance.origins) origins.push_back(json_of(origin));
  const Json sources{{"format", kProvenanceFormat},
                     {"step", base_name(step)},
                     {"events", provenance.events ? Json(*provenance.events) : Json()},
                     {"sources", std::move(origins)}};
  write_json(sources, kSourcesPrefix, output);
}

std::optional<FoundProvenance> read_provenance(SourceFile& file, std::string tree) {
  TDirectory* folder =
      std::ranges::any_of(file.other_paths(), is_provenance) ? file.file().GetDirectory(kProvenanceFolder) : nullptr;
  if (folder == nullptr) return std::nullopt;
  FoundProvenance found;
  std::vector<tag_index::Origin>& origins = found.lineage.origins;
  std::vector<tag_index::Origin> origins_of_results;
  std::set<std::string> steps;
  std::uint64_t events = 0;
  bool is_whole = true;
  // Every key cycle counts, since `hadd` makes one for each input that has an object of that name.
  for (TKey* key : ROOT::Detail::TRangeStaticCast<TKey>(*folder->GetListOfKeys())) {
    file.send_heartbeat();
    const std::string path = fmt::format("{}/{}", kProvenanceFolder, key->GetName());
    try {
      if (path.starts_with(kStepPrefix) && steps.insert(path).second) {
        found.steps.push_back(step_in(read_json(*key)));
        found.lineage.steps.push_back(path);
      } else if (path.starts_with(kSourcesPrefix)) {
        const Json sources = read_json(*key);
        const bool has_events = !sources.at("events").is_null();
        std::ranges::transform(sources.at("sources"), std::back_inserter(has_events ? origins : origins_of_results),
                               origin_in);
        if (has_events) events += sources.at("events").get<std::uint64_t>();
      }
    } catch (const std::exception&) {
      is_whole = false;
    }
  }
  if (tree.empty() && !found.steps.empty()) tree = found.steps.back().tree;
  const std::uint64_t entries = std::ranges::count(file.tree_paths(), tree) > 0 ? describe_tree(file, tree).entries : 0;
  // The sources of a histogram say nothing about events that were merged into the same file.
  if (entries == 0 && origins.empty()) origins = std::move(origins_of_results);
  if (entries > events || !is_whole) {
    const SourceRef self = file.identified();
    origins.push_back({self.address, self.identity, self.content, std::max<std::uint64_t>(entries, 1)});
  }
  return found;
}

}  // namespace skimdex::rootio
