#include "skim/tree_requests.h"

#include "base/ranges.h"

namespace skimdex::skim {

void TreeRequests::add(const TreeInfo& tree, const std::vector<EntryRanges>& chosen,
                       const EventFetcher::FetchRequest& how, const TreeInfo& placed_like, const std::string& name) {
  const std::vector<StoredTree> read = stored_trees(tree);
  const std::vector<StoredTree> written = stored_trees(placed_like);
  for (auto from = read.begin(), to = written.begin(); from != read.end() && to != written.end();
       from->span.end < to->span.end ? ++from : ++to) {
    const EntryRange common{std::max(from->span.begin, to->span.begin), std::min(from->span.end, to->span.end)};
    EventFetcher::FetchRequest request = how;
    request.request.tree = from->tree;
    Wanted wanted;
    for (const EntryRanges& entries : chosen) {
      EntryRanges& own = wanted.by_output.emplace_back(entries_within(entries, common));
      const std::uint64_t first = common.begin - from->span.begin;
      for (EntryRange& range : own) range = {first + range.begin, first + range.end};
      request.request.entries = set_union(request.request.entries, own);
    }
    if (request.request.entries.empty()) continue;
    if (!placed_like.in_folders.empty())
      wanted.output_path = name.empty() ? to->tree.path : path_in(folder_name(to->tree.path), name);
    requests_.push_back(std::move(request));
    wanted_.push_back(std::move(wanted));
  }
}

std::vector<tasks::SkimPart> TreeRequests::divide(const tasks::SkimPart& whole) {
  const Wanted wanted = std::move(wanted_.at(divided_++));
  std::vector<tasks::SkimPart> parts;
  for (const EntryRanges& entries : wanted.by_output) {
    tasks::SkimPart& part = parts.emplace_back(whole.source, whole.tree, whole.output_tree);
    part.output_path = wanted.output_path;
    for (const cache::Frame& frame : whole.frames) {
      EntryRanges own = intersection(frame.entries, entries);
      if (!own.empty()) part.frames.push_back({frame.slice, std::move(own)});
    }
  }
  return parts;
}

}  // namespace skimdex::skim
