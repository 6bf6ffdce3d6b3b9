// Copies the raw bytes of chosen entries out of a source, without needing dictionaries.
#include <TBasket.h>
#include <TBranchElement.h>
#include <TFile.h>
#include <TLeafC.h>
#include <TProcessID.h>
#include <TTree.h>

#include <algorithm>
#include <numeric>

#include "base/fail.h"
#include "cache/raw_chunk.h"
#include "rootio/basket_reader.h"
#include "rootio/skim/branch_form.h"
#include "rootio/skim/class_catalog.h"
#include "rootio/skim/joiner.h"
#include "rootio/skim/read_source.h"
#include "rootio/skim/skim_tasks.h"

namespace skimdex::rootio {
namespace {

/// A chunk ends with the cluster in which it reaches kChunkBytes, or inside a cluster at kMaxChunkBytes.
constexpr double kChunkBytes = 16e6;
constexpr double kMaxChunkBytes = 128e6;
/// The size of an RNTuple's chunks is measured after compression.
constexpr double kNtupleChunkBytes = 8e6;
/// ROOT reads objects from before version 4 by the version of their whole file, so they cannot be copied.
constexpr int kOldestRootForObjects = 40000;

bool may_hold_pointers(TBranch& branch) {
  const auto* element = dynamic_cast<TBranchElement*>(&branch);
  if (element == nullptr) return branch.IsA() != TBranch::Class();
  return element->GetStreamerType() <= 0 || element->GetStreamerType() >= TVirtualStreamerInfo::kObject;
}

/// Returns how many entries a branch stores. A branch that only groups the members of an object stores none, although
/// fast cloning and `hadd` give it the tree's number of entries.
std::uint64_t stored_entries(TBranch& branch) {
  const auto* open = static_cast<const TBasket*>(branch.GetListOfBaskets()->At(0));
  const bool has_baskets =
      branch.GetWriteBasket() > 0 || branch.GetTotBytes() > 0 || (open != nullptr && open->GetNevBuf() > 0);
  return has_baskets || branch.IsA() == TBranch::Class() ? branch.GetEntryNumber() : 0;
}

std::vector<std::string> read_processes(TFile& file) {
  std::vector<std::string> uuids;
  for (int number = 0; number < file.GetNProcessIDs(); ++number) {
    const std::unique_ptr<TProcessID> process(file.Get<TProcessID>(fmt::format("ProcessID{}", number).c_str()));
    if (!process) fail(ErrorCode::kDamaged, "its ProcessID{}, which TRefs need, cannot be read", number);
    uuids.emplace_back(process->GetTitle());
  }
  return uuids;
}

/// Returns the entry range of the cluster that holds `entry`.
EntryRange cluster_of(TTree& tree, std::uint64_t entry) {
  auto clusters = tree.GetClusterIterator(static_cast<Long64_t>(entry));
  const auto begin = static_cast<std::uint64_t>(clusters.Next());
  return {std::min(begin, entry), std::max(static_cast<std::uint64_t>(clusters.GetNextEntry()), entry + 1)};
}

EntryRanges entries_of_share(TTree& tree, const tasks::TreeRequest& request) {
  const std::uint64_t first = request.entries.front().begin;
  const std::uint64_t last = request.entries.back().end;
  const auto border = [&](std::uint32_t share) {
    if (share == 0) return first;
    return share == request.shares ? last : cluster_of(tree, first + (last - first) / request.shares * share).begin;
  };
  const EntryRange own{border(request.share), border(request.share + 1)};
  EntryRanges entries;
  for (const EntryRange& range : request.entries) {
    const EntryRange common{std::max(range.begin, own.begin), std::min(range.end, own.end)};
    if (common.begin < common.end) entries.push_back(common);
  }
  return entries;
}

/// Calls `on_chunk(entries)` with parts of `entries` that fit in memory.
template <typename OnChunk>
void split_into_chunks(TTree& tree, const EntryRanges& entries, double entry_bytes, const OnChunk& on_chunk) {
  const auto enough = static_cast<std::uint64_t>(kChunkBytes / entry_bytes) + 1;
  const auto max_entries = static_cast<std::uint64_t>(kMaxChunkBytes / entry_bytes) + 1;
  EntryRanges chunk;
  std::uint64_t count = 0;
  std::uint64_t chunk_end = 0;
  for (EntryRange rest : entries) {
    while (rest.begin < rest.end) {
      if (count == max_entries || (count >= enough && rest.begin >= chunk_end)) {
        on_chunk(std::exchange(chunk, {}));
        count = 0;
      }
      const std::uint64_t room =
          count < enough ? enough - count : std::min(max_entries - count, chunk_end - rest.begin);
      const std::uint64_t end = std::min(rest.end, rest.begin + room);
      add_range(chunk, {rest.begin, end});
      count += end - rest.begin;
      if (count == enough) chunk_end = cluster_of(tree, end - 1).end;
      rest.begin = end;
    }
  }
  if (count > 0) on_chunk(std::move(chunk));
}

using ChunkVisitor = std::function<void(const cache::RawChunk&)>;

class Fetcher {
 public:
  Fetcher(const SourceRef& source, const Heartbeat& heartbeat) : file_(source, heartbeat), baskets_(file_) {}

