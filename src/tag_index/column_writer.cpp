#include "tag_index/column_writer.h"

#include <array>
#include <functional>
#include <numeric>

#include "base/checksum.h"
#include "tag_index/stream.h"
#include "tag_index/value_table.h"

namespace skimdex::tag_index {
namespace {

using Sort = Coding::Sort;

constexpr std::size_t kSampleSize = 4096;
constexpr std::size_t kQuantiles = 32;
/// Each tail holds about one value in this many.
constexpr std::size_t kTailShare = 128;

/// Converts a column's values to keys, one range at a time so that the keys stay in the CPU's cache.
struct KeySource {
  Coding coding;
  std::function<void(std::size_t first, std::span<Key> keys)> fill;
};

template <typename T, typename ToKey>
KeySource source_of(Coding coding, std::span<const T> values, const ToKey& to_key) {
  return {coding, [values, to_key](std::size_t first, std::span<Key> keys) {
            std::ranges::transform(values.subspan(first, keys.size()), keys.begin(), to_key);
          }};
}

template <typename Real, typename T>
KeySource real_keys(std::span<const T> values) {
  Coding coding{.sort = sizeof(Real) == 4 ? Sort::kFloat : Sort::kDouble};
  // The shift never exceeds the mantissa, so that the infinities keep their keys.
  Key used = Key{1} << (std::numeric_limits<Real>::digits - 1);
  for (const T value : values) used |= coding.key_of_real(std::abs(static_cast<Real>(value)));
  coding.shift = std::countr_zero(used);
  return source_of(coding, values, [coding](T value) { return coding.key_of_real(static_cast<Real>(value)); });
}

KeySource number_keys(const ColumnData& column) {
  return visit_number(column.type, [&]<typename T>(T) {
    const std::span<const T> values = column.values<T>();
    if constexpr (std::is_same_v<T, float>) {
      return real_keys<float>(values);
    } else if constexpr (std::is_same_v<T, double>) {
      const bool are_floats = std::ranges::all_of(values, [](double x) { return static_cast<float>(x) == x; });
      return are_floats ? real_keys<float>(values) : real_keys<double>(values);
    } else {
      const bool has_negative = std::is_signed_v<T> && std::reduce(values.begin(), values.end(), Key{0},
                                                                   [](Key a, Key b) { return a | b; }) >= Coding::kBias;
      const Key bias = has_negative ? Coding::kBias : 0;
      const Sort sort = column.type == Type::kBool ? Sort::kFlag : has_negative ? Sort::kSigned : Sort::kUnsigned;
      return source_of({sort}, values, [=](T value) { return static_cast<Key>(value) ^ bias; });
    }
  });
}

KeySource text_keys(const ColumnData& column, ObjectWriter& out, Section& dictionary) {
  auto keys = std::make_shared<std::unordered_map<std::string_view, Key>>();
  for (const std::string& text : column.texts) keys->try_emplace(text);
  std::vector<std::string> sorted;
  sorted.reserve(keys->size());
  for (const auto& entry : *keys) sorted.emplace_back(entry.first);
  std::ranges::sort(sorted);
  for (std::size_t i = 0; i < sorted.size(); ++i) keys->at(sorted[i]) = i;
  dictionary = out.add(encode(sorted));
  return source_of({Sort::kText}, std::span(column.texts), [keys](const std::string& text) { return keys->at(text); });
}

/// Returns a sorted sample of the keys. Its positions are scattered, so that periodic data cannot bias it.
Buffer<Key> sample_of(const KeySource& source, std::size_t count, std::size_t max_size) {
  constexpr std::size_t kLargePrime = 2'654'435'761;
  Buffer<Key> sample(std::min(count, std::clamp(count / 16, kQuantiles, max_size)));
  for (std::size_t i = 0; i < sample.size(); ++i) source.fill(i * kLargePrime % count, {&sample[i], 1});
  std::ranges::sort(sample);
  return sample;
}

class TailWriter {
 public:
  TailWriter(Key least, Key greatest) : info_{.least = least, .greatest = greatest} {}

  void add_block(std::span<const Key> keys) {
    kept_keys_.resize(keys.size());
    kept_positions_.resize(keys.size());
    std::size_t kept = 0;
    const Key least = info_.least;
    const Key span = info_.greatest - least;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      kept_positions_[kept] = i;
      kept += keys[i] - least <= span ? 1 : 0;
    }
    for (std::size_t i = 0; i < kept; ++i) kept_keys_[i] = keys[kept_positions_[i]];
    keys_.add_block({kept_keys_.data(), kept});
    positions_.add_block({kept_positions_.data(), kept});
    info_.count += kept;
  }

  void finish(ObjectWriter& out, ColumnRecord& record) {
    if (info_.count == 0 || info_.count > 2 * record.count / kTailShare) return;
    info_.keys = keys_.finish(out);
    info_.positions = positions_.finish(out);
    record.tails.push_back(info_);
  }

 private:
  TailInfo info_;
  StreamWriter keys_;
  StreamWriter positions_;
  Buffer<Key> kept_keys_;
  Buffer<Key> kept_positions_;
};

class SketchWriter {
 public:
  /// Each bucket gets an equal share of the sorted `sample`. A key that would fill a bucket gets its own.
  explicit SketchWriter(std::span<const Key> sample) {
    Buffer<Key>& bounds = info_.bounds;
    const auto add = [&](Key bound) {
      if (bounds.empty() || bound > bounds.back()) bounds.push_back(bound);
    };
    for (std::size_t bucket = 1; bucket < kBuckets; ++bucket) {
      const Key key = sample[bucket * sample.size() / kBuckets];
      add(bucket > 1 && key == sample[(bucket - 1) * sample.size() / kBuckets] ? key + 1 : key);
    }
    padded_.fill(UINT64_MAX);
    std::ranges::copy(bounds, padded_.begin());
  }

