#include "tag_index/stream.h"

#include <numeric>

#include "base/checksum.h"
#include "tag_index/packing_kernels.h"

namespace skimdex::tag_index {
namespace {

/// A list of 16-bit positions replaces bits when it is at most half their size.
constexpr std::size_t kRowsForEachListed = 32;

/// More keys than this touch most parts of a block, so the whole block is verified instead.
constexpr std::size_t kMaxKeysCheckedByPart = 48;
constexpr std::uint64_t kAllParts = ~std::uint64_t{0};

/// Returns a part's checksum, mixed with the block's, which the object's root covers in turn.
std::uint32_t part_checksum(const BlockInfo& info, std::string_view bytes, std::size_t part) {
  return checksum(bytes.substr(part * part_bytes(info), part_bytes(info))) ^ info.checksum ^ part;
}

bool is_list(Packing packing) { return packing == Packing::kFewOnes || packing == Packing::kFewZeros; }

/// A block of 16-bit codes that count up from 0, as event numbers may, stores none of them.
bool is_counting(const BlockInfo& info) { return info.packing == Packing::kBits16 && info.size_bytes == 0; }

bool counts_up(std::span<const Key> keys, const BlockInfo& info) {
  return info.packing == Packing::kBits16 && keys.size() <= kBlockRows && keys.size() > UINT8_MAX + 1 &&
         info.greatest - info.least == keys.size() - 1 &&
         std::ranges::adjacent_find(keys, std::greater_equal()) == keys.end();
}

/// Returns the codes of a block that counts up. Kernels may read a little past their end.
std::string_view counting_codes(const BlockInfo& info) {
  alignas(64) static const auto codes = [] {
    std::array<std::uint16_t, kBlockRows + 64> all{};
    std::iota(all.begin(), all.end(), 0);
    return all;
  }();
  return bytes_of(codes).substr(0, packed_bytes(info.packing, info.count));
}

Packing packing_for(std::span<const Key> keys, Key least, Key greatest) {
  const Key span = greatest - least;
  if (span == 0) return Packing::kConstant;
  if (span == 1 && keys.size() <= 1 << 16) {
    const std::size_t ones = std::ranges::count(keys, greatest);
    if (ones <= keys.size() / kRowsForEachListed) return Packing::kFewOnes;
    if (keys.size() - ones <= keys.size() / kRowsForEachListed) return Packing::kFewZeros;
  }
  for (const Packing packing :
       {Packing::kBits1, Packing::kBits4, Packing::kBits8, Packing::kBits16, Packing::kBits32}) {
    if (span >> bits_of(packing) == 0) return packing;
  }
  return Packing::kBits64;
}

void encode_block(std::span<const Key> keys, const BlockInfo& info, Buffer<char>& data) {
  const Key least = info.least;
  if (is_list(info.packing)) {
    const Key listed = info.packing == Packing::kFewOnes ? info.greatest : least;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      if (keys[i] == listed) *reinterpret_cast<std::uint16_t*>(data.extend(2)) = i;
    }
    return;
  }
  const std::size_t size = packed_bytes(info.packing, keys.size());
  char* out = data.extend(size);
  std::fill_n(out, size, 0);
  if (info.packing > Packing::kBits1) return pack_codes(keys, least, info.packing, out);
  for (std::size_t first = 0; info.packing == Packing::kBits1 && first < keys.size(); first += 64) {
    std::uint64_t word = 0;
    for (std::size_t i = 0; i < std::min<std::size_t>(64, keys.size() - first); ++i)
      word |= (keys[first + i] - least) << i;
    std::memcpy(out + first / 8, &word, sizeof word);
  }
}

bool is_well_formed(const BlockInfo& info) {
  return info.packing <= Packing::kBits64 && info.least <= info.greatest &&
         (info.packing != Packing::kConstant || info.least == info.greatest) &&
         (is_counting(info) ? info.count <= kBlockRows && info.greatest - info.least + 1 == info.count
                            : is_list(info.packing) || info.size_bytes == packed_bytes(info.packing, info.count));
}

bool clear(Mask mask) {
  std::ranges::fill(mask, 0);
  return false;
}

}  // namespace

void fill_mask(Mask mask, std::size_t count) {
  std::fill_n(mask.begin(), count / 64, ~std::uint64_t{0});
  std::ranges::fill(mask.subspan(count / 64), 0);
  if (count % 64 != 0) mask[count / 64] = (std::uint64_t{1} << (count % 64)) - 1;
}

