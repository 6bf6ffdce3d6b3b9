#include "expr/combination_totals.h"

#include <cmath>
#include <numeric>

#include "expr/arrays.h"

namespace skimdex::expr {
namespace {

constexpr std::size_t kPaddingLanes = kRunPadding / sizeof(double);

bool seeks_greatest(Op reduction) { return reduction == Op::kMax || reduction == Op::kArgMax; }
bool seeks_best(Op reduction) { return seeks_greatest(reduction) || reduction == Op::kMin || reduction == Op::kArgMin; }
bool is_quantifier(Op reduction) { return reduction == Op::kAny || reduction == Op::kAll; }

}  // namespace

CombinationTotals::CombinationTotals(Op reduction, Kind body, CombinationSchedule& schedule)
    : reduction_(reduction),
      has_reals_(body == Kind::kReal),
      schedule_(schedule),
      lanes_(schedule.rows_of_lanes().size()) {
  if (reduction == Op::kCollect) return;
  // The lane after the last stands for the rows that have none.
  const std::size_t room = lanes_ + kPaddingLanes;
  const int start = reduction == Op::kProduct ? 1 : 0;
  if (seeks_best(reduction)) codes_ = Integers(room, -1);
  if (is_quantifier(reduction)) {
    decided_ = Flags(room, 0);
  } else if (has_reals_) {
    reals_ = Reals(room, seeks_best(reduction) ? double{NAN} : start);
  } else {
    integers_ = Wides(room, start);
  }
}

template <typename Step>
void CombinationTotals::for_each_item(Step step) const {
  std::size_t first_item = 0;
  for (const Run& run : schedule_.runs()) {
    const std::size_t first_lane = run.first_lane;
    const std::size_t lanes = run.lanes;
    for (std::size_t i = 0; i < lanes; ++i) step(first_lane + i, first_item + i, run);
    first_item += lanes;
  }
}

void CombinationTotals::add(Value values) {
  is_absent_ |= values.is_absent;
  if (reduction_ == Op::kCollect) return collect(std::move(values));
  if ((union_of(values.states) & kFaults) != 0) {
    if (faults_.empty()) faults_ = Flags(lanes_ + 1, kPresent);
    for_each_item(
        [&](std::size_t lane, std::size_t item, const Run&) { faults_[lane] |= values.states[item] & kFaults; });
  }
  if (is_quantifier(reduction_)) return add_flags(values);
  has_reals_ ? add_reals(values) : add_integers(values);
}

void CombinationTotals::add_flags(Value& values) {
  Flags& flags = to_flags(values);
  if (reduction_ == Op::kAll) std::ranges::transform(flags, flags.begin(), [](std::uint8_t flag) { return flag ^ 1; });
  replace_missing(flags, values.states, std::uint8_t{0});
  for_each_item([decided = decided_.data(), decides = flags.data()](std::size_t lane, std::size_t item, const Run&) {
    decided[lane] |= decides[item];
  });
}

void CombinationTotals::add_reals(Value& values) {
  Reals& reals = to_reals(values);
  replace_missing(reals, values.states, reduction_ == Op::kSum ? 0 : reduction_ == Op::kProduct ? 1 : double{NAN});
  if (seeks_best(reduction_)) {
    reals.reserve(reals.size() + kPaddingLanes);
    return keep_best_of_runs(schedule_.runs(), reals.data(), seeks_greatest(reduction_), reals_.data(), codes_.data());
  }
  for_each_item([&, totals = reals_.data()](std::size_t lane, std::size_t item, const Run&) {
    totals[lane] = reduction_ == Op::kSum ? totals[lane] + reals[item] : totals[lane] * reals[item];
  });
}

void CombinationTotals::add_integers(Value& values) {
  Value wide{.data = Wides()};
  promote(values, wide, true);
  const Wides& integers = std::get<Wides>(values.data);
  for_each_item([&](std::size_t lane, std::size_t item, const Run& run) {
    if (values.state(item) != kPresent) return;
    Wide& total = integers_[lane];
    const Wide value = integers[item];
    if (reduction_ == Op::kSum) {
      total += value;
    } else if (reduction_ == Op::kProduct) {
      total = saturated_product(total, value);
    } else if (codes_[lane] < 0 || (seeks_greatest(reduction_) ? value > total : value < total)) {
      total = value;
      codes_[lane] = run.code;
    }
  });
}

void CombinationTotals::collect(Value values) {
  const Positions& rows = schedule_.rows_of_items();
  if (!values.offsets) rows_.append(rows);
  for (std::size_t item = 0; values.offsets && item < rows.size(); ++item) {
    const std::uint32_t count = (*values.offsets)[item + 1] - (*values.offsets)[item];
    std::fill_n(rows_.extend(count), count, rows[item]);
  }
  append_elements(values_, std::move(values));
}

Value CombinationTotals::collected(std::size_t rows) {
  Positions lengths(rows, 0);
  for (const std::uint32_t row : rows_) ++lengths[row];
  std::shared_ptr<const Positions> offsets = offsets_from(lengths);
  Positions next = *offsets;
  Positions order(rows_.size());
  for (std::uint32_t i = 0; i < rows_.size(); ++i) order[next[rows_[i]]++] = i;
  Value result = gather(values_, order);
  result.offsets = std::move(offsets);
  result.is_absent = is_absent_;
  return result;
}

Value CombinationTotals::totals_of_lanes() {
  Value totals;
  if (seeks_best(reduction_)) {
    totals.states.resize(codes_.size());
    std::ranges::transform(codes_, totals.states.begin(),
                           [](std::int64_t code) { return code < 0 ? kMissing : kPresent; });
  }
  if (is_quantifier(reduction_)) {
    for (std::size_t lane = 0; lane < faults_.size(); ++lane)
      faults_[lane] = decided_[lane] != 0 ? kPresent : faults_[lane];
    if (reduction_ == Op::kAll)
      std::ranges::transform(decided_, decided_.begin(), [](std::uint8_t flag) { return flag ^ 1; });
    totals.data = std::move(decided_);
  } else if (reduction_ == Op::kArgMin || reduction_ == Op::kArgMax) {
    totals.data = std::move(codes_);
  } else if (has_reals_) {
    totals.data = std::move(reals_);
  } else {
    totals.data = std::move(integers_);
    narrow_integers(totals);
  }
  for (std::size_t lane = 0; lane < faults_.size(); ++lane) totals.mark(lane, faults_[lane]);
  return totals;
}

Value CombinationTotals::of_rows(std::size_t rows) && {
  if (reduction_ == Op::kCollect) return collected(rows);
  Positions lanes(rows, static_cast<std::uint32_t>(lanes_));
  for (std::uint32_t lane = 0; lane < lanes_; ++lane) lanes[schedule_.rows_of_lanes()[lane]] = lane;
  Value result = gather(totals_of_lanes(), lanes);
  result.is_absent = is_absent_;
  return result;
}

}  // namespace skimdex::expr
