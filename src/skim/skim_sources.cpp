#include "skim/skim_sources.h"

#include "base/text.h"
#include "execute/source_bytes.h"
#include "tag_index/origins.h"

namespace skimdex::skim {

SkimSource skim_source(std::uint64_t number, const tag_index::FileRecord& file, EntryRange positions) {
  SkimSource source{number,          file.source,  file.tree,
                    file.side_trees, file.objects, expr::label_value(file.labels(), expr::kVersionLabel)};
  source.positions = positions;
  for (const tag_index::Friend& other : file.additions.friends) {
    source.friends.push_back({.number = number, .source = other.source, .tree = other.tree, .name = other.name});
    source.friends.back().member = source.friends.size();
  }
  return source;
}

SkimSource skim_source(const tag_index::Snapshot& snapshot, std::uint64_t number) {
  return skim_source(number, snapshot.file(number), snapshot.events_of_file(number));
}

void mark_repeats(const tag_index::Snapshot& snapshot, std::vector<SkimSource>& sources) {
  const auto is_skim = [&](const SkimSource& source) { return snapshot.file(source.number).lineage.has_value(); };
  if (std::ranges::none_of(sources, is_skim)) return;
  const tag_index::OriginFinder finder(snapshot);
  std::vector<std::pair<SkimSource*, std::vector<tag_index::Origin>>> all;
  all.reserve(sources.size());
  for (SkimSource& source : sources) all.emplace_back(&source, finder.origins_of(snapshot.file(source.number)));
  // A skim of many files goes first, since it may hold all that the skims of single ones do.
  std::ranges::stable_sort(all, std::greater(), [](const auto& each) { return each.second.size(); });
  std::multimap<std::string_view, std::string_view> contents_given;
  const auto is_given = [&](const tag_index::Origin& origin) {
    const auto [first, end] = contents_given.equal_range(origin.identity);
    return std::any_of(first, end, [&](const auto& given) {
      return given.second.empty() || origin.content.empty() || given.second == origin.content;
    });
  };
  for (const auto& [source, origins] : all) {
    std::size_t held = 0;
    std::size_t repeated = 0;
    for (const tag_index::Origin& origin : origins) {
      if (!origin.has_side_trees) continue;
      ++held;
      is_given(origin) ? void(++repeated) : void(contents_given.emplace(origin.identity, origin.content));
    }
    if (repeated > 0) source->repeats = repeated < held ? SkimSource::Repeats::kSome : SkimSource::Repeats::kAll;
  }
}

SkimSource source_at(const tag_index::Snapshot& snapshot, execute::SourceId place) {
  if (place.member > execute::served_file(snapshot, place.file).additions.friends.size())
    fail(ErrorCode::kBadRequest, "file {} has no friend number {}", place.file, place.member);
  SkimSource source = skim_source(snapshot, place.file);
  return std::move(place.member == 0 ? source : source.friends[place.member - 1]);
}

std::vector<SkimSource> skim_sources(const tag_index::Snapshot& snapshot, const std::vector<std::uint64_t>& numbers) {
  std::vector<SkimSource> sources;
  sources.reserve(numbers.size());
  for (const std::uint64_t number : numbers) sources.push_back(skim_source(snapshot, number));
  mark_repeats(snapshot, sources);
  for (std::uint64_t number = 0; sources.empty() && number < snapshot.manifest().file_numbers; ++number) {
    if (!snapshot.read_file(number).tree) continue;
    SkimSource& model = sources.emplace_back(skim_source(snapshot, number));
    for (TreeInfo& side : model.side_trees) side.entries = 0;
    model.objects.clear();
    model.is_only_model = true;
  }
  return sources;
}

execute::OpenDataset dataset_for_skim(execute::OpenDataset dataset, const SkimOptions& options, const RunOptions& run) {
  if (!options.best.empty() && !options.unique)
    fail(ErrorCode::kBadRequest, "--best chooses among the events that share an id, and so needs --unique");
  if (options.unique) dataset = dataset.with_ids(run);
  if (!options.vary) return dataset;
  expr::RequestLanguage language = dataset.snapshot->added_language();
  if (language.variations.empty())
    fail(ErrorCode::kBadRequest, "--vary needs variations; give an analysis file that has some with --using");
  language.varies_cuts = true;
  return dataset.with_language(language);
}

void require_unchanged(const execute::Executor& executor, std::span<const SkimSource> sources,
                       const query::DatasetShare& share) {
  std::vector<std::uint64_t> touched;
  for (const SkimSource& source : sources) {
    if (!source.is_only_model && share.touches(source.number, source.positions)) touched.push_back(source.number);
  }
  executor.dataset().require_unchanged(touched, executor.options());
}

}  // namespace skimdex::skim
