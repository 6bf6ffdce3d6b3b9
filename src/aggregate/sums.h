// What cut flows, overlaps and histograms share: weights, their sums, and a pass over chosen events.
#pragma once

#include "execute/query.h"
#include "skimdex/tally.h"

namespace skimdex {

/// Carries its own rounding error along, so that the order of terms shows only past some 30 digits.
class Sum {
 public:
  void add(double term) {
    const double total = high_ + term;
    const double taken = total - high_;
    low_ += (high_ - (total - taken)) + (term - taken);
    high_ = total;
  }
  void add(const Sum& other) {
    add(other.high_);
    low_ += other.low_;
  }
  [[nodiscard]] double value() const { return std::isfinite(high_) ? high_ + low_ : high_; }

 private:
  double high_ = 0;
  double low_ = 0;
};

struct Counter {
  std::uint64_t entries = 0;
  Sum weight;
  Sum squared_weight;

  void add(double entry_weight) {
    ++entries;
    weight.add(entry_weight);
    squared_weight.add(entry_weight * entry_weight);
  }
  void add(const Counter& other) {
    entries += other.entries;
    weight.add(other.weight);
    squared_weight.add(other.squared_weight);
  }
  /// Without weights, only `entries` has been counted.
  [[nodiscard]] Tally tally(bool is_weighted) const {
    const auto count = static_cast<double>(entries);
    return is_weighted ? Tally{entries, weight.value(), squared_weight.value()} : Tally{entries, count, count};
  }
};

/// Throws unless `text` gives numbers.
RowColumn number_column(const Snapshot& snapshot, const std::string& text);

/// The element `element` of `weights`, which belongs to a row of `rows`. Throws, naming the event, unless it is finite.
double weight_at(const Rows::Data& rows, std::size_t row, const Value& weights, std::size_t element);

/// Runs `cut` on one stretch of the dataset after another, each short enough that `sets` sets of its events fit in
/// memory.
void for_each_window(Query& query, const Cut& cut, std::size_t sets,
                     const std::function<void(const Selection&, const EventSet& passing)>& visitor);

/// Takes batches of rows on one thread, and is then merged with its like.
struct Accumulator {
  virtual ~Accumulator() = default;

  virtual void add(Rows::Data& rows) = 0;
  /// Never called on two threads at once.
  virtual void merge() = 0;
};

/// Computes `columns` for `events`: on threads where the tags suffice, and else in workers.
void accumulate(Query& query, const EventSet& events, const std::vector<RowColumn>& columns,
                const std::function<std::unique_ptr<Accumulator>()>& make_accumulator);

}  // namespace skimdex
