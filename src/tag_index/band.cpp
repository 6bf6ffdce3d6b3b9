#include "tag_index/band.h"

namespace skimdex::tag_index {
namespace {

constexpr std::size_t kBuckets = 256;
constexpr std::size_t kStrips = 16;

Bounds truth(bool always, bool never) { return {always ? 1.0 : 0.0, never ? 0.0 : 1.0}; }

bool is_true(Bounds x) { return x.is_known() && (x.low > 0 || x.high < 0); }
bool is_false(Bounds x) { return x.low == 0 && x.high == 0; }

template <typename Operation>
Bounds over_corners(Bounds a, Bounds b, Operation operation) {
  const auto [low, high] = std::minmax(
      {operation(a.low, b.low), operation(a.low, b.high), operation(a.high, b.low), operation(a.high, b.high)});
  return {low, high};
}

/// The buckets of a column: those of its sketch or, without a sketch, one for each integer from its minimum up.
class Axis {
 public:
  explicit Axis(const StoredColumn& column) : column_(column), record_(column.record()) {}

  [[nodiscard]] bool exists() const {
    return record_.sketch || (!record_.coding.is_real() && record_.greatest - record_.least < kBuckets);
  }
  [[nodiscard]] std::size_t size() const {
    return 1 + (record_.sketch ? record_.sketch->bounds.size() : record_.greatest - record_.least);
  }
  [[nodiscard]] int strip_shift() const { return record_.sketch ? 4 : 0; }
  /// Returns the number of buckets below which a range is not split. Finer ranges would cost more than they save.
  [[nodiscard]] std::size_t finest_range() const { return record_.sketch ? 4 : 1; }

  [[nodiscard]] std::size_t bucket_of(Key key) const {
    return record_.sketch ? std::ranges::upper_bound(record_.sketch->bounds, key) - record_.sketch->bounds.begin()
                          : key - record_.least;
  }

  /// Returns the bounds of the values in the buckets [begin, end). The bucket `begin` must exist.
  [[nodiscard]] Bounds values(std::size_t begin, std::size_t end) const {
    const std::array keys{start_of(begin), end >= size() ? record_.greatest : start_of(end) - 1};
    std::array<double, 2> ends{};
    keys_to_reals(record_.coding, keys, ends.data());
    return {ends[0], ends[1]};
  }

  [[nodiscard]] Buckets read(std::uint32_t block, Mask mask, Buffer<std::uint8_t>& scratch) const {
    const Stream& stream = record_.sketch ? *column_.sketch() : column_.keys();
    stream.require_count(block, mask);
    return {stream.bytes(block, scratch),
            static_cast<std::uint8_t>(stream.info(block).least - (record_.sketch ? 0 : record_.least))};
  }

 private:
  [[nodiscard]] Key start_of(std::size_t bucket) const {
    return record_.sketch && bucket > 0 ? record_.sketch->bounds[bucket - 1] : record_.least + bucket;
  }

  const StoredColumn& column_;
  const ColumnRecord& record_;
};

/// Finds, by bisection, the buckets of the second column that can pass within one strip of the first column.
class Strip {
 public:
  Strip(Axis axis, std::function<std::optional<bool>(Bounds)> test_bounds)
      : axis_(axis), test_bounds_(std::move(test_bounds)) {
    divide(0, kBuckets);
  }

  /// The half-open ranges of buckets in which rows may pass, and in which all rows pass.
  std::pair<std::size_t, std::size_t> possible{0, 0};
  std::pair<std::size_t, std::size_t> certain{0, 0};

