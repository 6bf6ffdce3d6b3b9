#pragma once

#include "skim/event_fetcher.h"

namespace skimdex::skim {

/// What the outputs of a skim want from the trees of one file. It makes a request for each stored tree, and divides
/// what comes back among the outputs.
class TreeRequests {
 public:
  /// `chosen` has the entries of `tree` that each output gets. They are written into the folders of `placed_like`,
  /// which has as many entries. There the tree is called `name`, or if that is empty as it is stored.
  void add(const TreeInfo& tree, const std::vector<EntryRanges>& chosen, const EventFetcher::FetchRequest& how,
           const TreeInfo& placed_like, const std::string& name = {});

  std::vector<EventFetcher::FetchRequest> take_requests() { return std::move(requests_); }
  /// Returns each output's share of a fetched part. Call it once for each request, in their order.
  std::vector<tasks::SkimPart> divide(const tasks::SkimPart& whole);

 private:
  struct Wanted {
    std::string output_path;
    std::vector<EntryRanges> by_output;
  };

  std::vector<EventFetcher::FetchRequest> requests_;
  std::vector<Wanted> wanted_;
  std::size_t divided_ = 0;
};

}  // namespace skimdex::skim
