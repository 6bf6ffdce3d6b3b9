// The questions that a client asks a server, each with the type of its answer's records.
#pragma once

#include "cache/disk_cache.h"
#include "expr/value.h"
#include "skimdex/dataset.h"
#include "tasks/export_messages.h"

namespace skimdex {

SKIMDEX_FIELDS_OF(LumiRange, run, first, last)
SKIMDEX_FIELDS_OF(Shard, index, count)
SKIMDEX_FIELDS_OF(Cut, text, mask, masks_only_data, shard, labels)
SKIMDEX_FIELDS_OF(Tally, entries, weight, squared_weight)
SKIMDEX_FIELDS_OF(CutFlow, all, passed)
SKIMDEX_FIELDS_OF(Overlap, cuts, both)
SKIMDEX_FIELDS_OF(Histogram, edges, bins, underflow, overflow, not_a_number, labels)
SKIMDEX_FIELDS_OF(Explanation::Term, text, events_unindexed)
SKIMDEX_FIELDS_OF(Explanation, terms, events, candidates, events_to_read, files_to_read, branches, vector_target)
SKIMDEX_FIELDS_OF(SkippedFile, address, cause)

// These calls are answered by one record.

struct OpenCall {
  struct Answer {
    std::uint64_t version = 0;
    /// The stored object, or nothing if it is the known one.
    std::string manifest;

    SKIMDEX_FIELDS(version, manifest)
  };

  std::uint64_t known_mark = 0;

  SKIMDEX_FIELDS(known_mark)
};

struct VersionsCall {
  struct Version {
    bool is_expired = false;
    std::int64_t made = 0;
    std::string command;
    std::uint64_t files = 0;
    std::uint64_t events = 0;

    SKIMDEX_FIELDS(is_expired, made, command, files, events)
  };
  using Answer = std::vector<Version>;

  SKIMDEX_FIELDS()
};

/// For some pages of the file table, from `first` on.
struct PagesCall {
  using Answer = std::vector<std::string>;

  std::uint64_t first = 0;

  SKIMDEX_FIELDS(first)
};

struct SegmentCall {
  using Answer = std::string;
  static constexpr std::uint64_t kMaxBytes = 8 << 20;

  std::uint64_t segment = 0;
  EntryRange bytes;

  SKIMDEX_FIELDS(segment, bytes)
};

/// Fails if one of the files has changed.
struct VerifyCall {
  using Answer = bool;

  std::vector<std::uint64_t> files;

  SKIMDEX_FIELDS(files)
};

struct CheckCall {
  using Answer = std::vector<SkippedFile>;

  bool is_deep = false;

  SKIMDEX_FIELDS(is_deep)
};

template <typename Result>
struct CutCall {
  using Answer = Result;

  Cut cut;

  SKIMDEX_FIELDS(cut)
};
using CountCall = CutCall<std::uint64_t>;
using ExplainCall = CutCall<Explanation>;
using LumiCall = CutCall<LumiMask>;

template <typename Result>
struct TallyCall {
  using Answer = Result;

  std::vector<std::string> cuts;
  std::string weight;
  Cut cut;

  SKIMDEX_FIELDS(cuts, weight, cut)
};
using CutFlowCall = TallyCall<CutFlow>;
using OverlapCall = TallyCall<Overlap>;

struct Extremes {
  double least = HUGE_VAL;
  double greatest = -HUGE_VAL;

  SKIMDEX_FIELDS(least, greatest)
};

/// Of the finite values.
struct RangeCall {
  using Answer = Extremes;

  std::string expression;
  Cut cut;

  SKIMDEX_FIELDS(expression, cut)
};

struct HistogramCall {
  struct Answer {
    std::vector<Histogram> histograms;
    /// With no folder, and with contents only if `is_for_root`.
    HistogramTask task;

    SKIMDEX_FIELDS(histograms, task)
  };

  std::string expression;
  std::vector<std::string> by;
  Cut cut;
  std::uint64_t bins = 0;
  std::vector<double> edges;
  std::string weight;
  bool is_for_root = false;

  SKIMDEX_FIELDS(expression, by, cut, bins, edges, weight, is_for_root)
};

// These are answered by many, and after a broken link are asked again for what is missing.

/// In the last record of rows or matches.
struct Summary {
  /// What the verb returns.
  std::uint64_t count = 0;
  std::vector<std::string> not_found;

