#include "tag_index/scanner.h"

#include <array>
#include <numeric>

#include "expr/work_meter.h"

namespace skimdex::tag_index {
namespace {

using Method = Probe::Method;
using Words = Buffer<std::uint64_t>;

/// A batch is small enough that an expression's values stay in the L1 cache.
constexpr std::size_t kBatchRows = 1024;
constexpr Key kFewestUsefulBuckets = 16;

std::span<const std::uint32_t> positions_in(Mask mask, expr::Positions& positions) {
  positions.resize(mask.size() * 64 + 8);
  return {positions.data(), positions_of(mask, positions.data())};
}

}  // namespace

Scanner::Scanner(std::shared_ptr<const Segment> segment, const ScanPlan& plan, RowRange range)
    : range_(range),
      segment_(std::move(segment)),
      first_(fit(plan.on_tags, *segment_, range.first_block(), range.end_block())),
      ids_(plan.ids) {
  if (plan.last_on_tags) last_ = fit(*plan.last_on_tags, *segment_, range.first_block(), range.end_block());
}

Scanner::Scanner(const Snapshot& snapshot, const ScanPlan& plan, RowRange range)
    : Scanner(snapshot.segment(range.extent->segment), plan, range) {
  snapshot_ = &snapshot;
  if (ids_ != nullptr) id_reader_.emplace(snapshot, range.extent->segment, ids_->fields());
}

Scanner::Scanner(const std::shared_ptr<const Segment>& segment, const ScanPlan& plan, const FileRecord& file,
                 std::uint64_t first_entry)
    : Scanner(segment, plan, {nullptr, 0, segment->record().rows}) {
  files_.emplace(file, first_entry);
}

Mask Scanner::scan(std::uint32_t block, const std::uint64_t* open) {
  const std::optional<bool> verdict = first_.verdict(block);
  if (verdict == false) return {};
  const std::optional<bool> id_verdict = verdict_of_ids(block);
  if (id_verdict == false) return {};
  block_ = block;
  const std::uint32_t first = block * kBlockRows;
  result_.resize(words_for(segment_->rows_in(block)));
  const Mask mask(result_);
  fill_mask(mask, std::min(range_.end - first, kBlockRows));
  if (range_.begin > first) {
    Words before(mask.size());
    fill_mask(before, range_.begin - first);
    keep_bits(before.data(), false, mask);
  }
  const bool any = (open == nullptr || keep_bits(open, true, mask)) && (verdict || keep(first_, true, mask)) &&
                   (id_verdict || ids_->keep(*id_reader_, block, mask)) && (!last_ || keep(*last_, true, mask));
  return any ? mask : Mask();
}

std::uint64_t Scanner::count() {
  std::uint64_t passed = 0;
  for (std::uint32_t block = range_.first_block(); block < range_.end_block(); ++block) {
    const std::uint32_t rows = segment_->rows_in(block);
    const bool is_whole = !last_ && range_.begin <= block * kBlockRows && block * kBlockRows + rows <= range_.end &&
                          verdict_of_ids(block) == true;
    if (const std::optional<bool> verdict = is_whole ? first_.verdict(block) : std::nullopt) {
      passed += *verdict ? rows : 0;
    } else if (is_whole && first_.method == Method::kTail) {
      block_ = block;
      const std::size_t in_range = count_bits(match_tail(first_));
      passed += first_.inverted ? rows - in_range : in_range;
    } else {
      passed += count_bits(scan(block));
    }
  }
  return passed;
}

bool Scanner::keep(const Probe& probe, bool passing, Mask mask) {
  expr::note_work(mask.size());
  const bool inside = passing != probe.inverted;
  switch (probe.method) {
    case Method::kAll:
    case Method::kAny: return keep_group(probe, inside, mask);
    case Method::kCount: return keep_by_count(probe, inside, mask);
    case Method::kFormula: return probe.formula->keep(block_, inside, mask);
    case Method::kEvaluate: return keep_by_value(*probe.expr, inside, mask);
    default: break;
  }
  if (probe.method == Method::kScan || probe.verdict(block_)) {
    return probe.column->keys().keep_range(block_, probe.keys.least, probe.keys.greatest, inside, mask);
  }
  if (probe.method == Method::kSketch) return keep_by_sketch(probe, inside, mask);
  return probe.method == Method::kLists ? keep_listed(probe, inside, mask) : keep_in_tail(probe, inside, mask);
}

bool Scanner::keep_group(const Probe& probe, bool passing, Mask mask) {
  // Rows that pass all parts, and rows that fail all, are both found by clearing bits of one mask.
  const bool needs_all = probe.method == Method::kAll;
  const auto thin = [&](Mask open) {
    return std::ranges::all_of(probe.parts, [&](const Probe& part) { return keep(part, needs_all, open); });
  };
  if (passing == needs_all) return thin(mask);
  Words open;
  open.append(mask);
  thin(open);
  return keep_bits(open.data(), false, mask);
}

bool Scanner::keep_listed(const Probe& probe, bool passing, Mask mask) {
  std::array<std::uint64_t, words_for(kBlockRows)> listed{};
  for (const roaring::Roaring* rows : probe.lists) set_listed(*rows, block_, segment_->rows_in(block_), listed);
  return keep_bits(listed.data(), passing, mask);
}

bool Scanner::keep_by_sketch(const Probe& probe, bool passing, Mask mask) {
  const Stream& sketch = *probe.column->sketch();
  const Stream& keys = probe.column->keys();
  const BlockInfo& info = sketch.info(block_);
  const auto [first, last] = probe.buckets;
  const auto is_here = [&](Key bucket) { return bucket >= info.least && bucket <= info.greatest; };
  const bool has_first = probe.is_first_mixed && is_here(first);
  const bool has_last = probe.is_last_mixed && is_here(last);
  if (!has_first && !has_last) return sketch.keep_range(block_, first, last, passing, mask);
  // In a sorted column a block spans few buckets, so the sketch would decide few rows.
  if (info.greatest - info.least < kFewestUsefulBuckets)
    return keys.keep_range(block_, probe.keys.least, probe.keys.greatest, passing, mask);

  sketch.require_count(block_, mask);
  segment_->object().require(info.packing == Packing::kBits8, "a sketch is not in bytes");
  const auto code = [&](Key bucket) {
    return static_cast<std::uint8_t>(std::clamp(bucket, info.least, info.greatest) - info.least);
  };
  positions_.resize(mask.size() * 64 + 1);
  const BucketTest test{code(first),
                        static_cast<std::uint8_t>(code(last) - code(first)),
                        {code(has_first ? first : last), code(has_last ? last : first)}};
  positions_.resize(keep_buckets(sketch.read(block_), keys.locate(block_), test, passing, mask, positions_.data()));
  const Buffer<Key> unsettled = keys.gather(block_, positions_);
  for (std::size_t i = 0; i < unsettled.size(); ++i) {
    const bool stays = (unsettled[i] - probe.keys.least <= probe.keys.greatest - probe.keys.least) == passing;
    mask[positions_[i] / 64] ^= std::uint64_t{!stays} << (positions_[i] % 64);
  }
  return has_bits(mask);
}

Mask Scanner::match_tail(const Probe& probe) {
  const std::uint32_t count = probe.tail->keys.info(block_).count;
  in_tail_.resize(words_for(count));
  fill_mask(in_tail_, count);
  return probe.tail->keys.keep_range(block_, probe.keys.least, probe.keys.greatest, true, in_tail_) ? Mask(in_tail_)
                                                                                                    : Mask();
}

bool Scanner::keep_in_tail(const Probe& probe, bool passing, Mask mask) {
  const Buffer<Key> rows = probe.tail->positions.gather(block_, positions_in(match_tail(probe), positions_));
  segment_->object().require(std::ranges::all_of(rows, [&](Key row) { return row < mask.size() * 64; }),
                             "a tail lies outside its block");
  return keep_positions<Key>(rows, passing, mask);
}

bool Scanner::keep_by_count(const Probe& probe, bool passing, Mask mask) {
  probe.column->keys().unpack(block_, lengths_);
  segment_->object().require(lengths_.size() == segment_->rows_in(block_), "an array has too few lengths");
  const std::size_t total = std::reduce(lengths_.begin(), lengths_.end(), std::size_t{0});
  segment_->object().require(total <= UINT32_MAX, "an array has too many elements");
  elements_.resize(words_for(total) + 2);
  fill_mask(elements_, total);
  keep(probe.parts[0], true, Mask(elements_).first(words_for(total)));

  constexpr BlockInfo kCounts{.packing = Packing::kBits32};
  counts_.resize(mask.size() * 64);
  std::fill(counts_.begin() + lengths_.size(), counts_.end(), 0);
  count_runs(elements_.data(), lengths_, counts_.data());
  return keep_codes({&kCounts, bytes_of(counts_)}, probe.keys.least, probe.keys.greatest - probe.keys.least, passing,
                    mask);
}

bool Scanner::keep_by_value(const expr::Expr& expr, bool passing, Mask mask) {
  const std::span<const std::uint32_t> open = positions_in(mask, positions_);
  std::size_t kept = 0;
  const std::size_t batch_rows = expr::rows_for_batch(
      expr, kBatchRows, [&](const expr::Expr& tag) { return segment_->elements_in_row(tag.text); });
  for (std::size_t first = 0; first < open.size(); first += batch_rows) {
    const std::span<const std::uint32_t> rows = open.subspan(first, std::min(batch_rows, open.size() - first));
    expr::Evaluator evaluator(rows.size(), [&](const expr::Expr& leaf) { return load(leaf, rows); });
    const expr::Flags passed = evaluator.passing(expr);
    issues_.add(evaluator.issues());
    const std::uint8_t wanted = passing ? 1 : 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      positions_[kept] = rows[i];
      kept += passed[i] == wanted ? 1 : 0;
    }
  }
  std::ranges::fill(mask, 0);
  for (const std::uint32_t row : open.first(kept)) mask[row / 64] |= std::uint64_t{1} << (row % 64);
  return kept > 0;
}

expr::Value Scanner::load(const expr::Expr& leaf, std::span<const std::uint32_t> rows) {
  if (leaf.op == expr::Op::kTag) return tags_.load(segment_->column(leaf.text), block_, rows);
  const std::uint32_t first = block_ * kBlockRows;
  if (!files_) files_.emplace(*snapshot_, *range_.extent);
  files_->seek(std::max(first, range_.begin));
  FileCursor cursor = *files_;
  expr::Texts addresses;
  expr::Integers entries;
  for (const std::uint32_t row : rows) {
    cursor.seek(first + row);
    if (leaf.op == expr::Op::kFile) {
      addresses.push_back(cursor.file().source.address);
    } else {
      entries.push_back((leaf.op == expr::Op::kEntry ? first + row : cursor.end_row()) - cursor.begin_row());
    }
  }
  if (leaf.op == expr::Op::kFile) return {.data = std::move(addresses)};
  return {.data = std::move(entries)};
}

}  // namespace skimdex::tag_index
