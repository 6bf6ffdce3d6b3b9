#include "skim/skim_history.h"

#include "base/text.h"
#include "client/client.h"
#include "net/address.h"
#include "query/scope.h"
#include "skim/skim_sources.h"
#include "skim/stubs.h"
#include "tag_index/origins.h"

namespace skimdex::skim {
namespace {

std::string name_to_record(const execute::OpenDataset& dataset) {
  // Every server of a dataset must write the same bytes, wherever it gets the dataset from.
  if (dataset.is_in_server) {
    const std::string name = dataset.name.substr(dataset.name.rfind('/') + 1);
    return dataset.remote ? net::url_decoded(name) : name.substr(0, name.rfind(".skx"));
  }
  if (net::is_remote(dataset.name)) return tag_index::public_address(dataset.name);
  const bool is_list = dataset.name.starts_with('@');
  return (is_list ? "@" : "") +
         std::filesystem::absolute(dataset.name.substr(is_list ? 1 : 0)).lexically_normal().native();
}

}  // namespace

SkimStep skim_step(const execute::OpenDataset& dataset, const Cut& cut, const SkimOptions& options) {
  const tag_index::Settings& settings = dataset.snapshot->manifest().settings;
  SkimStep step{"skim"};
  step.dataset = name_to_record(dataset);
  step.version = dataset.version();
  step.tree = settings.tree;
  step.cut = cut.text;
  step.mask = cut.mask ? to_json(*cut.mask) : "";
  step.masks_only_data = cut.masks_only_data;
  step.labels = cut.labels;
  for (const expr::Definition& definition : dataset.snapshot->catalog().definitions())
    step.definitions.push_back(definition.name + "=" + definition.expression);
  for (const expr::LookupTable& table : dataset.snapshot->catalog().tables())
    step.definitions.push_back(fmt::format("{}=the table with the digest {}", table.name, digest(encode(table))));
  step.dialect = expr::dialect_name(dataset.snapshot->catalog().dialect());
  step.branches = options.branches;
  step.unique = options.unique;
  if (!options.best.empty()) step.operations.push_back("best: " + options.best);
  for (const std::string& glob : options.carry) step.operations.push_back("carry: " + glob);
  for (const expr::Variation& variation : dataset.snapshot->catalog().cut_variations()) {
    for (const auto& [name, expression] : variation)
      step.operations.push_back(fmt::format("vary: {}={}", name, expression));
  }
  return step;
}

SkimHistory::SkimHistory(const tag_index::Snapshot& snapshot, const std::vector<SkimSource>& sources)
    : snapshot_(snapshot), sources_(sources) {
  const tag_index::OriginFinder finder(snapshot);
  origins_.reserve(sources.size());
  for (const SkimSource& source : sources) {
    origins_.push_back(source.is_only_model ? std::vector<tag_index::Origin>()
                                            : finder.origins_of(snapshot.file(source.number)));
    for (tag_index::Origin& origin : origins_.back())
      origin.has_side_trees &= source.repeats != SkimSource::Repeats::kAll;
  }
}

std::vector<std::size_t> SkimHistory::places_in(const query::DatasetShare& share) const {
  std::vector<std::size_t> places;
  const auto first = std::ranges::partition_point(sources_, [&](const SkimSource& source) {
    return source.number < share.files.begin && source.positions.end <= share.events.begin;
  });
  for (auto source = first; source != sources_.end(); ++source) {
    if (source->number >= share.files.end && source->positions.begin >= share.events.end) break;
    if (share.touches(source->number, source->positions)) places.push_back(source - sources_.begin());
  }
  return places;
}

std::vector<tag_index::Origin> SkimHistory::origins_for(const query::DatasetShare& share,
                                                        const SelectionRecord& selection) const {
  std::vector<tag_index::Origin> origins;
  std::set<std::string> known;
  for (const std::size_t place : places_in(share)) {
    const std::uint64_t number = sources_[place].number;
    const auto [start, end] = sources_[place].positions;
    tag_index::Portion portion{sources_[place].source.identity, end - start};
    if (selection.is_exhaustive)
      portion.range = {std::clamp(share.events.begin, start, end) - start,
                       std::clamp(share.events.end, start, end) - start};
    for (tag_index::Origin origin : origins_[place]) {
      origin.address = tag_index::public_address(origin.address);
      if (portion.range != EntryRange{0, portion.entries}) origin.portions.push_back(portion);
      origin.has_side_trees &= number >= share.files.begin && number < share.files.end;
      origin.has_dropped_copies |= selection.overcounted_files.contains(number);
      // An origin with side trees is kept each time it occurs, to record that its side trees are repeated too.
      if (known.insert(encode(origin)).second || origin.has_side_trees) origins.push_back(std::move(origin));
    }
  }
  return origins;
}

std::vector<tasks::SourceObjects> SkimHistory::objects_for(execute::Executor& executor,
                                                           const query::DatasetShare& share, bool with_all_objects,
                                                           const std::filesystem::path& stub_folder) const {
  std::vector<tasks::SourceObjects> all;
  execute::StubCall call;
  const auto add = [&](const SkimSource& source, const std::vector<std::string>& paths) {
    if (paths.empty()) return;
    all.push_back({source.source, paths});
    call.requests.push_back({{source.number}, paths});
  };
  for (auto source = std::ranges::lower_bound(sources_, share.files.begin, {}, &SkimSource::number);
       with_all_objects && source != sources_.end() && source->number < share.files.end; ++source) {
    add(*source, source->objects);
  }
  std::set<std::string_view> known;
  for (const std::size_t place : places_in(share)) {
    const std::optional<tag_index::Lineage>& lineage = snapshot_.file(sources_[place].number).lineage;
    if (!lineage || sources_[place].is_only_model) continue;
    std::vector<std::string> paths;
    std::ranges::copy_if(lineage->steps, std::back_inserter(paths),
                         [&](const std::string& path) { return known.insert(path).second; });
    add(sources_[place], paths);
  }
  if (!executor.dataset().remote) return all;
  for (std::size_t i = 0; std::string& path : write_stubs(executor, call, stub_folder)) all[i++].stub = std::move(path);
  return all;
}

ResultHistory::ResultHistory(const execute::OpenDataset& dataset, const Cut& cut, std::string command,
                             std::vector<std::string> operations)
    : snapshot_(*dataset.snapshot),
      step_(skim_step(dataset, cut, {})),
      share_(query::share_of_shard(*dataset.snapshot, cut.shard)),
      sources_(skim_sources(*dataset.snapshot, query::Scope(*dataset.snapshot, cut).files())),
      history_(*dataset.snapshot, sources_) {
  step_.command = std::move(command);
  step_.operations = std::move(operations);
}

tag_index::NewProvenance ResultHistory::provenance_of(const query::DatasetShare& share, bool is_exhaustive) const {
  tag_index::NewProvenance provenance{step_};
  provenance.origins = history_.origins_for(share, {.is_exhaustive = is_exhaustive});
  for (tag_index::Origin& origin : provenance.origins) origin.has_side_trees = false;
  return provenance;
}

tag_index::NewProvenance ResultHistory::provenance_of_file(std::uint64_t number) const {
  return provenance_of({snapshot_.events_of_file(number), {number, number + 1}}, true);
}

std::vector<tasks::SourceObjects> ResultHistory::earlier_steps(execute::Executor& executor,
                                                               const std::filesystem::path& folder) const {
  return history_.objects_for(executor, share_, /*with_all_objects=*/false, folder);
}

}  // namespace skimdex::skim
