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

/// An event, and what is known of the others with its id.
struct Sighting {
  std::uint32_t slot;
  std::uint16_t row;
  std::uint8_t side;
  /// On its side.
  bool is_first : 1;
  bool is_repeated : 1;
  bool is_on_both_sides : 1;
  /// Among the sightings that come with this one, the index of the last before it with its id; else its own.
  std::uint32_t previous;
};

/// Finds the events that share an id, in one dataset or two. Ids are compared whole, never by a hash alone. They are
/// dealt into parts that each fit in memory, and wait in a temporary file. In one dataset, only events of the same
/// sample, kind and version can share an id.
class IdGroups {
 public:
  struct Side {
    /// Gives events their slots. It must outlive this object.
    const EventSet* slots;
    /// As many on each side.
    tag_index::IdFields fields;
  };
  using Visitor = std::function<void(std::span<const Sighting>)>;
  static constexpr std::size_t kBufferBytes = 64 << 20;

  /// Throws if a dataset has no ids.
  explicit IdGroups(std::vector<Side> sides, std::size_t buffer_bytes = kBufferBytes);

  /// Passes over all other ids. Of slices that cover all ids, one counts each event that has none.
  void keep_to(const IdSlice& slice) { slice_ = slice; }
  /// Whether add() must get the matches in this segment of the first side.
  [[nodiscard]] bool needs(std::uint32_t segment) const;

  /// Events then share an id only if they have the same fingerprint too. Call it before add().
  void use_fingerprints() { words_in_record_ = 5; }
  /// In dataset order, and the first side first. `fingerprints` has one for each row, if they are used.
  void add(std::size_t side, const Matches& matches, std::span<const std::uint64_t> fingerprints = {});
  /// Hands over each event that has an id once, in no order, and never on two threads at once.
  void finish(const RunOptions& run, const Visitor& visitor);
  /// The same for the events whose id is repeated. Returns the number of those ids.
  std::uint64_t finish_with_repeats(const RunOptions& run, const std::function<void(const Sighting&)>& visitor);
  [[nodiscard]] std::uint64_t events_without_id() const { return events_without_id_; }

 private:
  struct Chunk {
    std::uint64_t offset;
    std::uint64_t size;
    std::uint64_t checksum;
  };

  struct Part {
    std::vector<Chunk> spilled;
    Buffer<std::uint64_t> words;
  };

  template <std::size_t kWords>
  void deal(std::uint64_t sample, std::uint64_t first_place, std::span<const std::uint32_t> rows);
  template <std::size_t kWords>
  static Buffer<Sighting> sightings_in(std::span<const std::uint64_t> words);
  void spill(Part& part);

  std::vector<Side> sides_;
  IdSlice slice_;
  std::vector<std::vector<bool>> has_ids_;
  /// By schema; empty for two datasets.
  std::vector<std::uint32_t> samples_;
  /// An id is stored as its distance from the least, in this many bits for each field.
  tag_index::Id least_{};
  std::array<int, 3> bits_{};
  /// 2 where the fields fit side by side, 4 with a word for each, and 5 with a fingerprint after those.
  std::size_t words_in_record_ = 2;
  /// By row, for the block that is being added.
  Buffer<std::uint64_t> fingerprints_;
  std::vector<Part> parts_;
  std::size_t words_in_buffer_;
  const tag_index::Extent* extent_ = nullptr;
  std::optional<tag_index::IdReader> reader_;
  std::uint64_t events_without_id_ = 0;
  std::optional<ScratchFolder> folder_;
  std::optional<ScratchFile> file_;
};

void notify_of_missing_ids(std::uint64_t events, const RunOptions& run);

/// All of the dataset's id columns. Throws if it has none.
tag_index::IdFields all_id_fields(const tag_index::Snapshot& snapshot);

}  // namespace skimdex::query
