#include "query/id_groups.h"

#include <numeric>

#include "base/report.h"
#include "base/text.h"
#include "tag_index/id_table.h"
#include "tasks/parallel.h"

namespace skimdex::query {
namespace {

/// The low bits of a record's first word locate its event: slot, row and side. All other bits hold the id.
template <std::size_t kWords>
using Record = std::array<std::uint64_t, kWords>;
constexpr int kPlaceBits = 44;
constexpr int kNarrowIdBits = 128 - kPlaceBits;

/// A wide record's first word also has a sign for each field.
constexpr std::size_t kMaxSamples = 1 << (64 - kPlaceBits - 3);

/// Partitions of this size are compared within the CPU's cache. More partitions would make each write too small.
constexpr std::uint64_t kEventsInPartition = 1 << 16;
constexpr std::uint64_t kMaxPartitions = 1024;

template <std::size_t kWords>
Record<kWords> id_in(Record<kWords> record) {
  record[0] >>= kPlaceBits;
  return record;
}

template <std::size_t kWords>
std::uint64_t hash_of(const Record<kWords>& id) {
  std::uint64_t hash = id[0];
  for (std::size_t i = 1; i < kWords; ++i) hash = tag_index::id_hash(hash, id[i]);
  return hash;
}

/// Calls `work` with the number of words in a record as a compile-time constant.
template <typename Work>
void with_width(std::size_t words, const Work& work) {
  if (words == 2) return work(std::integral_constant<std::size_t, 2>());
  words == 4 ? work(std::integral_constant<std::size_t, 4>()) : work(std::integral_constant<std::size_t, 5>());
}

}  // namespace

tag_index::IdFields all_id_fields(const tag_index::Snapshot& snapshot) {
  tag_index::IdFields fields(snapshot.manifest().settings.ids.size());
  if (fields.empty()) {
    fail(ErrorCode::kBadRequest,
         "no id columns are known; name them with `skimdex index DATASET --id RUN[,LUMI],EVENT`");
  }
  std::iota(fields.begin(), fields.end(), 0);
  return fields;
}

IdGroups::IdGroups(std::vector<Side> sides, std::uint64_t events, std::size_t buffer_bytes) : sides_(std::move(sides)) {
  std::uint64_t all_events = 0;
  tag_index::Id greatest;
  greatest.fill(expr::kMinInteger);
  least_.fill(expr::kMaxInteger);
  for (const auto& [snapshot, fields] : sides_) {
    if (snapshot->slots() >= (std::uint64_t{1} << kPlaceBits) / tag_index::kBlockRows / 2) {
      fail(ErrorCode::kUnsupported, "there are too many events to compare at once");
    }
    all_events += snapshot->events();
    const std::vector<tag_index::IdColumn> ranges = current_ids_.emplace_back(*snapshot).ranges();
    for (std::size_t i = 0; !ranges.empty() && i < fields.size(); ++i) {
      least_[i] = std::min(least_[i], ranges[fields[i]].least);
      greatest[i] = std::max(greatest[i], ranges[fields[i]].greatest);
    }
  }
  for (std::size_t i = 0; i < bits_.size(); ++i) {
    if (least_[i] > greatest[i]) least_[i] = greatest[i] = 0;
    while (((greatest[i] - least_[i]) >> bits_[i]) != 0) ++bits_[i];
  }
  std::map<Labels, std::uint32_t> numbers;
  for (const tag_index::SchemaRow& schema : sides_[0].snapshot->manifest().schemas) {
    if (sides_.size() == 1)
      samples_.push_back(numbers.emplace(expr::sample_of(schema.labels), numbers.size()).first->second);
  }
  if (numbers.size() > kMaxSamples) fail(ErrorCode::kUnsupported, "there are too many samples to compare at once");
  if (std::reduce(bits_.begin(), bits_.end()) + std::bit_width(numbers.size()) > kNarrowIdBits) words_in_record_ = 4;
  partitions_.resize(std::min(std::bit_ceil(std::min(events, all_events) / kEventsInPartition + 1), kMaxPartitions));
  words_in_buffer_ = buffer_bytes / sizeof(std::uint64_t) / partitions_.size();
}

template <std::size_t kWords>
void IdGroups::add_records(std::uint64_t sample, std::uint64_t first_place, std::span<const std::uint32_t> rows) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const tag_index::Id id = reader_->at(i);
    if (id[slice_.field] < slice_.least || id[slice_.field] > slice_.greatest) continue;
    Record<kWords> record{sample};
    if constexpr (kWords == 2) {
      __uint128_t bits = sample;
      for (std::size_t field = 0; field < id.size(); ++field) bits = bits << bits_[field] | (id[field] - least_[field]);
      record = {static_cast<std::uint64_t>(bits >> 64), static_cast<std::uint64_t>(bits)};
    } else {
      for (std::size_t field = 0; field < id.size(); ++field) {
        record[0] = 2 * record[0] + (id[field] < 0 ? 1 : 0);
        record[field + 1] = static_cast<std::uint64_t>(id[field]);
      }
      if constexpr (kWords == 5) record[4] = fingerprints_[rows[i]];
    }
    const std::uint64_t hash = hash_of(record);
    record[0] = record[0] << kPlaceBits | (first_place + 2 * rows[i]);
    store(record, hash);
  }
}

