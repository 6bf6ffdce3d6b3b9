#pragma once

#include "aggregate/sink.h"
#include "skimdex/analysis.h"

namespace skimdex::aggregate {

/// Some events of a batch, for which the batch's program is evaluated. Lists of rows ascend, and count within the
/// batch.
class EventSubset {
 public:
  /// Has all events of `batch`, whose first column is the program. The batch must outlive it.
  explicit EventSubset(const SinkBatch& batch);
  /// `places` are those of its events in `wider`.
  EventSubset(const EventSubset& wider, expr::Positions places);

  /// Returns a subset that has at least the rows of all `lists`, which lie in this one. It lives as long as this one.
  EventSubset& narrowed(std::span<const expr::Positions* const> lists);

  [[nodiscard]] const expr::Positions& rows() const { return rows_; }
  /// For each row of this subset, its place in the values.
  [[nodiscard]] const std::uint32_t* places() const { return places_.data(); }
  const expr::Value& value(const expr::Expr& result) { return evaluator_.result(result); }
  /// Returns the values of a scalar as reals, with NaN for those that are missing or faulty.
  const expr::Reals& reals(const expr::Expr& result);
  /// Returns whether arrays of different lengths were paired since the last call.
  bool has_paired_unevenly() { return evaluator_.take_issues().uneven_pairing.has_value(); }

  /// Throws if `result`, which was compiled from `text`, has a fault in the event at `row`.
  void require_no_fault(const expr::Expr& result, const Analysis::Text& text, std::uint32_t row) const;

 private:
  const SinkBatch& batch_;
  expr::Positions rows_;
  expr::Positions places_;
  expr::Evaluator evaluator_;
  std::map<std::string, expr::Reals> reals_;
  std::vector<std::unique_ptr<EventSubset>> narrower_;
};

}  // namespace skimdex::aggregate
