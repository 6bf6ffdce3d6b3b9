#include "skim/source_census.h"

#include "query/scope.h"

namespace skimdex::skim {
namespace {

/// Appends all of a tree that bears on a skim's form. Of its entries, that is whether it has none, one or more.
void describe_form(const TreeInfo& tree, std::string& key) {
  serial::put_each(key, tree.path, tree.is_rntuple, std::min<std::uint64_t>(tree.entries, 2), tree.layout,
                   tree.in_folders.size());
  for (const FolderTree& folder : tree.in_folders) serial::put(key, folder.path);
}

class CensusTaker {
 public:
  void add(SkimSource source, const tag_index::FileRecord& file) {
    key_.clear();
    serial::put_each(key_, file.schema, file.found_labels, file.given_labels, file.source.is_recovered,
                     file.lineage.has_value(), source.objects, file.others, file.contents.trees_in_step,
                     file.contents.reasons, file.contents.links, source.repeats, source.tree.has_value(),
                     source.side_trees.size());
    if (source.tree) describe_form(*source.tree, key_);
    for (const TreeInfo& side : source.side_trees) describe_form(side, key_);
    for (const SkimSource& other : source.friends) {
      serial::put(key_, other.name);
      describe_form(*other.tree, key_);
    }
    if (source.repeats != SkimSource::Repeats::kNone) census.repeats[source.number] = source.repeats;
    const auto [place, is_new] = places_.try_emplace(key_, census.kinds.size());
    SourceKind& kind = is_new ? census.kinds.emplace_back(SourceKind{std::move(source)}) : census.kinds[place->second];
    ++kind.files;
    kind.file_bytes += file.source.stamp.size_bytes;
    for (const auto& [path, bytes] : file.contents.size_bytes) kind.content_bytes[path] += bytes;
  }

  SourceCensus census;

 private:
  std::string key_;
  std::unordered_map<std::string, std::size_t> places_;
};

}  // namespace

SourceCensus SourceCensus::of(const tag_index::Snapshot& snapshot, const std::vector<SkimSource>& sources) {
  CensusTaker taker;
  for (const SkimSource& source : sources) taker.add(source, snapshot.file(source.number));
  return std::move(taker.census);
}

SourceCensus SourceCensus::of(const tag_index::Snapshot& snapshot, const Cut& cut) {
  CensusTaker taker;
  bool has_skims = false;
  query::Scope scope(snapshot, cut);
  scope.for_each_file([&](std::uint64_t number, const tag_index::FileRecord& file, EntryRange positions) {
    has_skims |= file.lineage.has_value();
    taker.add(skim_source(number, file, positions), file);
  });
  // Whether a skim repeats the side trees of others shows only when all are compared.
  return has_skims || taker.census.kinds.empty() ? of(snapshot, skim_sources(snapshot, scope.files()))
                                                 : std::move(taker.census);
}

std::vector<SkimSource> SourceCensus::sources_in(const query::DatasetShare& share, const tag_index::Snapshot& snapshot,
                                                 const Cut& cut) const {
  std::vector<SkimSource> sources;
  if (!kinds.empty() && kinds[0].first.is_only_model) {
    if (share.touches(kinds[0].first.number, kinds[0].first.positions)) sources.push_back(kinds[0].first);
    return sources;
  }
  const auto add = [&](std::uint64_t number, const tag_index::FileRecord& file, EntryRange positions) {
    if (!share.touches(number, positions)) return;
    SkimSource& source = sources.emplace_back(skim_source(number, file, positions));
    if (repeats.contains(number)) source.repeats = repeats.at(number);
  };
  query::Scope(snapshot, cut).for_each_file(add, share.files_touched(snapshot));
  return sources;
}

}  // namespace skimdex::skim
