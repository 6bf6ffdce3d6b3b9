#include "tag_index/origins.h"

#include <cmath>

#include "base/ranges.h"
#include "base/text.h"
#include "net/address.h"
#include "tag_index/conventions.h"

namespace skimdex::tag_index {
namespace {

using Mentions = std::vector<const Origin*>;

/// Returns whether some skims together selected from all entries of a file. Their portions before `depth` are equal. A
/// portion at `depth` counts as covered only if the portions after it are complete in turn.
bool covers_all(const Mentions& mentions, std::size_t depth) {
  std::map<std::string, Mentions> by_portion;
  for (const Origin* mention : mentions) {
    if (mention->portions.size() == depth) return true;
    by_portion[encode(mention->portions[depth])].push_back(mention);
  }
  std::map<std::pair<std::string, std::uint64_t>, std::vector<EntryRange>> by_file;
  for (const auto& [key, alike] : by_portion) {
    const Portion& portion = alike[0]->portions[depth];
    if (covers_all(alike, depth + 1)) by_file[{portion.file, portion.entries}].push_back(portion.range);
  }
  for (auto& [file, ranges] : by_file) {
    std::ranges::sort(ranges, {}, &EntryRange::begin);
    std::uint64_t end = 0;
    for (const EntryRange& range : ranges) end = range.begin <= end ? std::max(end, range.end) : end;
    if (end == file.second) return true;
  }
  return false;
}

std::string doubt_about(const Mentions& mentions) {
  const Origin& first = *mentions[0];
  for (const Origin* mention : mentions) {
    if (!mention->weights && mention->events > 0) return "has no known sum of weights";
    if (encode(mention->weights) != encode(first.weights)) return "has been given different sums of weights";
    if (mention->has_dropped_copies) return "may have lost events to --unique, which its sum still counts";
  }
  return covers_all(mentions, 0) ? "" : "is here only in part, as from a pick or from some of its shards";
}

}  // namespace

OriginFinder::OriginFinder(const Snapshot& snapshot) : profile_(snapshot.manifest().settings.profile) {
  const GeneratorColumns generator_columns(snapshot.manifest());
  for (const SchemaRow& schema : snapshot.manifest().schemas) {
    if (generator_columns.are_in(schema)) generated_schemas_.insert(schema.digest);
  }
}

std::optional<WeightSum> OriginFinder::weights_of(const FileRecord& file) const {
  if (!file.weights || !std::isfinite(file.weights->sum)) return std::nullopt;
  if (!file.tree || file.weights->tree != file.tree->path) return file.weights;
  // A file that has the tree which should hold its sum, but no sum in it, has been through some skim already.
  for (const FileMatcher& matcher : profile_.sum_of_weights) {
    if (matcher.tree.empty() || matcher.tree == file.tree->path) break;
    if (std::ranges::count(file.side_trees, matcher.tree, &TreeInfo::path) +
            std::ranges::count(file.others, matcher.tree) >
        0)
      return std::nullopt;
  }
  return file.weights;
}

std::vector<Origin> OriginFinder::origins_of(const FileRecord& file) const {
  if (file.lineage) {
    std::vector<Origin> origins = file.lineage->origins;
    for (Origin& origin : origins)
      origin.labels = expr::with_changes(expr::with_changes(file.found_labels, origin.labels), file.given_labels);
    return origins;
  }
  Origin origin{file.source.address, file.source.identity, file.source.content, file.entries()};
  origin.labels = file.labels();
  origin.weights = weights_of(file);
  // A skim may leave that column out.
  if (generated_schemas_.contains(file.schema)) origin.labels.try_emplace(expr::kSimulatedLabel, "true");
  return {std::move(origin)};
}

std::vector<DistinctOrigin> distinct_origins(const std::vector<Origin>& mentions) {
  // A mention may lack the content, so that tells files apart only where their identities do not.
  std::map<std::string_view, std::set<std::string_view>> contents;
  for (const Origin& mention : mentions) {
    if (!mention.content.empty()) contents[mention.identity].insert(mention.content);
  }
  std::map<std::string, std::size_t> places;
  std::vector<Mentions> groups;
  for (const Origin& mention : mentions) {
    const bool has_twin = contents[mention.identity].size() > 1;
    const auto [place, is_new] = places.emplace(mention.identity + (has_twin ? mention.content : ""), groups.size());
    (is_new ? groups.emplace_back() : groups[place->second]).push_back(&mention);
  }
  std::vector<DistinctOrigin> distinct;
  distinct.reserve(groups.size());
  for (const Mentions& group : groups) {
    const bool is_unclear = group[0]->content.empty() && contents[group[0]->identity].size() > 1;
    std::string doubt = is_unclear ? "cannot be told from another file" : doubt_about(group);
    distinct.push_back({*group[0], std::move(doubt)});
  }
  return distinct;
}

std::string public_address(const std::string& address) {
  if (!net::is_url(address) && !net::is_xrootd(address)) return address;
  std::string shown = address.substr(0, address.find('?'));
  const std::size_t host = shown.find("://") + 3;
  if (const std::size_t at = net::server_of(shown).rfind('@'); at != std::string::npos)
    shown.erase(host, at + 1 - host);
  return shown;
}

}  // namespace skimdex::tag_index