  void add_block(std::span<const Key> keys) {
    constexpr std::size_t kAtOnce = 8;
    found_.resize(keys.size());
    for (std::size_t first = 0; first < keys.size(); first += kAtOnce) {
      // Several binary searches run side by side, without branches.
      const std::size_t count = std::min(kAtOnce, keys.size() - first);
      std::array<Key, kAtOnce> wanted{};
      std::copy_n(&keys[first], count, wanted.begin());
      std::array<std::size_t, kAtOnce> below{};
      for (std::size_t step = kBuckets / 2; step > 0; step /= 2) {
        for (std::size_t i = 0; i < kAtOnce; ++i)
          below[i] += step & -static_cast<std::size_t>(padded_[below[i] + step - 1] <= wanted[i]);
      }
      for (std::size_t i = 0; i < count; ++i) found_[first + i] = std::min(below[i], info_.bounds.size());
    }
    buckets_.add_block(found_);
  }

  SketchInfo finish(ObjectWriter& out) {
    info_.buckets = buckets_.finish(out);
    return info_;
  }

 private:
  static constexpr std::size_t kBuckets = 256;

  SketchInfo info_;
  std::array<Key, kBuckets> padded_{};
  Buffer<Key> found_;
  StreamWriter buckets_{Packing::kBits8};
};

/// Calls `visitor` with the keys of each block.
template <typename Visitor>
void for_each_block(const ColumnData& column, const KeySource& source, std::uint32_t rows, Visitor visitor) {
  Buffer<Key> keys;
  std::size_t first = 0;
  for (std::uint32_t row = 0; row < rows; row += kBlockRows) {
    const std::uint32_t end = std::min(rows, row + kBlockRows);
    keys.resize(column.is_array
                    ? std::reduce(column.lengths.begin() + row, column.lengths.begin() + end, std::size_t{0})
                    : end - row);
    source.fill(first, keys);
    visitor(std::span<const Key>(keys));
    first += keys.size();
  }
}

void write_keys(const ColumnData& column, const KeySource& source, std::uint32_t rows, bool is_id, Shortcuts shortcuts,
                ObjectWriter& out, ColumnRecord& record) {
  const bool has_shortcuts = shortcuts == Shortcuts::kWith;
  const Buffer<Key> sample = sample_of(source, record.count, has_shortcuts ? kSampleSize : kQuantiles);
  const std::size_t quantiles = std::min(kQuantiles, sample.size());
  for (std::size_t i = 0; i < quantiles; ++i)
    record.quantiles.push_back(sample[(2 * i + 1) * sample.size() / (2 * quantiles)]);

  std::vector<TailWriter> tails;
  if (has_shortcuts && source.coding.is_real() && record.count >= kBlockRows) {
    const Key low = sample[sample.size() / kTailShare];
    const Key high = sample[sample.size() - 1 - sample.size() / kTailShare];
    if (low > 0) tails.emplace_back(0, low - 1);
    if (high < UINT64_MAX) tails.emplace_back(high + 1, UINT64_MAX);
  }
  std::optional<SketchWriter> sketch;
  // Keys that may fit in 16 bits gain too little from an 8-bit sketch, and ids have a table of their own.
  if (has_shortcuts && record.count >= kBlockRows && sample.back() - sample[0] > UINT16_MAX && !is_id)
    sketch.emplace(sample);
  StreamWriter stream;
  ValueTableWriter values(column.is_array || !has_shortcuts ? 0 : rows);
  for_each_block(column, source, rows, [&](std::span<const Key> keys) {
    stream.add_block(keys);
    values.count_block(keys, stream.blocks().back());
    for (TailWriter& tail : tails) tail.add_block(keys);
    if (sketch) sketch->add_block(keys);
  });

  record.least = record.count == 0 ? 0 : UINT64_MAX;
  for (const BlockInfo& block : stream.blocks()) {
    if (block.count == 0) continue;
    record.least = std::min(record.least, block.least);
    record.greatest = std::max(record.greatest, block.greatest);
  }
  record.keys = stream.finish(out);
  for (TailWriter& tail : tails) tail.finish(out, record);
  if (sketch) record.sketch = sketch->finish(out);
  if (values.choose_lists())
    for_each_block(column, source, rows, [&](std::span<const Key> keys) { values.list_block(keys); });
  record.values = values.finish(out);
}

}  // namespace

Section ColumnWriter::write(const ColumnData& column, const std::string& lengths_name, bool is_id) {
  ColumnRecord record{.count = column.value_count(), .lengths = lengths_name};
  const bool is_text = column.type == Type::kText;
  const KeySource source = is_text ? text_keys(column, out_, record.dictionary) : number_keys(column);
  record.coding = source.coding;
  // Equal bytes give equal keys under one coding, so a counter and its array's lengths share their storage.
  const std::string content = encode(record) + digest(bytes_of(column.bytes));
  const auto [entry, is_new] = written_.try_emplace(content);
  if (is_new) {
    write_keys(column, source, rows_, is_id, shortcuts_, out_, record);
    entry->second = out_.add(encode(record));
  }
  return entry->second;
}

}  // namespace skimdex::tag_index
