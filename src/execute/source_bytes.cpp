#include "execute/source_bytes.h"

#include <set>

#include "base/checksum.h"
#include "base/ranges.h"
#include "cache/cache.h"
#include "client/wire.h"
#include "execute/remote.h"
#include "net/address.h"
#include "net/remote_file.h"
#include "sources/sources.h"
#include "tag_index/block_checksums.h"

namespace skimdex::execute {
namespace {

constexpr std::uint64_t kBlockBytes = BlockCall::kBlockBytes;
constexpr std::uint64_t kBytesOfBlocksInRam = 128 << 20;

class BlockSet {
 public:
  BlockSet(const OpenDataset& dataset, std::uint64_t number, const RunOptions& run)
      : dataset_(dataset),
        number_(number),
        stamp_(dataset.snapshot->file(number).source.stamp),
        key_(cache::cache_key(dataset.snapshot->file(number).source, "/blocks")),
        run_(run) {}

  void load(const std::set<std::uint64_t>& numbers) {
    EntryRanges missing;
    for (const std::uint64_t block : numbers) add_range(missing, {block, block + 1});
    missing = take_from_ram(missing);
    if (missing.empty()) return;
    const Claims::Claim claim(dataset_.resources->claims, {{key_, missing}}, run_);
    missing = take_from_ram(missing);
    cache::Cache cache(run_, dataset_.resources->pieces);
    if (!missing.empty()) {
      missing = cache.find(key_, missing, std::nullopt,
                           [&](const std::string& bytes, const EntryRanges& block) { keep(block[0].begin, bytes); });
    }
    if (!missing.empty()) fetch(std::move(missing), cache);
    cache.flush();
  }

  [[nodiscard]] std::string_view at(std::uint64_t block) const { return *blocks_.at(block); }

 private:
  [[nodiscard]] std::uint64_t ram_key(std::uint64_t block) const { return checksum(key_ + encode(block)); }
  [[nodiscard]] double next_use() const { return static_cast<double>(++dataset_.resources->block_uses); }

  EntryRanges take_from_ram(const EntryRanges& wanted) {
    EntryRanges missing;
    for (const EntryRange& range : wanted) {
      for (std::uint64_t block = range.begin; block < range.end; ++block) {
        blocks_[block] = dataset_.resources->blocks.find(ram_key(block), next_use());
        if (!blocks_[block]) add_range(missing, {block, block + 1});
      }
    }
    return missing;
  }

  void keep(std::uint64_t block, std::string bytes) {
    if (bytes.size() != std::min(kBlockBytes, stamp_.size_bytes - block * kBlockBytes))
      fail(ErrorCode::kDamaged, "a block of file {} of {} has the wrong size", number_, dataset_.name);
    blocks_[block] = std::make_shared<const std::string>(std::move(bytes));
    dataset_.resources->blocks.offer(ram_key(block), next_use(), blocks_[block], kBytesOfBlocksInRam);
  }

  void fetch(EntryRanges missing, cache::Cache& cache) {
    const ScratchFolder scratch(std::filesystem::temp_directory_path());
    ScratchFile fetched(scratch.path() / "blocks");
    const auto ask = [&] {
      BlockCall call{number_};
      std::uint64_t room = BlockCall::kMaxBlocks;
      for (auto range = missing.begin(); range != missing.end() && room > 0; ++range) {
        call.blocks.push_back({range->begin, std::min(range->end, range->begin + room)});
        room -= call.blocks.back().end - range->begin;
      }
      return call;
    };
    const auto take = [&](std::string_view bytes) {
      auto block = decode<NumberedRecord>(bytes);
      const EntryRanges one{{block.number, block.number + 1}};
      if (intersection(missing, one).empty())
        fail(ErrorCode::kDamaged, "the server sent a block that was not asked for");
      missing = difference(missing, one);
      const Slice slice = cache.limit_bytes() > 0 ? fetched.add(block.bytes) : Slice();
      keep(block.number, std::move(block.bytes));
      cache.offer(key_, {slice, one}, std::nullopt);
    };
    while (!missing.empty()) {
      const std::uint64_t before = count_entries(missing);
      dataset_.remote->stream(ask, take, run_);
      if (count_entries(missing) == before) fail(ErrorCode::kDamaged, "the server left out a block");
    }
    cache.flush();
  }

  const OpenDataset& dataset_;
  std::uint64_t number_;
  FileStamp stamp_;
  std::string key_;
  const RunOptions& run_;
  std::map<std::uint64_t, cache::RamCache::Bytes> blocks_;
};

/// Reads from the file itself, and verifies the bytes against the dataset's checksums.
std::string read_checked(const SourceRef& source, const std::vector<EntryRange>& ranges) {
  std::unique_ptr<net::RemoteFile> remote;
  sources::require_stamp(source, [&] {
    return net::is_remote(source.address) ? (remote = sources::open_source_file(source.address))->stamp()
                                          : stamp_of(source.address);
  });
  tag_index::BlockChecksums checksums(source);
  std::string bytes;
  for (const EntryRange& range : ranges) {
    if (range.begin == range.end) continue;
    // All blocks of a range come at once, since a remote file takes a request for each read.
    const EntryRange blocks = checksums.blocks_around(range);
    std::string whole =
        remote ? remote->read(blocks) : read_part(source.address, blocks.begin, blocks.end - blocks.begin);
    if (whole.size() != blocks.end - blocks.begin) sources::fail_changed(source);
    checksums.verify(blocks.begin, whole);
    bytes.append(whole, range.begin - blocks.begin, range.end - range.begin);
  }
  if (!remote) sources::require_unchanged(source);
  return bytes;
}

}  // namespace

const tag_index::FileRecord& served_file(const tag_index::Snapshot& snapshot, std::uint64_t number) {
  if (number >= snapshot.manifest().file_numbers || snapshot.file(number).source.address.empty())
    client::refuse(404, "not_found", "the dataset has no file number {}", number);
  return snapshot.file(number);
}

std::string read_source_bytes(const OpenDataset& dataset, std::uint64_t number, const std::vector<EntryRange>& ranges,
                              const RunOptions& run) {
  const SourceRef& source = served_file(*dataset.snapshot, number).source;
  if (!dataset.remote) return read_checked(source, ranges);
  std::string bytes;
  std::set<std::uint64_t> numbers;
  for (const EntryRange& range : ranges) {
    for (std::uint64_t block = range.begin / kBlockBytes; block * kBlockBytes < range.end; ++block)
      numbers.insert(block);
  }
  BlockSet blocks(dataset, number, run);
  blocks.load(numbers);
  for (EntryRange rest : ranges) {
    while (rest.begin < rest.end) {
      const std::string_view part =
          blocks.at(rest.begin / kBlockBytes).substr(rest.begin % kBlockBytes, rest.end - rest.begin);
      bytes += part;
      rest.begin += part.size();
    }
  }
  return bytes;
}

}  // namespace skimdex::execute
