// Work on the index itself that is handed to a farm.
#pragma once

#include "execute/calls.h"
#include "tag_index/scanner.h"
#include "tasks/task_queue.h"

namespace skimdex {

/// What passed in a stretch, in at most a bit for each row.
struct Passed {
  struct Block {
    std::uint32_t number = 0;
    std::uint32_t words = 0;

    SKIMDEX_FIELDS(number, words)
  };

  std::vector<Block> blocks;
  Buffer<std::uint64_t> masks;
  EvaluationIssues issues;

  SKIMDEX_FIELDS(blocks, masks, issues)
};

/// A RowRange, with the number of its extent.
struct NumberedStretch {
  std::uint64_t extent = 0;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  SKIMDEX_FIELDS(extent, begin, end)
};

/// What a worker's Selection has learnt besides its answer.
struct Remarks {
  EvaluationIssues issues;
  std::vector<std::uint32_t> schemas_with_matches;

  SKIMDEX_FIELDS(issues, schemas_with_matches)
};

struct CountWork {
  struct Answer {
    std::uint64_t events = 0;
    Remarks remarks;

    SKIMDEX_FIELDS(events, remarks)
  };

  std::vector<NumberedStretch> stretches;

  SKIMDEX_FIELDS(stretches)
};

struct ScanWork {
  /// One for each stretch.
  using Answer = std::vector<Passed>;

  std::vector<NumberedStretch> stretches;

  SKIMDEX_FIELDS(stretches)
};

/// The ids whose field number `field` lies from `least` to `greatest`.
struct IdSlice {
  std::uint64_t field = 0;
  Wide least = kMinInteger;
  Wide greatest = kMaxInteger;

  SKIMDEX_FIELDS(field, least, greatest)
};

/// Finds the events that share an id.
struct RepeatsWork {
  struct Answer {
    std::uint64_t ids = 0;
    /// Each is a slot of the whole snapshot, times kBlockRows, plus a row.
    Buffer<std::uint64_t> places;
    std::uint64_t events_without_id = 0;
    Remarks remarks;

    SKIMDEX_FIELDS(ids, places, events_without_id, remarks)
  };

  IdSlice slice;

  SKIMDEX_FIELDS(slice)
};

/// A cut on one version of a dataset.
struct FarmSubject {
  std::string dataset;
  std::uint64_t version = 0;
  /// Of the manifest, since another machine may have another dataset under that path.
  std::uint64_t mark = 0;
  Cut cut;

  SKIMDEX_FIELDS(dataset, version, mark, cut)
};

using FarmWork = std::variant<CountWork, ScanWork, RepeatsWork>;

/// Submits work, and hands the answers over in order.
class FarmQueue {
 public:
  FarmQueue(const Snapshot& snapshot, const Cut& cut, WorkerPool& workers);

  template <typename Work, typename Handler>
  void submit(const Work& work, Handler on_answer) {
    submit_encoded(work, [on_answer](std::string_view answer) { on_answer(decode<typename Work::Answer>(answer)); });
  }
  void finish() { queue_.finish(); }

 private:
  void submit_encoded(const FarmWork& work, std::function<void(std::string_view)> on_answer);

  std::string dataset_;
  std::string subject_;
  TaskQueue queue_;
};

/// Divides stretches among tasks, in order, so that each of `workers` gets a few.
std::vector<std::span<const RowRange>> divide_stretches(std::span<const RowRange> stretches, std::size_t workers);
std::vector<NumberedStretch> numbered(const Snapshot& snapshot, std::span<const RowRange> stretches);

/// Divides all ids among tasks, by the field that the segments overlap least in.
std::vector<IdSlice> divide_ids(const Snapshot& snapshot, std::size_t workers);

std::uint64_t mark_of(const Manifest& manifest);

}  // namespace skimdex