template <std::size_t kWords>
void IdGroups::store(const Record<kWords>& record, std::uint64_t hash) {
  Partition& partition = partitions_[hash & (partitions_.size() - 1)];
  std::memcpy(partition.words.extend(kWords), record.data(), sizeof record);
  if (partition.words.size() >= words_in_buffer_) spill(partition);
}

void IdGroups::spill(Partition& partition) {
  if (!file_) {
    file_.emplace(folder_.emplace(std::filesystem::temp_directory_path()).path() / "ids");
  }
  const Slice slice = file_->add(bytes_of(partition.words));
  partition.spilled.push_back({slice.offset, slice.size, slice.checksum});
  partition.words.clear();
}

Buffer<std::uint64_t> IdGroups::take(std::size_t partition) {
  const Partition taken = std::move(partitions_[partition]);
  std::size_t size = taken.words.size();
  for (const Chunk& chunk : taken.spilled) size += chunk.size / sizeof(std::uint64_t);
  if (size > UINT32_MAX) fail(ErrorCode::kUnsupported, "too many events share an id; check the id columns");
  Buffer<std::uint64_t> words(size);
  words.clear();
  for (const Chunk& chunk : taken.spilled) {
    const std::string bytes = Slice{file_->path(), chunk.offset, chunk.size, chunk.checksum}.read();
    std::memcpy(words.extend(bytes.size() / sizeof(std::uint64_t)), bytes.data(), bytes.size());
  }
  words.append(taken.words);
  return words;
}

std::vector<std::string> IdGroups::divide(int bits_used, int bits) {
  std::vector<std::string> pieces(std::size_t{1} << bits);
  for (std::size_t partition = 0; partition < partitions_.size(); ++partition) {
    const Buffer<std::uint64_t> words = take(partition);
    with_width(words_in_record_, [&](auto width) {
      // Partitions and their tables go by the hash's low bits, and so these by its high ones.
      for (const Record<width()>& record : values_in<Record<width()>>(bytes_of(words)))
        pieces[hash_of(id_in(record)) << bits_used >> (64 - bits)] += bytes_of(record);
    });
  }
  return pieces;
}

void IdGroups::add_piece(std::string_view piece) {
  with_width(words_in_record_, [&](auto width) {
    for (Record<width()> record{}; piece.size() >= sizeof record; piece.remove_prefix(sizeof record)) {
      piece.copy(reinterpret_cast<char*>(record.data()), sizeof record);
      store(record, hash_of(id_in(record)));
    }
  });
}

