// The questions that a client asks a server, each with the type of its answer's records.
#pragma once

#include "cache/disk_cache.h"
#include "execute/row_records.h"
#include "skimdex/dataset.h"

namespace skimdex {
SKIMDEX_FIELDS_OF(Explanation::Term, text, events_unindexed, uses_cache, reads_files)
SKIMDEX_FIELDS_OF(Explanation, terms, events, candidates, events_to_read, files_to_read, branches, vector_target,
                  events_from_cache, cached_branches)
SKIMDEX_FIELDS_OF(SkippedFile, address, cause)
}  // namespace skimdex

namespace skimdex::execute {

// These calls are answered by one record.

struct OpenCall {
  struct Answer {
    std::uint64_t version = 0;
    /// The stored manifest, or empty if it has the checksum that the client knows.
    std::string manifest;

    SKIMDEX_FIELDS(version, manifest)
  };

  std::uint64_t known_checksum = 0;

  SKIMDEX_FIELDS(known_checksum)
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

/// Asks for bytes of a segment, or of an object with pages. The range may reach past the object's end.
struct ObjectCall {
  struct Answer {
    std::uint64_t object_bytes = 0;
    std::string bytes;

    SKIMDEX_FIELDS(object_bytes, bytes)
  };
  static constexpr std::uint64_t kMaxBytes = 8 << 20;

  /// Its path in the dataset's store.
  std::string name;
  EntryRange bytes;

  SKIMDEX_FIELDS(name, bytes)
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

/// Asks how a cut would run. Only the plan's cut and language are used.
struct ExplainCall {
  using Answer = Explanation;
  Plan plan;
  SKIMDEX_FIELDS(plan)
};

// The calls below are answered by many records. After a broken link, the client asks again for what is missing.

struct PlanCall {
  struct Record {
    std::vector<std::string> names;
    std::vector<EncodedBatch> batches;
    /// It is set only in the last record.
    std::optional<PlanResult> result;
    SKIMDEX_FIELDS(names, batches, result)
  };
  Plan plan;
  /// The server leaves out this many events at the start of the listing.
  std::uint64_t events_received = 0;
  SKIMDEX_FIELDS(plan, events_received)
};

/// Names a source. `file` is a file number, and `member` is 0 for the file itself or N for its Nth friend.
struct SourceId {
  std::uint64_t file = 0;
  std::uint32_t member = 0;

  SKIMDEX_FIELDS(file, member)
  bool operator==(const SourceId&) const = default;
};

/// One record of an answer. `number` is that of the request or the block that it answers.
struct NumberedRecord {
  std::uint64_t number = 0;
  std::string bytes;

  SKIMDEX_FIELDS(number, bytes)
};

/// Asks for stubs of sources. Each record holds an encoded Stub.
struct StubCall {
  using Record = NumberedRecord;
  struct Request {
    SourceId source;
    std::vector<std::string> paths;

    SKIMDEX_FIELDS(source, paths)
  };

  std::vector<Request> requests;

  SKIMDEX_FIELDS(requests)
};

/// Asks for bytes of a source. Each record holds one block.
struct BlockCall {
  using Record = NumberedRecord;
  static constexpr std::uint64_t kBlockBytes = 128 << 10;
  static constexpr std::uint64_t kMaxBlocks = 256;

  std::uint64_t file = 0;
  EntryRanges blocks;

  SKIMDEX_FIELDS(file, blocks)
};

struct EventCall {
  struct Request {
    SourceId source;
    std::string tree;
    cache::BranchSet branches;
    std::string encoded_entries;

    SKIMDEX_FIELDS(source, tree, branches, encoded_entries)
  };
  struct Record {
    std::uint64_t request_index = 0;
    /// The entries that are answered.
    std::string encoded_entries;
    std::string chunk;

    SKIMDEX_FIELDS(request_index, encoded_entries, chunk)
  };

  std::vector<Request> requests;

  SKIMDEX_FIELDS(requests)
};

using Call = std::variant<OpenCall, VersionsCall, ObjectCall, VerifyCall, CheckCall, ExplainCall, PlanCall, StubCall,
                          BlockCall, EventCall>;

struct Envelope {
  /// Version 0 asks for the latest.
  std::uint64_t version = 0;
  /// A dataset may be deleted and made again, so the number alone does not name a version. It is 0 in an OpenCall.
  std::uint64_t manifest_checksum = 0;
  bool uses_cache = true;
  Call call;

  SKIMDEX_FIELDS(version, manifest_checksum, uses_cache, call)
};

}  // namespace skimdex::execute