  SKIMDEX_FIELDS(count, not_found)
};

struct RowsCall {
  enum class Verb : std::uint8_t { kSelect, kPick, kDuplicates };
  /// A Value that owns its texts. A single text stands for all rows.
  struct Column {
    std::variant<Flags, Integers, Wides, Reals, std::vector<std::string>> data;
    Flags states;
    std::optional<Positions> offsets;
    bool is_absent = false;

    SKIMDEX_FIELDS(data, states, offsets, is_absent)
  };
  struct Batch {
    std::uint32_t rows = 0;
    std::vector<Column> columns;
    /// As in Rows::Data.
    Flags are_floats;

    SKIMDEX_FIELDS(rows, columns, are_floats)
  };
  struct Record {
    std::vector<std::string> names;
    std::vector<Batch> batches;
    std::optional<Summary> summary;

    SKIMDEX_FIELDS(names, batches, summary)
  };

  Verb verb = Verb::kSelect;
  Cut cut;
  std::vector<std::string> ids;
  std::vector<std::string> columns;
  std::uint64_t rows_had = 0;

  SKIMDEX_FIELDS(verb, cut, ids, columns, rows_had)
};

/// For the places of the events that pass a cut, or else that have some ids.
struct MatchCall {
  struct Block {
    std::uint64_t extent = 0;
    std::uint32_t number = 0;
    std::string packed_rows;

    SKIMDEX_FIELDS(extent, number, packed_rows)
  };
  struct Record {
    std::vector<Block> blocks;
    std::optional<Summary> summary;

    SKIMDEX_FIELDS(blocks, summary)
  };

  std::optional<Cut> cut;
  std::vector<std::string> ids;
  /// Whether to tell of mixed versions, or of ids with several places.
  bool minds_mixing = true;
  std::uint64_t events_had = 0;

  SKIMDEX_FIELDS(cut, ids, minds_mixing, events_had)
};

/// A file by its number, and within that 0 for itself or N for its Nth friend.
struct SourcePlace {
  std::uint64_t file = 0;
  std::uint32_t member = 0;

  SKIMDEX_FIELDS(file, member)
  bool operator==(const SourcePlace&) const = default;
};

/// One answer to the wish of this number.
struct NumberedRecord {
  std::uint64_t number = 0;
  std::string bytes;

  SKIMDEX_FIELDS(number, bytes)
};

/// Each record holds an encoded Stub.
struct StubCall {
  using Record = NumberedRecord;
  struct Wish {
    SourcePlace source;
    std::vector<std::string> paths;

    SKIMDEX_FIELDS(source, paths)
  };

  std::vector<Wish> wishes;

  SKIMDEX_FIELDS(wishes)
};

/// For the bytes of a source. Each record holds one block.
struct BlockCall {
  using Record = NumberedRecord;
  static constexpr std::uint64_t kBlockBytes = 128 << 10;
  static constexpr std::uint64_t kMaxBlocks = 256;

  std::uint64_t file = 0;
  EntryRanges blocks;

  SKIMDEX_FIELDS(file, blocks)
};

struct EventCall {
  struct Wish {
    SourcePlace source;
    std::string tree;
    BranchSet branches;
    std::string encoded_entries;

    SKIMDEX_FIELDS(source, tree, branches, encoded_entries)
  };
  struct Record {
    std::uint64_t wish = 0;
    /// A chunk of an RNTuple may hold more.
    std::string encoded_entries;
    std::string chunk;

    SKIMDEX_FIELDS(wish, encoded_entries, chunk)
  };

  std::vector<Wish> wishes;

  SKIMDEX_FIELDS(wishes)
};

/// New calls go at the end.
using Call = std::variant<OpenCall, VersionsCall, PagesCall, SegmentCall, VerifyCall, CheckCall, CountCall, ExplainCall,
                          LumiCall, CutFlowCall, OverlapCall, HistogramCall, RowsCall, MatchCall, StubCall, BlockCall,
                          EventCall, RangeCall>;

struct Envelope {
  /// 0 asks for the latest.
  std::uint64_t version = 0;
  /// Of that version, since a dataset may be deleted and made again. 0 in an OpenCall.
  std::uint64_t mark = 0;
  bool uses_cache = true;
  Call call;

  SKIMDEX_FIELDS(version, mark, uses_cache, call)
};

}  // namespace skimdex