void IdGroups::add(std::size_t side, const Matches& matches, std::span<const std::uint64_t> fingerprints) {
  const tag_index::SegmentInfo& segment = matches.extent->segment;
  if (!current_ids_[side].are(segment.ids)) {
    events_without_id_ += matches.rows.size();
    return;
  }
  if (std::exchange(extent_, matches.extent) != matches.extent)
    reader_.emplace(*sides_[side].snapshot, segment, sides_[side].fields);
  const std::span<const std::uint32_t> rows = reader_->load(matches.block, matches.rows);
  if (segment.ids[slice_.field].least >= slice_.least) events_without_id_ += matches.rows.size() - rows.size();
  const std::uint64_t first_place = EventSet::slot_of(*extent_, matches.block) * tag_index::kBlockRows * 2 + side;
  const std::uint32_t sample = samples_.empty() ? 0 : samples_[extent_->schema];
  if (!fingerprints.empty()) fingerprints_.resize(tag_index::kBlockRows);
  for (std::size_t i = 0; i < fingerprints.size(); ++i) fingerprints_[matches.rows[i]] = fingerprints[i];
  with_width(words_in_record_, [&](auto words) { add_records<words()>(sample, first_place, rows); });
}

template <std::size_t kWords>
Buffer<IdOccurrence> IdGroups::occurrences_in(std::span<const std::uint64_t> words) {
  const std::span records = values_in<Record<kWords>>(bytes_of(words));
  // For each id, one more than the index of the first record that has it. Only that record's counts are used.
  Buffer<std::uint32_t> table(std::bit_ceil(2 * records.size()), 0);
  Buffer<std::uint32_t> firsts(records.size());
  Buffer<std::uint32_t> lasts(records.size());
  Buffer<std::array<std::uint8_t, 2>> counts(records.size(), {});
  Buffer<IdOccurrence> occurrences(records.size());
  for (std::size_t i = 0; i < records.size(); ++i) {
    const Record<kWords> id = id_in(records[i]);
    std::size_t bucket = hash_of(id) / kMaxPartitions & (table.size() - 1);
    while (table[bucket] != 0 && id_in(records[table[bucket] - 1]) != id) bucket = (bucket + 1) & (table.size() - 1);
    if (table[bucket] == 0) table[bucket] = i + 1;
    firsts[i] = table[bucket] - 1;
    lasts[i] = i;
    const std::uint64_t place = records[i][0] & ((std::uint64_t{1} << kPlaceBits) - 1);
    std::uint8_t& count = counts[firsts[i]][place % 2];
    occurrences[i] = {static_cast<std::uint32_t>(place / 2 / tag_index::kBlockRows),
                      static_cast<std::uint16_t>(place / 2 % tag_index::kBlockRows),
                      static_cast<std::uint8_t>(place % 2),
                      count == 0,
                      false,
                      false,
                      std::exchange(lasts[firsts[i]], i)};
    count = std::min(count + 1, 2);
  }
  for (std::size_t i = 0; i < records.size(); ++i) {
    occurrences[i].is_repeated = counts[firsts[i]][occurrences[i].side] > 1;
    occurrences[i].is_on_both_sides = counts[firsts[i]][1 - occurrences[i].side] > 0;
  }
  return occurrences;
}

void IdGroups::finish(const RunOptions& run, const Visitor& visitor) {
  std::mutex mutex;
  tasks::parallel_for_each(partitions_.size(), run, [&](std::size_t number) {
    const Buffer<std::uint64_t> words = take(number);
    Buffer<IdOccurrence> occurrences;
    with_width(words_in_record_, [&](auto width) { occurrences = occurrences_in<width()>(words); });
    const std::scoped_lock lock(mutex);
    visitor(occurrences);
  });
  notify_of_missing_ids(events_without_id_, run);
}

std::uint64_t IdGroups::finish_with_repeats(const RunOptions& run,
                                            const std::function<void(const IdOccurrence&)>& visitor) {
  std::uint64_t ids = 0;
  finish(run, [&](std::span<const IdOccurrence> occurrences) {
    for (const IdOccurrence& event : occurrences) {
      if (!event.is_repeated) continue;
      visitor(event);
      ids += event.is_first ? 1 : 0;
    }
  });
  return ids;
}

void notify_of_missing_ids(std::uint64_t events, const RunOptions& run) {
  if (events > 0)
    notify(run, "warning: {} could not be compared, for lack of an id in the index", counted(events, "event"));
}

}  // namespace skimdex::query
