#include "index/band.h"

namespace skimdex {
namespace {

constexpr std::size_t kBuckets = 256;
constexpr std::size_t kBucketsInStrip = 16;
/// Finer cells would cost more to judge than they save.
constexpr std::size_t kBucketsInCell = 4;

Bounds truth(bool always, bool never) { return {always ? 1.0 : 0.0, never ? 0.0 : 1.0}; }

bool is_true(Bounds x) { return x.is_known() && (x.low > 0 || x.high < 0); }
bool is_false(Bounds x) { return x.low == 0 && x.high == 0; }

template <typename Operation>
Bounds over_corners(Bounds a, Bounds b, Operation operation) {
  const auto [low, high] = std::minmax(
      {operation(a.low, b.low), operation(a.low, b.high), operation(a.high, b.low), operation(a.high, b.high)});
  return {low, high};
}

/// The values of the buckets from `begin` up to `end`.
Bounds values_of(const ColumnRecord& record, std::size_t begin, std::size_t end) {
  const Buffer<Key>& bounds = record.sketch->bounds;
  // A bucket that no key can reach may get any bounds.
  const std::array keys{begin == 0 || begin > bounds.size() ? record.least : bounds[begin - 1],
                        end > bounds.size() ? record.greatest : bounds[end - 1] - 1};
  std::array<double, 2> values{};
  keys_to_reals(record.coding, keys, values.data());
  return {values[0], values[1]};
}

/// The second column's buckets within one strip of the first's.
class Strip {
 public:
  Strip(const ColumnRecord& record, const std::function<std::optional<bool>(Bounds)>& judge)
      : record_(record), judge_(judge) {
    divide(0, kBuckets);
  }

  /// Each from its first bucket up to its last plus one.
  std::pair<std::size_t, std::size_t> possible{0, 0};
  std::pair<std::size_t, std::size_t> certain{0, 0};

 private:
  void divide(std::size_t begin, std::size_t end) {
    if (begin > record_.sketch->bounds.size()) return;
    const std::optional<bool> verdict = judge_(values_of(record_, begin, end));
    if (!verdict && end - begin > kBucketsInCell) {
      divide(begin, (begin + end) / 2);
      return divide((begin + end) / 2, end);
    }
    if (verdict != false) possible = {possible.second == 0 ? begin : possible.first, end};
    if (verdict != true) {
      run_begin_ = end;
    } else if (end - run_begin_ > certain.second - certain.first) {
      certain = {run_begin_, end};
    }
  }

  const ColumnRecord& record_;
  const std::function<std::optional<bool>(Bounds)>& judge_;
  std::size_t run_begin_ = 0;
};

}  // namespace

Bounds bounds_of(Op op, Bounds a, Bounds b) {
  if (op == Op::kAnd) return truth(is_true(a) && is_true(b), is_false(a) || is_false(b));
  if (op == Op::kOr) return truth(is_true(a) || is_true(b), is_false(a) && is_false(b));
  if (!a.is_known() || !b.is_known()) return op >= Op::kLess ? truth(false, false) : Bounds();
  const bool are_equal = a.low == a.high && b.low == b.high && a.low == b.low;
  const bool are_apart = a.high < b.low || a.low > b.high;
  switch (op) {
    case Op::kAdd: return {a.low + b.low, a.high + b.high};
    case Op::kSubtract: return {a.low - b.high, a.high - b.low};
    case Op::kMultiply: return over_corners(a, b, std::multiplies());
    case Op::kDivide: return is_true(b) ? over_corners(a, b, std::divides()) : Bounds();
    case Op::kNegate: return {-a.high, -a.low};
    case Op::kAbs: return {std::max({a.low, -a.high, 0.0}), std::max(-a.low, a.high)};
    case Op::kMath: return {std::sqrt(a.low), std::sqrt(a.high)};
    case Op::kLesser: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::kGreater: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Op::kLess: return truth(a.high < b.low, a.low >= b.high);
    case Op::kLessEqual: return truth(a.high <= b.low, a.low > b.high);
    case Op::kMore: return truth(a.low > b.high, a.high <= b.low);
    case Op::kMoreEqual: return truth(a.low >= b.high, a.high < b.low);
    case Op::kEqual: return truth(are_equal, are_apart);
    case Op::kNotEqual: return truth(are_apart, are_equal);
    default: return {};
  }
}

std::optional<Band> Band::find(const StoredColumn& first, const StoredColumn& second, const Judge& judge) {
  Band band;
  band.first_ = first.sketch();
  band.second_ = second.sketch();
  std::size_t unsettled = 0;
  for (std::size_t strip = 0; strip < kBuckets / kBucketsInStrip; ++strip) {
    const Bounds across = values_of(first.record(), strip * kBucketsInStrip, (strip + 1) * kBucketsInStrip);
    const Strip found(second.record(), [&](Bounds along) { return judge(&first == &second ? along : across, along); });
    band.possible_.set(strip, found.possible.first, found.possible.second);
    band.certain_.set(strip, found.certain.first, found.certain.second);
    unsettled += (found.possible.second - found.possible.first) - (found.certain.second - found.certain.first);
  }
  band.share_ = 1 - static_cast<double>(unsettled * kBucketsInStrip) / (kBuckets * kBuckets);
  return band.share_ > 0.75 ? std::optional(band) : std::nullopt;
}

void Band::settle(std::uint32_t block, Mask mask, Mask unsettled) const {
  if (first_->info(block).packing != Packing::kBits8 || second_->info(block).packing != Packing::kBits8) {
    std::ranges::copy(mask, unsettled.begin());
    return;
  }
  first_->require_count(block, mask);
  second_->require_count(block, mask);
  keep_in_band(first_->read(block), second_->read(block), possible_, certain_, mask, unsettled.data());
}

}  // namespace skimdex
