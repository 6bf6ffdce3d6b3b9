#include "answers/event_answer.h"

#include "base/ranges.h"
#include "skim/copying.h"
#include "skim/event_fetcher.h"
#include "sources/sources.h"

namespace skimdex::answers {
namespace {

constexpr std::size_t kMaxWishes = 1024;

/// The wishes for one source, which is then opened once.
struct Order {
  skim::SkimSource source;
  std::vector<skim::EventFetcher::Wish> wishes;
};

tasks::TreeRequest request_of(const skim::SkimSource& source, const execute::EventCall::Wish& wish) {
  const auto side = std::ranges::find(source.side_trees, wish.tree, &TreeInfo::path);
  const bool is_main = source.tree && source.tree->path == wish.tree;
  if (!is_main && side == source.side_trees.end())
    fail(ErrorCode::kBadRequest, "file {} has no tree {} to send", source.number, wish.tree);
  tasks::TreeRequest request{is_main ? *source.tree : *side};
  request.entries = decode_ranges(wish.encoded_entries);
  execute::require_ordered(request.entries, request.tree.entries);
  if (wish.branches && std::ranges::adjacent_find(*wish.branches, std::greater_equal()) != wish.branches->end())
    fail(ErrorCode::kBadRequest, "the numbers of the branches are out of order");
  if (!request.tree.is_rntuple) request.branches = wish.branches;
  return request;
}

/// A cached chunk may hold far more than is wished for.
void send_trimmed(const cache::Frame& frame, const cache::BranchSet& branches,
                  const std::function<void(const EntryRanges&, std::string)>& send) {
  const auto is_unwanted = [&](const cache::RawColumn& column) {
    return branches && !std::ranges::binary_search(*branches, column.branch);
  };
  std::string packed = frame.slice.read();
  if (const cache::RawChunk held = cache::decompress_chunk(packed);
      held.entries == frame.entries && std::ranges::none_of(held.columns, is_unwanted)) {
    return send(frame.entries, std::move(packed));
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
  if (call.wishes.size() > kMaxWishes) fail(ErrorCode::kBadRequest, "a call has at most {} wishes", kMaxWishes);
  std::vector<Order> orders;
  execute::Claims::Wanted wanted;
  for (std::uint32_t number = 0; number < call.wishes.size(); ++number) {
    const execute::EventCall::Wish& wish = call.wishes[number];
    if (number == 0 || wish.source != call.wishes[number - 1].source)
      orders.push_back({skim::source_at(executor.snapshot(), wish.source)});
    tasks::TreeRequest request = request_of(orders.back().source, wish);
    EntryRanges& claimed = wanted[orders.back().source.key_of(request.tree)];
    claimed = set_union(claimed, request.entries);
    orders.back().wishes.push_back({std::move(request), number, skim::EventFetcher::Packing::kAlways});
  }
  // A site's clients have had the upstream server look.
  for (const Order& order : orders) {
    if (!executor.dataset().remote) sources::require_unchanged(order.source.source);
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
      if (fetcher.is_from_cache(frame) && !part.tree.is_rntuple) {
        send_trimmed(frame, call.wishes[part.output_tree].branches, send);
      } else {
        send(frame.entries, frame.slice.read());
      }
    }
  };
  for (Order& order : orders) fetcher.fetch(order.source, std::move(order.wishes), send_part);
  fetcher.finish();
  executor.cache().flush();
}

}  // namespace skimdex::answers