 private:
  void divide(std::size_t begin, std::size_t end) {
    if (begin >= axis_.size()) return;
    const std::optional<bool> verdict = test_bounds_(axis_.values(begin, end));
    if (!verdict && end - begin > axis_.finest_range()) {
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

  Axis axis_;
  std::function<std::optional<bool>(Bounds)> test_bounds_;
  std::size_t run_begin_ = 0;
};

}  // namespace

Bounds bounds_of(expr::Op op, Bounds a, Bounds b) {
  if (op == expr::Op::kAnd) return truth(is_true(a) && is_true(b), is_false(a) || is_false(b));
  if (op == expr::Op::kOr) return truth(is_true(a) || is_true(b), is_false(a) && is_false(b));
  if (!a.is_known() || !b.is_known()) return expr::is_comparison_link(op) ? truth(false, false) : Bounds();
  const bool are_equal = a.low == a.high && b.low == b.high && a.low == b.low;
  const bool are_apart = a.high < b.low || a.low > b.high;
  switch (op) {
    case expr::Op::kAdd: return {a.low + b.low, a.high + b.high};
    case expr::Op::kSubtract: return {a.low - b.high, a.high - b.low};
    case expr::Op::kMultiply: return over_corners(a, b, std::multiplies());
    case expr::Op::kDivide: return is_true(b) ? over_corners(a, b, std::divides()) : Bounds();
    case expr::Op::kNegate: return {-a.high, -a.low};
    case expr::Op::kAbs: return {std::max({a.low, -a.high, 0.0}), std::max(-a.low, a.high)};
    case expr::Op::kMath: return {std::sqrt(a.low), std::sqrt(a.high)};
    case expr::Op::kMinimum: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case expr::Op::kMaximum: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case expr::Op::kLess: return truth(a.high < b.low, a.low >= b.high);
    case expr::Op::kLessEqual: return truth(a.high <= b.low, a.low > b.high);
    case expr::Op::kGreater: return truth(a.low > b.high, a.high <= b.low);
    case expr::Op::kGreaterEqual: return truth(a.low >= b.high, a.high < b.low);
    case expr::Op::kEqual: return truth(are_equal, are_apart);
    case expr::Op::kNotEqual: return truth(are_apart, are_equal);
    default: return {};
  }
}

std::optional<Band> Band::find(const StoredColumn& first, const StoredColumn& second, const BoundsTest& test_bounds) {
  const Axis across(first);
  const Axis along(second);
  if (!across.exists() || !along.exists()) return std::nullopt;
  Band band;
  band.first_ = &first;
  band.second_ = &second;
  std::array<std::size_t, kStrips> unsettled_samples{};
  for (std::size_t strip = 0; strip < kStrips && strip << across.strip_shift() < across.size(); ++strip) {
    const Bounds values = across.values(strip << across.strip_shift(),
                                        strip + 1 == kStrips ? kBuckets : (strip + 1) << across.strip_shift());
    const Strip found(along, [&](Bounds others) { return test_bounds(&first == &second ? others : values, others); });
    band.possible_.set(strip, found.possible.first, found.possible.second);
    band.certain_.set(strip, found.certain.first, found.certain.second);
    unsettled_samples[strip] = std::ranges::count_if(second.record().quantiles, [&](Key key) {
      const std::size_t bucket = along.bucket_of(key);
      const auto is_in = [&](const auto& range) { return bucket >= range.first && bucket < range.second; };
      return is_in(found.possible) && !is_in(found.certain);
    });
  }
  double unsettled = 0;
  for (const Key key : first.record().quantiles) {
    unsettled +=
        static_cast<double>(unsettled_samples[std::min(across.bucket_of(key) >> across.strip_shift(), kStrips - 1)]);
  }
  band.settled_fraction_ =
      1 - unsettled / static_cast<double>(first.record().quantiles.size() * second.record().quantiles.size());
  return band.settled_fraction_ > 0.75 ? std::optional(band) : std::nullopt;
}

void Band::settle(std::uint32_t block, Mask mask, Mask unsettled) {
  const Axis across(*first_);
  keep_in_band(across.read(block, mask, scratch_[0]), across.strip_shift(),
               Axis(*second_).read(block, mask, scratch_[1]), possible_, certain_, mask, unsettled.data());
}

}  // namespace skimdex::tag_index
