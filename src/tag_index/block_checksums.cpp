#include "tag_index/block_checksums.h"

#include "base/waiting.h"
#include "tag_index/manifest.h"

namespace skimdex::tag_index {
namespace {

std::uint32_t block_checksum(std::span<const char> block) {
  return std::max<std::uint32_t>(static_cast<std::uint32_t>(checksum(bytes_of(block))), 1);
}

std::uint64_t blocks_in(const SourceRef& source) {
  return (source.stamp.size_bytes + BlockChecksums::kBlockBytes - 1) / BlockChecksums::kBlockBytes;
}

}  // namespace

std::span<const std::uint32_t> StoredChecksums::of(const SourceRef& source) {
  const ChecksumLocation& place = source.checksums;
  if (place.object.empty()) return {};
  if (!object_ || place.object != place_.object || place.dataset != place_.dataset) {
    object_.emplace(*storage::open_store(place.dataset), checksums_path(place.object), kChecksumsMagic);
    place_ = place;
  }
  const auto stored = object_->array<std::uint32_t>({place.offset, place.size, place.checksum});
  object_->require(stored.size() == blocks_in(source), "it has the checksums of another file");
  return stored;
}

BlockChecksums::Mismatch::Mismatch(const std::string& address, std::uint64_t at)
    : Error(
          ErrorCode::kSourceChanged,
          fmt::format("{} is damaged, or has changed since it was indexed: the block at byte {} has another checksum. "
                      "Restore it; or, to accept it as it is, touch it and run `skimdex index` again",
                      address, at * kBlockBytes)),
      block(at) {}

BlockChecksums::BlockChecksums(const SourceRef& source)
    : address_(source.address), file_bytes_(source.stamp.size_bytes), checksums_(blocks_in(source), 0) {
  StoredChecksums stored;
  std::ranges::copy(stored.of(source), checksums_.begin());
}

void BlockChecksums::read_blocks(const Reader& reader, std::uint64_t first, std::span<char> bytes) {
  reader(first * kBlockBytes, bytes);
  verify(first * kBlockBytes, bytes);
}

void BlockChecksums::verify(std::uint64_t position, std::span<const char> bytes) {
  for (std::uint64_t block = position / kBlockBytes; !bytes.empty(); ++block) {
    const std::span<const char> own = bytes.first(std::min(bytes.size(), kBlockBytes));
    const std::uint32_t found = block_checksum(own);
    if (!knows(block)) learnt_.push_back({static_cast<std::uint32_t>(block), checksums_[block] = found});
    if (checksums_[block] != found) throw Mismatch(address_, block);
    bytes = bytes.subspan(own.size());
  }
}

void BlockChecksums::read(const Reader& reader, std::uint64_t position, std::span<char> bytes) {
  while (!bytes.empty()) {
    const std::uint64_t block = position / kBlockBytes;
    const std::uint64_t offset = position % kBlockBytes;
    std::size_t taken = offset == 0 ? bytes.size() / kBlockBytes * kBlockBytes : 0;
    if (taken > 0) {
      read_blocks(reader, block, bytes.first(taken));
    } else {
      if (std::exchange(held_block_, std::nullopt) != block) {
        held_bytes_.resize(start_of(block + 1) - start_of(block));
        read_blocks(reader, block, held_bytes_);
      }
      held_block_ = block;
      taken = bytes_of(held_bytes_).copy(bytes.data(), bytes.size(), offset);
    }
    position += taken;
    bytes = bytes.subspan(taken);
  }
}

void BlockChecksums::read_through(const Reader& reader, Blocks which, std::uint64_t blocks_in_read) {
  const auto is_wanted = [&](std::uint64_t block) {
    return block < checksums_.size() && (which == Blocks::kAll || knows(block) == (which == Blocks::kKnown));
  };
  Buffer<char> bytes;
  for (std::uint64_t first = 0; first < checksums_.size();) {
    run_wait_callbacks();
    std::uint64_t end = first;
    while (end < first + blocks_in_read && is_wanted(end)) ++end;
    bytes.resize(start_of(end) - start_of(first));
    if (end > first) read_blocks(reader, first, bytes);
    first = std::max(end, first + 1);
  }
}

void BlockChecksums::adopt(std::span<const Entry> entries) {
  for (const Entry& entry : entries) {
    if (entry.block < checksums_.size() && !knows(entry.block)) checksums_[entry.block] = entry.checksum;
  }
}

std::string BlockChecksums::content() const { return std::ranges::count(checksums_, 0U) == 0 ? digest(bytes()) : ""; }

std::map<std::string, ChecksumLocation> store_checksums(storage::Store& store,
                                                        const std::map<std::string, std::string>& tables) {
  if (tables.empty()) return {};
  const std::string name = unique_name();
  ObjectWriter out(store, checksums_path(name), kChecksumsMagic);
  std::map<std::string, ChecksumLocation> places;
  for (const auto& [address, table] : tables) {
    const Section section = out.add(table);
    places[address] = {store.address(), name, section.offset, section.size, section.checksum};
  }
  if (!out.finish({})) fail(ErrorCode::kFailed, "the checksums {} exist already", name);
  return places;
}

}  // namespace skimdex::tag_index
