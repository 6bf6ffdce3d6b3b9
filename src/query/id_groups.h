#pragma once

#include "base/scratch_file.h"
#include "query/event_set.h"
#include "skimdex/run_options.h"

namespace skimdex::query {

/// The ids whose field number `field` lies from `least` to `greatest`.
struct IdSlice {
  std::uint64_t field = 0;
  expr::Wide least = expr::kMinInteger;
  expr::Wide greatest = expr::kMaxInteger;
  SKIMDEX_FIELDS(field, least, greatest)
};

/// An event, and what is known about the other events with its id.
struct IdOccurrence {
  std::uint32_t slot;
  std::uint16_t row;
  std::uint8_t side;
  /// Whether it is the first event with its id on its side.
  bool is_first : 1;
  bool is_repeated : 1;
  bool is_on_both_sides : 1;
  /// The index, in the same batch, of the previous occurrence of the id. The first occurrence has its own index.
  std::uint32_t previous;
};

/// Finds the events that share an id, in one dataset or two (the *sides*). Ids are compared whole, never by a hash
/// alone. They are hashed into partitions that each fit in memory, and spill to a temporary file. In one dataset, only
/// events of the same sample, kind and version can share an id.
class IdGroups {
 public:
  struct Side {
    /// It must outlive the IdGroups.
    const tag_index::Snapshot* snapshot;
    /// Both sides must have the same number of fields.
    tag_index::IdFields fields;
  };
  using Visitor = std::function<void(std::span<const IdOccurrence>)>;
  static constexpr std::size_t kBufferBytes = 64 << 20;

  /// Throws if a dataset has no ids. No more than `events` are expected.
  explicit IdGroups(std::vector<Side> sides, std::uint64_t events = UINT64_MAX,
                    std::size_t buffer_bytes = kBufferBytes);

  /// Ignores ids outside `slice`. If several slices cover all ids, exactly one of those that get an event without an id
  /// counts it. Segments without ids are for the first slice.
  void restrict_to(const IdSlice& slice) { slice_ = slice; }
  /// Events then share an id only if they have the same fingerprint too. Call it before add().
  void use_fingerprints() { words_in_record_ = 5; }
  /// Takes matches in dataset order, side 0 first. `fingerprints` has one for each row, if they are used.
  void add(std::size_t side, const Matches& matches, std::span<const std::uint64_t> fingerprints = {});
  /// In place of finish(), divides all that was added into pieces, by `bits` bits of each id's hash. These follow the
  /// `bits_used` that earlier divisions went by.
  std::vector<std::string> divide(int bits_used, int bits);
  /// Takes a piece of other groups of the same sides. IdOccurrence::is_first then is any one event of each id.
  void add_piece(std::string_view piece);

  /// Visits each event that has an id once, in any order. `visitor` never runs on two threads at once.
  void finish(const RunOptions& run, const Visitor& visitor);
  /// Like finish(), but visits only events whose id is repeated. Returns the number of those ids.
  std::uint64_t finish_with_repeats(const RunOptions& run, const std::function<void(const IdOccurrence&)>& visitor);
  [[nodiscard]] std::uint64_t events_without_id() const { return events_without_id_; }

 private:
  struct Chunk {
    std::uint64_t offset;
    std::uint64_t size;
    std::uint64_t checksum;
  };

  struct Partition {
    std::vector<Chunk> spilled;
    Buffer<std::uint64_t> words;
  };

  template <std::size_t kWords>
  void add_records(std::uint64_t sample, std::uint64_t first_place, std::span<const std::uint32_t> rows);
  template <std::size_t kWords>
  static Buffer<IdOccurrence> occurrences_in(std::span<const std::uint64_t> words);
  /// `record` has its place in its low bits.
  template <std::size_t kWords>
  void store(const std::array<std::uint64_t, kWords>& record, std::uint64_t hash);
  void spill(Partition& partition);
  /// Empties a partition, and returns its records.
  Buffer<std::uint64_t> take(std::size_t partition);

  std::vector<Side> sides_;
  IdSlice slice_;
  std::vector<tag_index::CurrentIds> current_ids_;
  /// The sample number of each schema. It is empty when two datasets are compared.
  std::vector<std::uint32_t> samples_;
  /// Each field of an id is stored as its distance from `least_`, in `bits_` bits.
  tag_index::Id least_{};
  std::array<int, 3> bits_{};
  /// It is 2 if the fields fit in shared words, 4 with a word for each field, and 5 with a fingerprint too.
  std::size_t words_in_record_ = 2;
  /// The fingerprint of each row of the block that is being added.
  Buffer<std::uint64_t> fingerprints_;
  std::vector<Partition> partitions_;
  std::size_t words_in_buffer_;
  const tag_index::Extent* extent_ = nullptr;
  std::optional<tag_index::IdReader> reader_;
  std::uint64_t events_without_id_ = 0;
  std::optional<ScratchFolder> folder_;
  std::optional<ScratchFile> file_;
};

void notify_of_missing_ids(std::uint64_t events, const RunOptions& run);

/// Returns all of the dataset's id columns. Throws if it has none.
tag_index::IdFields all_id_fields(const tag_index::Snapshot& snapshot);

}  // namespace skimdex::query
