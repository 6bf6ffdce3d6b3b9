#include "rootio/skim/chunk_reader.h"

#include <TBasket.h>
#include <TBranchElement.h>
#include <TFile.h>
#include <TLeafC.h>
#include <TProcessID.h>
#include <TTree.h>

#include <algorithm>
#include <numeric>

#include "rootio/skim/branch_form.h"
#include "rootio/skim/class_catalog.h"

namespace skimdex::rootio {
namespace {

/// A chunk ends with the cluster in which it reaches kChunkBytes, or inside a cluster at kMaxChunkBytes.
constexpr double kChunkBytes = 16e6;
constexpr double kMaxChunkBytes = 128e6;
/// ROOT reads objects from before version 4 by the version of their whole file, so they cannot be copied.
constexpr int kOldestRootForObjects = 40000;

bool may_hold_pointers(TBranch& branch) {
  const auto* element = dynamic_cast<TBranchElement*>(&branch);
  if (element == nullptr) return branch.IsA() != TBranch::Class();
  return element->GetStreamerType() <= 0 || element->GetStreamerType() >= TVirtualStreamerInfo::kObject;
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

/// Returns the entry range of the cluster that holds an entry.
using ClusterFinder = std::function<EntryRange(std::uint64_t entry)>;

EntryRanges entries_of_share(const ClusterFinder& cluster_at, const tasks::TreeRequest& request) {
  const std::uint64_t first = request.entries.front().begin;
  const std::uint64_t last = request.entries.back().end;
  const auto border = [&](std::uint32_t share) {
    if (share == 0) return first;
    return share == request.shares ? last : cluster_at(first + (last - first) / request.shares * share).begin;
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
void split_into_chunks(const ClusterFinder& cluster_at, const EntryRanges& entries, double entry_bytes,
                       const OnChunk& on_chunk) {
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
      if (count == enough) chunk_end = cluster_at(end - 1).end;
      rest.begin = end;
    }
  }
  if (count > 0) on_chunk(std::move(chunk));
}

cache::BranchNumbers numbers_wanted(const tasks::TreeRequest& request, std::size_t all) {
  cache::BranchNumbers numbers(all);
  std::iota(numbers.begin(), numbers.end(), 0);
  if (request.branches && !request.branches->empty() && request.branches->back() >= all)
    fail(ErrorCode::kBadRequest, "it has no branch number {}", request.branches->back());
  return request.branches.value_or(numbers);
}

}  // namespace

std::uint64_t stored_entries(TBranch& branch) {
  const auto* open = static_cast<const TBasket*>(branch.GetListOfBaskets()->At(0));
  const bool has_baskets =
      branch.GetWriteBasket() > 0 || branch.GetTotBytes() > 0 || (open != nullptr && open->GetNevBuf() > 0);
  return has_baskets || branch.IsA() == TBranch::Class() ? branch.GetEntryNumber() : 0;
}

void require_copyable(SourceFile& file, TBranch& branch) {
  if (branch.IsA() != TBranch::Class() && file.file().GetVersion() < kOldestRootForObjects)
    fail(ErrorCode::kUnsupported, "branch {} holds objects in the format of ROOT 3", branch.GetName());
  if (branch.GetFirstEntry() != 0)
    fail(ErrorCode::kUnsupported, "branch {} starts later than its tree", branch.GetName());
  if (*branch.GetFileName() != '\0')
    fail(ErrorCode::kUnsupported, "branch {} is stored in another file, {}", branch.GetName(), branch.GetFileName());
}

EntryRange cluster_of(TTree& tree, std::uint64_t entry) {
  auto clusters = tree.GetClusterIterator(static_cast<Long64_t>(entry));
  const auto begin = static_cast<std::uint64_t>(clusters.Next());
  return {std::min(begin, entry), std::max(static_cast<std::uint64_t>(clusters.GetNextEntry()), entry + 1)};
}

std::string encode_streamer_types(const ROOT::RNTupleDescriptor& ntuple) {
  for (const ROOT::RExtraTypeInfoDescriptor& info : ntuple.GetExtraTypeInfoIterable()) {
    if (info.GetContentId() == ROOT::EExtraTypeInfoIds::kStreamerInfo) return info.GetContent();
  }
  return {};
}

void ChunkReader::read(const tasks::TreeRequest& request, const ChunkVisitor& on_chunk) {
  request.tree.is_rntuple ? read_ntuple(request, on_chunk) : read_tree(request, on_chunk);
}

void ChunkReader::read_tree(const tasks::TreeRequest& request, const ChunkVisitor& on_chunk) {
  TTree& tree = file_.tree(request.tree.path);
  const std::vector<TBranch*> all = all_branches(tree);
  const cache::BranchNumbers numbers = numbers_wanted(request, all.size());
  std::vector<TBranch*> branches;
  double tree_bytes = 0;
  for (const std::uint32_t number : numbers)
    tree_bytes += static_cast<double>(branches.emplace_back(all[number])->GetTotBytes());
  cache::RawChunk chunk;
  describe_objects(branches, chunk);
  const double entry_bytes = 1 + tree_bytes / static_cast<double>(request.tree.entries);
  const ClusterFinder cluster_at = [&](std::uint64_t entry) { return cluster_of(tree, entry); };
  split_into_chunks(cluster_at, entries_of_share(cluster_at, request), entry_bytes, [&](EntryRanges entries) {
    chunk.entries = std::move(entries);
    chunk.columns.clear();
    for (const std::uint32_t number : numbers)
      chunk.columns.emplace_back(read_branch(*all[number], chunk.entries)).branch = number;
    on_chunk(chunk);
  });
}

void ChunkReader::read_ntuple(const tasks::TreeRequest& request, const ChunkVisitor& on_chunk) {
  PageReader& reader = pages(request.tree.path);
  const cache::BranchNumbers streams = numbers_wanted(request, reader.streams().size());
  double entry_bytes = 1;
  for (const std::uint32_t stream : streams) entry_bytes += reader.bytes_per_entry(stream);
  cache::RawChunk chunk{.classes = encode_streamer_types(reader.descriptor())};
  const ClusterFinder cluster_at = [&](std::uint64_t entry) { return reader.cluster_of(entry).entries; };
  const EntryRanges all = entries_of_share(cluster_at, request);
  split_into_chunks(cluster_at, all, entry_bytes, [&](EntryRanges entries) {
    const auto next = std::ranges::upper_bound(all, entries.back().end, {}, &EntryRange::end);
    const bool goes_on =
        next != all.end() && std::max(next->begin, entries.back().end) < cluster_at(entries.back().end - 1).end;
    chunk.columns = reader.read(streams, entries, goes_on);
    chunk.entries = std::move(entries);
    on_chunk(chunk);
  });
}

void ChunkReader::describe_objects(std::span<TBranch* const> branches, cache::RawChunk& chunk) {
  const auto holder =
      std::ranges::find_if(branches, [](const TBranch* branch) { return branch->IsA() != TBranch::Class(); });
  if (holder == branches.end()) return;
  require_copyable(file_, **holder);
  chunk.classes = encode_streamer_infos(file_.file());
  chunk.processes = read_processes(file_.file());
}

cache::RawColumn ChunkReader::read_branch(TBranch& branch, const EntryRanges& entries) {
  cache::RawColumn column;
  for (const TLeaf* leaf : ROOT::Detail::TRangeStaticCast<TLeaf>(*branch.GetListOfLeaves())) {
    const bool is_text = leaf->IsA() == TLeafC::Class();
    column.maxima.push_back(std::max(leaf->GetMaximum(), is_text ? leaf->GetLenStatic() : 0));
  }
  require_copyable(file_, branch);
  const std::uint64_t stored = stored_entries(branch);
  const bool keeps_origins = may_hold_pointers(branch);
  const Basket* basket = nullptr;
  // The sizes are listed only from the first basket on whose entries differ in size.
  std::uint32_t common_size = 0;
  for (const EntryRange& range : entries) {
    for (std::uint64_t entry = range.begin, last = std::min(range.end, stored); entry < last;) {
      if (basket == nullptr || entry >= basket->end_entry) basket = &baskets_.basket_of(branch, entry);
      const std::uint64_t end = std::min(last, basket->end_entry);
      column.bytes.append(basket->raw_entries(entry, end));
      if (column.entry_count == 0) common_size = basket->entry_size;
      const bool has_sizes = !column.sizes.empty() || !basket->offsets.empty() || basket->entry_size != common_size;
      if (has_sizes && column.sizes.empty()) column.sizes = Buffer<std::uint32_t>(column.entry_count, common_size);
      column.entry_count += end - entry;
      for (std::uint64_t i = entry; has_sizes && i < end; ++i)
        column.sizes.push_back(basket->start_of(i + 1) - basket->start_of(i));
      for (std::uint64_t i = entry; keeps_origins && i < end; ++i)
        column.origins.push_back(basket->original_position(i));
      entry = end;
    }
  }
  column.drop_equal_sizes();
  return column;
}

PageReader& ChunkReader::pages(const std::string& path) {
  if (!pages_ || path != path_of_pages_) {
    if (pages_) earlier_page_bytes_ += pages_->bytes_read();
    pages_.emplace(file_, path);
    path_of_pages_ = path;
  }
  return *pages_;
}

std::uint64_t ChunkReader::bytes_read() const {
  return baskets_.bytes_read() + earlier_page_bytes_ + (pages_ ? pages_->bytes_read() : 0);
}

}  // namespace skimdex::rootio
