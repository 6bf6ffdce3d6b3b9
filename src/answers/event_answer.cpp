#include "answers/event_answer.h"

#include "base/ranges.h"
#include "base/text.h"
#include "skim/event_fetcher.h"
#include "skim/skim_sources.h"
#include "sources/sources.h"

namespace skimdex::answers {
namespace {

constexpr std::size_t kMaxRequests = 1024;

/// The requests for one source, grouped so that it is opened once.
struct SourceRequests {
  skim::SkimSource source;
  std::vector<skim::EventFetcher::FetchRequest> requests;
};

TreeInfo stored_tree_at(const skim::SkimSource& source, const std::string& path) {
  for (std::size_t i = 0; i < source.side_trees.size() + (source.tree ? 1 : 0); ++i) {
    const TreeInfo& tree = i < source.side_trees.size() ? source.side_trees[i] : *source.tree;
    if (!glob_matches(tree.path, path)) continue;
    for (StoredTree& stored : stored_trees(tree)) {
      if (stored.tree.path == path) return std::move(stored.tree);
    }
  }
  fail(ErrorCode::kBadRequest, "file {} has no tree {} to send", source.number, path);
}

tasks::TreeRequest request_of(const skim::SkimSource& source, const execute::EventCall::Request& asked) {
  tasks::TreeRequest request{stored_tree_at(source, asked.tree)};
  request.entries = decode_ranges(asked.encoded_entries);
  execute::require_ordered(request.entries, request.tree.entries);
  if (asked.branches && std::ranges::adjacent_find(*asked.branches, std::greater_equal()) != asked.branches->end())
    fail(ErrorCode::kBadRequest, "the numbers of the branches are out of order");
  request.branches = asked.branches;
  return request;
}

/// Sends only the requested entries and branches, since a cached chunk may hold far more.
void send_trimmed(const cache::Frame& frame, const cache::BranchSet& branches,
                  const std::function<void(const EntryRanges&, std::string)>& send) {
  const auto is_unwanted = [&](const cache::RawColumn& column) {
    return branches && !std::ranges::binary_search(*branches, column.branch);
  };
  std::string compressed = frame.slice.read();
  if (const cache::RawChunk held = cache::decompress_chunk(compressed);
      held.entries == frame.entries && std::ranges::none_of(held.columns, is_unwanted)) {
    return send(frame.entries, std::move(compressed));
  }
  cache::merge_frames({&frame, 1}, [&](const cache::RawChunk& chunk) {
    if (std::ranges::none_of(chunk.columns, is_unwanted)) return send(chunk.entries, cache::compress_chunk(chunk));
    cache::RawChunk fewer = chunk;
    std::erase_if(fewer.columns, is_unwanted);
    send(fewer.entries, cache::compress_chunk(fewer));
  });
}

}  // namespace

void answer_events(execute::Executor& executor, const execute::EventCall& call, const RecordSink& sink) {
  if (call.requests.size() > kMaxRequests) fail(ErrorCode::kBadRequest, "a call has at most {} requests", kMaxRequests);
  std::vector<SourceRequests> by_source;
  execute::Claims::Wanted wanted;
  for (std::uint32_t number = 0; number < call.requests.size(); ++number) {
    const execute::EventCall::Request& asked = call.requests[number];
    if (number == 0 || asked.source != call.requests[number - 1].source)
      by_source.push_back({skim::source_at(executor.snapshot(), asked.source)});
    tasks::TreeRequest request = request_of(by_source.back().source, asked);
    EntryRanges& claimed = wanted[by_source.back().source.key_of(request.tree)];
    claimed = set_union(claimed, request.entries);
    by_source.back().requests.push_back({std::move(request), number});
  }
  // A site cache skips this check, since its clients have already had the upstream server make it.
  for (const SourceRequests& group : by_source) {
    if (!executor.dataset().remote) sources::require_unchanged(group.source.source);
  }
  if (executor.cache().limit_bytes() == 0) wanted.clear();
  const execute::Claims::Claim claim(executor.dataset().resources->claims, std::move(wanted), executor.options());

  const ScratchFolder scratch(std::filesystem::temp_directory_path());
  skim::EventFetcher fetcher(executor, scratch.path());
  const auto send_part = [&](const tasks::SkimPart& part) {
    const auto send = [&](const EntryRanges& entries, std::string chunk) {
      sink(encode(execute::EventCall::Record{part.output_tree, encode_ranges(entries), std::move(chunk)}), true);
    };
    for (const cache::Frame& frame : part.frames) {
      if (fetcher.is_from_cache(frame)) {
        send_trimmed(frame, call.requests[part.output_tree].branches, send);
      } else {
        send(frame.entries, frame.slice.read());
      }
    }
  };
  for (SourceRequests& group : by_source) fetcher.fetch(group.source, std::move(group.requests), send_part);
  fetcher.finish();
  executor.cache().flush();
}

}  // namespace skimdex::answers
