#include "skim/skim_sources.h"

#include "base/text.h"
#include "execute/source_bytes.h"

namespace skimdex::skim {

SkimSource skim_source(const tag_index::Snapshot& snapshot, std::uint64_t number) {
  const tag_index::FileRecord& file = snapshot.file(number);
  SkimSource source{number,          file.source,  file.tree,
                    file.side_trees, file.objects, expr::label_value(file.labels(), expr::kVersionLabel)};
  for (const tag_index::Friend& other : file.additions.friends) {
    source.friends.push_back({.number = number, .source = other.source, .tree = other.tree, .name = other.name});
    source.friends.back().member = source.friends.size();
  }
  return source;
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
  for (std::uint64_t number = 0; sources.empty() && number < snapshot.manifest().file_numbers; ++number) {
    if (!snapshot.file(number).tree) continue;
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

void require_unchanged(const execute::Executor& executor, const std::vector<std::uint64_t>& numbers,
                       const query::DatasetShare& share) {
  const std::vector<std::uint64_t> starts = query::file_starts(executor.snapshot());
  std::vector<std::uint64_t> touched;
  std::ranges::copy_if(numbers, std::back_inserter(touched),
                       [&](std::uint64_t number) { return query::touches(share, starts, number); });
  executor.dataset().require_unchanged(touched, executor.options());
}

}  // namespace skimdex::skim