void StreamWriter::add_block(std::span<const Key> keys) {
  BlockInfo info{.offset_words = static_cast<std::uint32_t>(data_.size() / 8),
                 .count = static_cast<std::uint32_t>(keys.size())};
  if (!keys.empty()) std::tie(info.least, info.greatest) = bounds_of(keys);
  info.packing = packing_for(keys, info.least, info.greatest);
  if (info.packing != Packing::kConstant) info.packing = std::max(info.packing, narrowest_);
  if (packed_bytes(info.packing, keys.size()) > UINT32_MAX)
    fail(ErrorCode::kUnsupported, "an array is too long to be a tag");
  const std::size_t start = data_.size();
  if (!counts_up(keys, info)) encode_block(keys, info, data_);
  info.size_bytes = data_.size() - start;
  info.checksum = checksum(bytes_of(data_).substr(start));
  if (has_parts(info)) {
    PartChecksums parts{};
    for (std::size_t part = 0; part * part_bytes(info) < info.size_bytes; ++part)
      parts[part] = part_checksum(info, bytes_of(data_).substr(start), part);
    data_.append(bytes_of(parts));
  }
  const std::size_t padding = -data_.size() % 8;
  std::fill_n(data_.extend(padding), padding, 0);
  blocks_.push_back(info);
}

StreamInfo StreamWriter::finish(ObjectWriter& out) const {
  return {out.place(bytes_of(data_)), out.add(bytes_of(blocks_))};
}

Stream::Stream(const ObjectReader& object, const StreamInfo& info, std::uint32_t blocks)
    : object_(&object),
      data_offset_(info.data_offset),
      blocks_(object.array<BlockInfo>(info.blocks)),
      checked_(blocks) {
  object.require(blocks_.size() == blocks, "a column has the wrong number of blocks");
  object.require(std::ranges::all_of(blocks_, is_well_formed), "a block does not fit its description");
}

Section Stream::section_of(const BlockInfo& info) const {
  return {data_offset_ + std::uint64_t{8} * info.offset_words, info.size_bytes, info.checksum};
}

Block Stream::locate(std::uint32_t block) const {
  const BlockInfo& info = blocks_[block];
  return {&info, is_counting(info) ? counting_codes(info) : object_->read_again(section_of(info))};
}

std::pair<std::string_view, std::span<const std::uint32_t>> Stream::with_parts(const BlockInfo& info) const {
  Section section = section_of(info);
  section.size += sizeof(PartChecksums);
  const std::string_view stored = object_->read_again(section);
  return {stored.substr(0, info.size_bytes), values_in<std::uint32_t>(stored.substr(info.size_bytes))};
}

Block Stream::read_parts(std::uint32_t block, std::span<const std::uint32_t> positions) const {
  const BlockInfo& info = blocks_[block];
  const std::uint64_t checked = checked_[block].load(std::memory_order_relaxed);
  if (checked == kAllParts || positions.size() > kMaxKeysCheckedByPart) return read(block);
  const auto [bytes, sums] = with_parts(info);
  std::uint64_t needed = 0;
  const int shift = std::countr_zero(8 * part_bytes(info) / bits_of(info.packing));
  for (const std::uint32_t position : positions) needed |= std::uint64_t{1} << (position >> shift);
  for (std::uint64_t left = needed & ~checked; left != 0; left &= left - 1) {
    const int part = std::countr_zero(left);
    object_->require_checksum(part_checksum(info, bytes, part) == sums[part], "a checksum does not match");
  }
  if ((needed & ~checked) != 0) checked_[block].fetch_or(needed, std::memory_order_relaxed);
  return {&info, bytes};
}

Block Stream::read(std::uint32_t block) const {
  const BlockInfo& info = blocks_[block];
  if (checked_[block].load(std::memory_order_relaxed) == kAllParts || is_counting(info)) return locate(block);
  const std::string_view bytes = object_->read(section_of(info));
  const auto is_inside = [&](std::uint16_t position) { return position < info.count; };
  object_->require(!is_list(info.packing) || std::ranges::all_of(values_in<std::uint16_t>(bytes), is_inside),
                   "a list lies outside its block");
  checked_[block].store(kAllParts, std::memory_order_relaxed);
  return {&info, bytes};
}

void Stream::check() const {
  for (const BlockInfo& info : blocks_) {
    std::ignore = object_->read(section_of(info));
    if (!has_parts(info)) continue;
    const auto [bytes, sums] = with_parts(info);
    for (std::size_t part = 0; part * part_bytes(info) < info.size_bytes; ++part) {
      object_->require_checksum(part_checksum(info, bytes, part) == sums[part], "a checksum does not match");
    }
  }
}

