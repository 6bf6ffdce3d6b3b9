#include "query/stripe_events.h"

#include <bit>

namespace skimdex::query {
namespace {

using tag_index::kBlockRows;
using Words = std::span<const std::uint64_t>;

constexpr std::size_t kWordsInBlock = tag_index::words_for(kBlockRows);

/// Sets the bits of `to` from `to_first` on that are set among `count` bits of `from`, from `from_first` on.
void copy_bits(Words from, std::size_t from_first, std::size_t count, tag_index::Mask to, std::size_t to_first) {
  for (std::size_t done = 0; done < count;) {
    const std::size_t source = from_first + done;
    const std::size_t target = to_first + done;
    const std::size_t taken = std::min({count - done, 64 - source % 64, 64 - target % 64});
    to[target / 64] |= (from[source / 64] >> (source % 64) & ~std::uint64_t{0} >> (64 - taken)) << (target % 64);
    done += taken;
  }
}

/// Returns the first set bit from `first` on, or the number of bits if there is none.
std::size_t next_bit(Words words, std::size_t first) {
  for (; first < 64 * words.size(); first += 64 - first % 64) {
    if (const std::uint64_t rest = words[first / 64] >> (first % 64); rest != 0) return first + std::countr_zero(rest);
  }
  return 64 * words.size();
}

Words words_from(Words all, std::size_t first, std::size_t count) {
  return all.subspan(first, std::min(count, all.size() - first));
}

}  // namespace

tag_index::Mask StripeEvents::mask_of_block(std::uint32_t block) {
  return {&mask[block * kWordsInBlock], std::min(kWordsInBlock, mask.size() - block * kWordsInBlock)};
}

void StripeEvents::add_to(column_cache::StripeUse& use) const {
  constexpr std::size_t kWordsInGranule = tag_index::words_for(column_cache::StripeUse::kGranuleRows);
  for (std::size_t word = 0; word < mask.size(); word += kWordsInGranule) {
    if (const std::size_t count = tag_index::count_bits(words_from(mask, word, kWordsInGranule)); count > 0)
      use.add(entries.begin + 64 * word, count);
  }
}

void StripeEvents::for_each(const MatchVisitor& visitor) const {
  expr::Positions rows;
  Buffer<std::uint64_t> words;
  const auto size = static_cast<std::int64_t>(entries.end - entries.begin);
  // Each part lies in one block of the stripe, and in one of the segment.
  for (std::int64_t begin = 0; (begin = static_cast<std::int64_t>(next_bit(mask, begin))) < size;) {
    const std::int64_t row = first_row + begin;
    const std::int64_t count = std::min({size - begin, kBlockRows - begin % kBlockRows, kBlockRows - row % kBlockRows});
    words = Buffer<std::uint64_t>(tag_index::words_for(row % kBlockRows + count), 0);
    copy_bits(mask, begin, count, words, row % kBlockRows);
    rows.resize(count + 8);
    rows.resize(tag_index::positions_of(words, rows.data()));
    const std::int64_t entry_offset = static_cast<std::int64_t>(entries.begin) + begin - row % kBlockRows;
    visitor({extent, file_number, file, static_cast<std::uint32_t>(row / kBlockRows), rows, entry_offset});
    begin += count;
  }
}

void StripeEvents::for_each_mask(const MaskVisitor& visitor) const {
  const auto size = static_cast<std::int64_t>(entries.end - entries.begin);
  for (std::int64_t begin = 0; (begin = static_cast<std::int64_t>(next_bit(mask, begin))) < size;) {
    const std::int64_t row = first_row + begin;
    const std::int64_t count = std::min(size - begin, kBlockRows - row % kBlockRows);
    std::array<std::uint64_t, kWordsInBlock> words{};
    copy_bits(mask, begin, count, words, row % kBlockRows);
    visitor(row / kBlockRows, words);
    begin += count;
  }
}

StripeEvents& StripeWaves::stripe_of(const tag_index::Extent& extent, std::uint32_t row) {
  if (std::exchange(extent_, &extent) != &extent) files_.emplace(snapshot_, extent);
  files_->seek(row);
  const EntryRange entries = column_cache::stripe_around(row - files_->begin_row(), files_->file().entries());
  if (!wave_.empty() && wave_.back().extent == &extent && wave_.back().file == &files_->file() &&
      wave_.back().entries == entries)
    return wave_.back();
  if (wave_.size() >= wave_stripes_) {
    flush();
    wave_stripes_ = std::min(2 * wave_stripes_, kMaxStripes);
  }
  return wave_.emplace_back(&extent, files_->number(), &files_->file(), entries,
                            files_->begin_row() + static_cast<std::int64_t>(entries.begin),
                            Buffer<std::uint64_t>(tag_index::words_for(entries.end - entries.begin), 0));
}

void StripeWaves::add(const tag_index::Extent& extent, std::uint32_t block, Words rows) {
  for (std::size_t row = 0; (row = next_bit(rows, row)) < 64 * rows.size();) {
    StripeEvents& stripe = stripe_of(extent, block * kBlockRows + row);
    const std::size_t place = block * kBlockRows + row - stripe.first_row;
    const std::size_t count = std::min(64 * rows.size() - row, stripe.entries.end - stripe.entries.begin - place);
    copy_bits(rows, row, count, stripe.mask, place);
    row += count;
  }
}

void StripeWaves::add(const Matches& matches) {
  std::array<std::uint64_t, kWordsInBlock> words{};
  for (const std::uint32_t row : matches.rows) words[row / 64] |= std::uint64_t{1} << (row % 64);
  add(*matches.extent, matches.block, std::span(words).first(tag_index::words_for(matches.rows.back() + 1)));
}

void StripeWaves::flush() {
  std::vector<StripeEvents> wave = std::exchange(wave_, {});
  if (!wave.empty()) visitor_(wave);
}

}  // namespace skimdex::query
