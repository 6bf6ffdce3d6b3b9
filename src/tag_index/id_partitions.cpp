#include "tag_index/id_partitions.h"

#include <bit>

#include "base/checksum.h"
#include "tag_index/id_table.h"

namespace skimdex::tag_index {
namespace {

constexpr std::size_t kRowBytes = 3;
/// Words are written and read eight bytes at a time, so a slice ends with this many spare ones.
constexpr std::size_t kSlicePadding = 8;

/// The low bits choose the partition, and the high bits the bucket.
std::uint64_t hash_of_id(const IdWords& id) { return id_hash(id_hash(id[0] ^ id[3] << 56, id[1]), id[2]); }

std::size_t record_bytes(const IdBatch& batch) {
  std::size_t bytes = kRowBytes;
  for (const std::uint32_t word : batch.word_bytes) bytes += word;
  return bytes;
}

/// Calls `visit(row, id)` for each record of one partition of a batch.
template <typename Visitor>
void for_each_id(const IdBatch& batch, std::uint32_t partition, const Visitor& visit) {
  const auto [offset, size, sum] = batch.slices[partition];
  if (size == kSlicePadding) return;
  const std::string bytes = Slice{batch.path, offset, size, sum}.read();
  std::array<std::size_t, 4> starts{};
  IdWords masks{};
  IdWords least{};
  for (std::size_t i = 0, start = kRowBytes; i < masks.size(); start += batch.word_bytes[i++]) {
    starts[i] = start;
    masks[i] = batch.word_bytes[i] == sizeof masks[i] ? UINT64_MAX : (std::uint64_t{1} << 8 * batch.word_bytes[i]) - 1;
    least[i] = batch.least_words[i];
  }
  const auto word_at = [](const char* place) {
    std::uint64_t word = 0;
    std::memcpy(&word, place, sizeof word);
    return word;
  };
  const std::size_t step = record_bytes(batch);
  for (const char* record = bytes.data(); record < bytes.data() + size - kSlicePadding; record += step) {
    IdWords id;
    for (std::size_t i = 0; i < id.size(); ++i) id[i] = (word_at(record + starts[i]) & masks[i]) + least[i];
    visit(word_at(record) % IdBatch::kMaxRows, id);
  }
}

}  // namespace

void IdBatchWriter::flush() {
  IdBatch& batch = batches_.emplace_back(file_.path(), std::exchange(rows_, 0));
  IdWords least = ids_.empty() ? IdWords() : ids_[0];
  IdWords greatest = least;
  Buffer<std::uint16_t> places(ids_.size());
  std::vector<std::size_t> counts(partitions_);
  for (std::size_t row = 0; row < ids_.size(); ++row) {
    const IdWords& id = ids_[row];
    for (std::size_t i = 0; i < id.size(); ++i) {
      least[i] = std::min(least[i], id[i]);
      greatest[i] = std::max(greatest[i], id[i]);
    }
    ++counts[places[row] = hash_of_id(id) & (partitions_ - 1)];
  }
  std::array<std::uint32_t, 4> widths{};
  for (std::size_t i = 0; i < least.size(); ++i) widths[i] = (std::bit_width(greatest[i] - least[i]) + 7) / 8;
  batch.least_words.assign(least.begin(), least.end());
  batch.word_bytes.assign(widths.begin(), widths.end());

  const std::size_t step = record_bytes(batch);
  Buffer<char> bytes(ids_.size() * step + partitions_ * kSlicePadding, 0);
  std::vector<char*> ends{bytes.data()};
  for (const std::size_t count : counts) ends.push_back(ends.back() + count * step + kSlicePadding);
  const std::vector<char*> starts = ends;
  for (std::size_t row = 0; row < ids_.size(); ++row) {
    char* out = ends[places[row]];
    ends[places[row]] += step;
    std::memcpy(out, &rows_of_ids_[row], sizeof(std::uint32_t));
    out += kRowBytes;
    for (std::size_t i = 0; i < least.size(); out += widths[i++]) {
      const std::uint64_t word = ids_[row][i] - least[i];
      std::memcpy(out, &word, sizeof word);
    }
  }
  const std::uint64_t offset = file_.add(bytes_of(bytes)).offset;
  for (std::size_t i = 0; i < partitions_; ++i) {
    const std::string_view slice(starts[i], starts[i + 1]);
    batch.slices.push_back({offset + (starts[i] - starts[0]), slice.size(), checksum(slice)});
  }
  ids_.clear();
  rows_of_ids_.clear();
}

std::vector<IdBatch> IdBatchWriter::finish() {
  if (rows_ > 0) flush();
  return std::move(batches_);
}

IdPartition::IdPartition(std::span<const IdBatch> batches, std::uint32_t partition) : partition_(partition) {
  std::size_t count = 0;
  for (const IdBatch& batch : batches) count += (batch.slices[partition][1] - kSlicePadding) / record_bytes(batch);
  if (count > INT32_MAX / 2) fail(ErrorCode::kUnsupported, "the joined tree has too many entries");
  ids_.reserve(count);
  entries_.reserve(count);
  buckets_ = Buffer<std::uint32_t>(std::bit_ceil(3 * count + 2), 0);
  are_matched_ = Buffer<std::uint8_t>(count, 0);
  std::uint64_t first = 0;
  for (const IdBatch& batch : batches) {
    for_each_id(batch, partition, [&](std::uint64_t row, const IdWords& id) {
      std::uint32_t& bucket = buckets_[bucket_of(id, first_bucket_of(id))];
      if (bucket != 0) {
        if (!repeat_) repeat_ = {id, entries_[bucket - 1], first + row};
        return;
      }
      ids_.push_back(id);
      entries_.push_back(first + row);
      bucket = ids_.size();
    });
    first += batch.rows;
  }
}

std::size_t IdPartition::first_bucket_of(const IdWords& id) const {
  return hash_of_id(id) >> 32 & (buckets_.size() - 1);
}

std::size_t IdPartition::bucket_of(const IdWords& id, std::size_t bucket) const {
  const std::size_t last = buckets_.size() - 1;
  const auto differs = [&](const IdWords& other) {
    return ((other[0] ^ id[0]) | (other[1] ^ id[1]) | (other[2] ^ id[2]) | (other[3] ^ id[3])) != 0;
  };
  while (buckets_[bucket] != 0 && differs(ids_[buckets_[bucket] - 1])) bucket = (bucket + 1) & last;
  return bucket;
}

Buffer<std::uint64_t> IdPartition::match(const IdBatch& events) {
  // The three passes let the CPU wait for many buckets, and then for many ids, at the same time.
  struct Event {
    IdWords id;
    std::uint32_t row;
    std::uint32_t bucket;
  };
  Buffer<Event> all;
  for_each_id(events, partition_, [&](std::uint64_t row, const IdWords& id) {
    all.push_back({id, static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(first_bucket_of(id))});
    __builtin_prefetch(&buckets_[all.back().bucket]);
  });
  for (const Event& event : all) {
    const std::uint32_t place = std::max(buckets_[event.bucket], 1U) - 1;
    __builtin_prefetch(ids_.data() + place);
    __builtin_prefetch(entries_.data() + place);
  }
  Buffer<std::uint64_t> matches;
  matches.reserve(all.size());
  for (const Event& event : all) {
    const std::uint32_t found = buckets_[bucket_of(event.id, event.bucket)];
    if (found == 0) continue;
    further_matches_ += std::exchange(are_matched_[found - 1], 1);
    matches.push_back(entries_[found - 1] << IdBatch::kRowBits | event.row);
  }
  return matches;
}

}  // namespace skimdex::tag_index
