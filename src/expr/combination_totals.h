#pragma once

#include "expr/combination_schedule.h"

namespace skimdex::expr {

/// Reduces the values of a loop's body, chunk by chunk, to one total for each lane. The rules are those of reduce().
class CombinationTotals {
 public:
  /// `reduction` is kSum, kProduct, kAny, kAll, kMin, kMax, kArgMin, kArgMax or kCollect. `body` is the body's kind.
  CombinationTotals(Op reduction, Kind body, CombinationSchedule& schedule);

  /// Adds the values of the schedule's current chunk.
  void add(Value values);
  /// Returns the result for each of the loop's rows.
  Value of_rows(std::size_t rows) &&;

 private:
  /// Calls `step(lane, item, run)` for each item of the chunk.
  template <typename Step>
  void for_each_item(Step step) const;
  void add_flags(Value& values);
  void add_reals(Value& values);
  void add_integers(Value& values);
  void collect(Value values);
  Value totals_of_lanes();
  Value collected(std::size_t rows);

  Op reduction_;
  bool has_reals_;
  CombinationSchedule& schedule_;
  std::size_t lanes_;
  bool is_absent_ = false;
  /// For each lane, the faults of its items. It is empty while there are none.
  Flags faults_;
  /// For kAny and kAll, whether a lane has met the value that decides.
  Flags decided_;
  Reals reals_;
  Wides integers_;
  /// The code of each lane's best item, or -1.
  Integers codes_;
  /// For kCollect, the values as they came, and the row of each.
  Value values_;
  Positions rows_;
};

}  // namespace skimdex::expr