  void fetch(const tasks::TreeRequest& request, const ChunkVisitor& on_chunk) {
    TTree& tree = file_.tree(request.tree.path);
    const std::vector<TBranch*> branches = all_branches(tree);
    cache::BranchNumbers numbers(branches.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    if (request.branches) numbers = *request.branches;

    cache::RawChunk chunk;
    double tree_bytes = 0;
    for (const std::uint32_t number : numbers) {
      TBranch& branch = *branches.at(number);
      tree_bytes += static_cast<double>(branch.GetTotBytes());
      if (branch.IsA() != TBranch::Class() && chunk.classes.empty()) describe_objects(branch, chunk);
    }
    const double entry_bytes = 1 + tree_bytes / static_cast<double>(request.tree.entries);
    split_into_chunks(tree, entries_of_share(tree, request), entry_bytes, [&](EntryRanges entries) {
      chunk.entries = std::move(entries);
      chunk.columns.clear();
      for (const std::uint32_t number : numbers) chunk.columns.push_back(copy_branch(number, *branches[number], chunk));
      on_chunk(chunk);
    });
  }

  [[nodiscard]] std::uint64_t bytes_read() const { return baskets_.bytes_read(); }

 private:
  void describe_objects(const TBranch& branch, cache::RawChunk& chunk) {
    if (file_.file().GetVersion() < kOldestRootForObjects) {
      fail(ErrorCode::kUnsupported, "branch {} holds objects in the format of ROOT 3", branch.GetName());
    }
    chunk.classes = encode_streamer_infos(file_.file());
    chunk.processes = read_processes(file_.file());
  }

  cache::RawColumn copy_branch(std::uint32_t number, TBranch& branch, const cache::RawChunk& chunk) {
    cache::RawColumn column{.branch = number};
    for (const TLeaf* leaf : ROOT::Detail::TRangeStaticCast<TLeaf>(*branch.GetListOfLeaves())) {
      const bool is_text = leaf->IsA() == TLeafC::Class();
      column.maxima.push_back(std::max(leaf->GetMaximum(), is_text ? leaf->GetLenStatic() : 0));
    }
    if (branch.GetFirstEntry() != 0) {
      fail(ErrorCode::kUnsupported, "branch {} starts later than its tree", branch.GetName());
    }
    const std::uint64_t stored = stored_entries(branch);
    const bool keeps_origins = may_hold_pointers(branch);
    for (const EntryRange& range : chunk.entries) {
      for (std::uint64_t entry = range.begin, last = std::min(range.end, stored); entry < last;) {
        const Basket& basket = baskets_.basket_of(branch, entry);
        const std::uint64_t end = std::min(last, basket.end_entry);
        column.bytes.append(basket.raw_entries(entry, end));
        column.entry_count += end - entry;
        for (; entry < end; ++entry) {
          column.sizes.push_back(basket.start_of(entry + 1) - basket.start_of(entry));
          if (keeps_origins) column.origins.push_back(basket.original_position(entry));
        }
      }
    }
    column.drop_equal_sizes();
    return column;
  }

  SourceFile file_;
  BasketReader baskets_;
};

/// Copies the entries of an RNTuple into small files of their own. Returns the bytes read.
std::uint64_t fetch_ntuple(const tasks::FetchTask& task, const tasks::TreeRequest& request, const Heartbeat& heartbeat,
                           const ChunkVisitor& on_chunk) {
  const std::filesystem::path path = task.batch + ".root";
  const tasks::OutputTree whole{.path = request.tree.path, .models = {{task.source, request.tree}}};
  const double entry_bytes =
      static_cast<double>(task.source.stamp.size_bytes) / static_cast<double>(request.tree.entries);
  const auto max_entries = static_cast<std::uint64_t>(kNtupleChunkBytes / entry_bytes) + 1;
  tasks::WriteReply written;
  cache::RawChunk chunk;
  std::uint64_t count = 0;
  const auto flush = [&] {
    std::optional<Destination> destination;
    std::unique_ptr<Joiner> joiner = make_rntuple_joiner(whole, heartbeat);
    joiner->start(destination.emplace(path.parent_path(), path.filename(), joiner->compression()));
    joiner->append({task.source, request.tree, 0, {{.entries = chunk.entries}}});
    joiner->finish(written);
    joiner.reset();
    destination->output.close();
    chunk.ntuple_file = read_file(path);
    std::filesystem::remove(path);
    on_chunk(std::exchange(chunk, {}));
    count = 0;
  };
  for (EntryRange rest : request.entries) {
    while (rest.begin < rest.end) {
      const std::uint64_t end = std::min(rest.end, rest.begin + (max_entries - count));
      count += end - rest.begin;
      add_range(chunk.entries, {std::exchange(rest.begin, end), end});
      if (count == max_entries) flush();
    }
  }
  if (count > 0) flush();
  return written.bytes_read;
}

}  // namespace

tasks::FetchReply run(const tasks::FetchTask& task, const Heartbeat& heartbeat) {
  ScratchFile batch(task.batch);
  tasks::FetchReply reply;
  const ChunkVisitor store = [&](const cache::RawChunk& chunk) {
    reply.frames.back().push_back({batch.add(cache::compress_chunk(chunk)), chunk.entries});
  };
  std::optional<Fetcher> fetcher;
  read_source(task.source, [&] {
    for (const tasks::TreeRequest& request : task.requests) {
      reply.frames.emplace_back();
      if (request.tree.is_rntuple) {
        reply.bytes_read += fetch_ntuple(task, request, heartbeat, store);
        continue;
      }
      if (!fetcher) fetcher.emplace(task.source, heartbeat);
      fetcher->fetch(request, store);
    }
  });
  if (fetcher) reply.bytes_read += fetcher->bytes_read();
  return reply;
}

}  // namespace skimdex::rootio