Block Stream::read_dense(std::uint32_t block, BlockInfo& info, Buffer<std::uint64_t>& bits) const {
  const Block stored = read(block);
  if (!is_list(stored.info->packing)) return stored;
  info = *stored.info;
  bits = Buffer<std::uint64_t>(words_for(info.count), info.packing == Packing::kFewOnes ? 0 : ~std::uint64_t{0});
  for (const std::size_t at : values_in<std::uint16_t>(stored.bytes)) bits[at / 64] ^= std::uint64_t{1} << (at % 64);
  info.packing = Packing::kBits1;
  return {&info, bytes_of(bits)};
}

bool Stream::keep_range(std::uint32_t block, Key least, Key greatest, bool inside, Mask mask) const {
  const BlockInfo& info = blocks_[block];
  require_count(block, mask);
  if (greatest < info.least || least > info.greatest) return inside ? clear(mask) : true;
  if (least <= info.least && greatest >= info.greatest) return inside ? true : clear(mask);
  const Block codes = read(block);
  const Key first = std::max(least, info.least) - info.least;
  if (info.packing > Packing::kBits1) {
    return keep_codes(codes, first, std::min(greatest, info.greatest) - info.least - first, inside, mask);
  }

  const bool keeps_ones = (first == 1) == inside;
  if (info.packing == Packing::kBits1) return keep_bits(values_in<std::uint64_t>(codes.bytes).data(), keeps_ones, mask);
  return keep_positions(values_in<std::uint16_t>(codes.bytes), keeps_ones == (info.packing == Packing::kFewOnes), mask);
}

void Stream::require_count(std::uint32_t block, Mask mask, std::optional<std::size_t> count) const {
  const std::size_t stored = blocks_[block].count;
  object_->require(words_for(stored) == mask.size() && count.value_or(stored) == stored,
                   "a block has the wrong number of values");
}

template <typename T>
void Stream::gather_into(std::uint32_t block, std::span<const std::uint32_t> positions, Buffer<T>& out) const {
  object_->require(positions.empty() || positions.back() < blocks_[block].count, "a block has too few values");
  out.resize(positions.size());
  if (blocks_[block].packing == Packing::kConstant || positions.empty()) {
    std::ranges::fill(out, static_cast<T>(blocks_[block].least));
    return;
  }
  BlockInfo info;
  Buffer<std::uint64_t> bits;
  gather_keys(has_parts(blocks_[block]) ? read_parts(block, positions) : read_dense(block, info, bits), positions,
              out.data());
}

Buffer<Key> Stream::gather(std::uint32_t block, std::span<const std::uint32_t> positions) const {
  Buffer<Key> keys;
  gather_into(block, positions, keys);
  return keys;
}

void Stream::gather(std::uint32_t block, std::span<const std::uint32_t> positions, Buffer<std::uint32_t>& out) const {
  gather_into(block, positions, out);
}

const std::uint8_t* Stream::bytes(std::uint32_t block, Buffer<std::uint8_t>& scratch) const {
  const BlockInfo& stored = blocks_[block];
  if (stored.packing == Packing::kBits8) return values_in<std::uint8_t>(read(block).bytes).data();
  scratch.resize(packed_bytes(Packing::kBits8, stored.count));
  if (stored.packing == Packing::kConstant) {
    std::ranges::fill(scratch, 0);
  } else {
    BlockInfo info;
    Buffer<std::uint64_t> bits;
    unpack_bytes(read_dense(block, info, bits), 64 * words_for(stored.count), scratch.data());
  }
  return scratch.data();
}

void Stream::unpack(std::uint32_t block, Buffer<std::uint32_t>& out) const {
  out.resize(blocks_[block].count);
  unpack(block, 0, out);
}

void Stream::unpack(std::uint32_t block, std::uint32_t first, std::span<std::uint32_t> out) const {
  object_->require(first + out.size() <= blocks_[block].count, "a block has too few values");
  const auto least = static_cast<std::uint32_t>(blocks_[block].least);
  if (blocks_[block].packing == Packing::kConstant) {
    std::ranges::fill(out, least);
    return;
  }
  BlockInfo info;
  Buffer<std::uint64_t> bits;
  unpack_codes(read_dense(block, info, bits), least, first, out.size(), out.data());
}

}  // namespace skimdex::tag_index
