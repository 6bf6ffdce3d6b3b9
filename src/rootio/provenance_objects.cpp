#include "rootio/provenance_objects.h"

#include <TFile.h>
#include <TKey.h>
#include <TObjString.h>

#include <nlohmann/json.hpp>
#include <set>

#include "expr/catalog.h"
#include "rootio/skim/read_source.h"
#include "rootio/tree_info.h"
#include "sources/provenance_texts.h"

namespace skimdex::rootio {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kProvenanceFolder = "skimdex";
using sources::kProvenanceFormat;
using sources::kSourcesPrefix;
using sources::kStepPrefix;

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
  for (const auto& [path, text] : sources::provenance_texts(provenance)) {
    const TObjString object(text.c_str());
    TDirectory& folder = output.folder_of(path);
    if (folder.GetKey(base_name(path).c_str()) == nullptr) folder.WriteTObject(&object, base_name(path).c_str());
    output.check();
  }
}

tasks::StepsReply run(const tasks::StepsTask& task, const Heartbeat& heartbeat) {
  tasks::StepsReply reply;
  for (const tasks::SourceObjects& objects : task.objects) {
    read_source_or_stub(objects.source, objects.stub, heartbeat, [&](SourceFile& file) {
      for (const std::string& path : objects.paths) {
        const std::unique_ptr<TObjString> object(file.file().Get<TObjString>(path.c_str()));
        if (!object) fail(ErrorCode::kDamaged, "the object {} cannot be read", path);
        reply.texts[path] = object->GetString().View();
      }
    });
  }
  return reply;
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
        found.side_trees.merge(sources.value("side_trees", std::set<std::string>()));
        if (has_events) events += sources.at("events").get<std::uint64_t>();
      }
    } catch (const std::exception&) {
      is_whole = false;
    }
  }
  if (tree.empty() && !found.steps.empty()) tree = found.steps.back().tree;
  const std::uint64_t entries = file.has_tree(tree) ? describe_tree(file, tree).entries : 0;
  // The sources of a histogram say nothing about events that were merged into the same file.
  if (entries == 0 && origins.empty()) origins = std::move(origins_of_results);
  if (entries > events || !is_whole) {
    const SourceRef self = file.identified();
    origins.push_back({self.address, self.identity, self.content, std::max<std::uint64_t>(entries, 1)});
  }
  return found;
}

}  // namespace skimdex::rootio
