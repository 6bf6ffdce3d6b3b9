#pragma once

#include "expr/evaluate.h"
#include "tag_index/plan.h"
#include "tag_index/probe.h"

namespace skimdex::tag_index {

/// A range of rows within one extent, counted from the start of its segment.
struct RowRange {
  const Extent* extent = nullptr;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  [[nodiscard]] std::uint32_t first_block() const { return begin / kBlockRows; }
  [[nodiscard]] std::uint32_t end_block() const { return blocks_for(end); }
};

/// Runs the parts of a plan that need only tags over one range of rows. Not thread-safe.
class Scanner {
 public:
  Scanner(const Snapshot& snapshot, const ScanPlan& plan, RowRange range);
  /// Scans a whole segment that belongs to no dataset, and holds entries of `file` from `first_entry` on.
  Scanner(const std::shared_ptr<const Segment>& segment, const ScanPlan& plan, const FileRecord& file,
          std::uint64_t first_entry);

  /// Returns the rows of a block that pass, or an empty mask if none does. The mask is valid until the next call.
  /// Blocks must ascend. If `open` is given, it has a bit for each row, and only rows whose bit is set are tested.
  Mask scan(std::uint32_t block, const std::uint64_t* open = nullptr);
  std::uint64_t count();

  [[nodiscard]] const expr::EvaluationIssues& issues() const { return issues_; }

 private:
  Scanner(std::shared_ptr<const Segment> segment, const ScanPlan& plan, RowRange range);

  [[nodiscard]] std::optional<bool> verdict_of_ids(std::uint32_t block) const {
    return ids_ == nullptr ? true : ids_->verdict(*id_reader_, block);
  }
  /// Keeps the set bits of the rows whose result equals `passing`. Returns false only if no bit is left.
  bool keep(const Probe& probe, bool passing, Mask mask);
  bool keep_group(const Probe& probe, bool passing, Mask mask);
  bool keep_by_sketch(const Probe& probe, bool passing, Mask mask);
  bool keep_listed(const Probe& probe, bool passing, Mask mask);
  bool keep_in_tail(const Probe& probe, bool passing, Mask mask);
  bool keep_by_count(const Probe& probe, bool passing, Mask mask);
  bool keep_by_value(const expr::Expr& expr, bool passing, Mask mask);
  /// Sets a bit for each key of the block's tail that is in range.
  Mask match_tail(const Probe& probe);
  expr::Value load(const expr::Expr& leaf, std::span<const std::uint32_t> rows);

  const Snapshot* snapshot_ = nullptr;
  RowRange range_;
  std::shared_ptr<const Segment> segment_;
  Probe first_;
  const IdRanges* ids_;
  std::optional<IdReader> id_reader_;
  std::optional<Probe> last_;
  std::uint32_t block_ = 0;
  /// This cursor stays at the start of the block. It is made when a term first asks for `file` or `entry`.
  std::optional<FileCursor> files_;
  TagLoader tags_;
  expr::EvaluationIssues issues_;
  Buffer<std::uint64_t> result_;
  Buffer<std::uint64_t> elements_;
  Buffer<std::uint64_t> in_tail_;
  expr::Positions positions_;
  expr::Positions lengths_;
  expr::Positions counts_;
};

}  // namespace skimdex::tag_index
