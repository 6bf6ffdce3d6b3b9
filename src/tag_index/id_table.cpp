#include "tag_index/id_table.h"

#include <numeric>

namespace skimdex::tag_index {
namespace {

constexpr std::uint32_t kPageBuckets = 64;
constexpr std::uint32_t kPageRows = 1024;

std::uint64_t mixed(std::uint64_t x) {
  x = (x ^ (x >> 32)) * 0x9E3779B97F4A7C15;
  x = (x ^ (x >> 29)) * 0xBF58476D1CE4E5B9;
  return x ^ (x >> 32);
}

std::uint32_t bucket_of(std::uint64_t hash, std::size_t pages) { return ((hash >> 32) * (pages * kPageBuckets)) >> 32; }

/// Returns the hash's low bits, shifted above the bits of a slot that hold the row.
std::uint32_t fingerprint_of(std::uint64_t hash) { return static_cast<std::uint32_t>(hash) << kIdRowBits; }

}  // namespace

std::uint64_t id_hash(std::uint64_t run, std::uint64_t event) { return mixed(mixed(run) + event); }

Section write_id_table(std::span<const std::uint64_t> hashes, ObjectWriter& out) {
  const std::size_t pages = (hashes.size() + kPageRows - 1) / kPageRows;
  Buffer<std::uint32_t> starts(pages * kPageBuckets + 1, 0);
  for (const std::uint64_t hash : hashes) ++starts[bucket_of(hash, pages) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Buffer<std::uint32_t> next = starts;
  Buffer<std::uint32_t> slots(hashes.size());
  for (std::uint32_t row = 0; row < hashes.size(); ++row) {
    slots[next[bucket_of(hashes[row], pages)]++] = fingerprint_of(hashes[row]) | row;
  }

  Buffer<Section> sections;
  Buffer<std::uint32_t> page;
  for (const std::uint32_t* first = starts.begin(); sections.size() < pages; first += kPageBuckets) {
    page.clear();
    for (std::uint32_t bucket = 1; bucket <= kPageBuckets; ++bucket) page.push_back(first[bucket] - first[0]);
    page.append({slots.begin() + first[0], slots.begin() + first[kPageBuckets]});
    sections.push_back(out.add(bytes_of(page)));
  }
  return out.add(bytes_of(sections));
}

IdTable::IdTable(const ObjectReader& object, const SegmentRecord& segment)
    : object_(object), segment_rows_(segment.rows), pages_(object.array<Section>(segment.id_pages)) {
  object.require(!pages_.empty(), "its id table is missing");
}

void IdTable::find(std::uint64_t hash, Buffer<std::uint32_t>& rows) {
  const std::uint32_t bucket = bucket_of(hash, pages_.size());
  if (const Section* section = &pages_[bucket / kPageBuckets]; section != last_section_) {
    last_page_ = object_.array<std::uint32_t>(*section);
    last_section_ = section;
    object_.require(last_page_.size() >= kPageBuckets, "a page of ids is too short");
  }
  const std::uint32_t index = bucket % kPageBuckets;
  const std::uint32_t begin = index == 0 ? 0 : last_page_[index - 1];
  const std::uint32_t end = last_page_[index];
  object_.require(begin <= end && end <= last_page_.size() - kPageBuckets, "a bucket of ids lies outside its page");
  for (const std::uint32_t slot : last_page_.subspan(kPageBuckets + begin, end - begin)) {
    const std::uint32_t row = slot ^ fingerprint_of(hash);
    if (row < segment_rows_) rows.push_back(row);
  }
}

}  // namespace skimdex::tag_index
