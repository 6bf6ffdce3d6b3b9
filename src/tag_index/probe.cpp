#include "tag_index/probe.h"

#include "expr/work_meter.h"

namespace skimdex::tag_index {
namespace {

using Method = Probe::Method;

constexpr std::size_t kMaxLists = 16;
constexpr std::uint32_t kBlocksSampled = 8;
/// Fitting a term takes about as long as computing this many values.
constexpr std::size_t kValuesForFitting = 256;
/// The unit of these costs is the time in which a scan reads one byte.
constexpr double kCostOfListedRow = 40;
constexpr double kCostOfNode = 16;
constexpr double kCostOfCounting = 16;
constexpr double kCostOfMask = 0.02;

Probe constant_probe(bool passes) {
  return {.method = passes ? Method::kAll : Method::kAny, .pass_fraction = passes ? 1.0 : 0.0};
}

std::optional<bool> constant_value(const Probe& probe) {
  if ((probe.method != Method::kAll && probe.method != Method::kAny) || !probe.parts.empty()) return std::nullopt;
  return (probe.method == Method::kAll) != probe.inverted;
}

bool needs_evaluator(const Probe& probe) {
  return probe.method == Method::kEvaluate || std::ranges::any_of(probe.parts, needs_evaluator);
}

std::optional<KeyRange> keys_of_range(const Term& term, const StoredColumn& column) {
  return term.text ? column.keys_of(*term.text) : column.keys_in(term.interval);
}

void use_sketch(const ColumnRecord& record, Probe& probe) {
  const Buffer<Key>& bounds = record.sketch->bounds;
  const auto bucket_of = [&](Key key) {
    return static_cast<Key>(std::ranges::upper_bound(bounds, key) - bounds.begin());
  };
  const auto [least, greatest] = probe.keys;
  probe.method = Method::kSketch;
  probe.buckets = {bucket_of(least), bucket_of(greatest)};
  probe.is_first_mixed = least > record.least && bucket_of(least - 1) == probe.buckets.least;
  probe.is_last_mixed = greatest < record.greatest && bucket_of(greatest + 1) == probe.buckets.greatest;
  probe.cost = kCostOfMask + probe.cost / 3;
}

class Fitter {
 public:
  Fitter(const Segment& segment, std::uint32_t first_block, std::uint32_t end_block)
      : segment_(segment), first_block_(first_block), end_block_(end_block) {}

  [[nodiscard]] Probe fit(const Term& term) const {
    expr::note_work(kValuesForFitting);
    switch (term.kind) {
      case Term::Kind::kAll:
      case Term::Kind::kAny: return inverted_if(term.inverted, group(term));
      case Term::Kind::kRange: return inverted_if(term.inverted, range(term));
      case Term::Kind::kCount: return inverted_if(term.inverted, count(term));
      default: return inverted_if(term.inverted, computation(term));
    }
  }

 private:
  [[nodiscard]] Probe inverted_if(bool invert, Probe probe) const {
    if (!invert) return probe;
    probe.inverted = !probe.inverted;
    probe.pass_fraction = 1 - probe.pass_fraction;
    return probe;
  }

  [[nodiscard]] Probe group(const Term& term) const {
    const bool needs_all = term.kind == Term::Kind::kAll;
    Probe probe = constant_probe(needs_all);
    for (const Term& part : term.parts) {
      Probe fitted = fit(part);
      const std::optional<bool> value = constant_value(fitted);
      if (value == !needs_all) return constant_probe(!needs_all);
      if (!value) probe.parts.push_back(std::move(fitted));
    }
    if (probe.parts.size() == 1) return std::move(probe.parts[0]);
    // Each part sees only the rows that are still undecided, so the lowest cost for each decided row goes first.
    const auto settles = [&](const Probe& part) { return needs_all ? 1 - part.pass_fraction : part.pass_fraction; };
    std::ranges::stable_sort(probe.parts, {},
                             [&](const Probe& part) { return part.cost / std::max(settles(part), 1e-6); });
    double open = 1;
    for (const Probe& part : probe.parts) {
      probe.cost += open * part.cost;
      open *= 1 - settles(part);
    }
    probe.pass_fraction = needs_all ? open : 1 - open;
    return probe;
  }

  [[nodiscard]] Probe range(const Term& term) const {
    const StoredColumn& column = segment_.column(term.tag);
    const ColumnRecord& record = column.record();
    const std::optional<KeyRange> keys = keys_of_range(term, column);
    if (!keys || record.count == 0) return constant_probe(false);
    const bool from_bottom = keys->least <= record.least;
    const bool to_top = keys->greatest >= record.greatest;
    if (from_bottom && to_top) return constant_probe(true);
    Probe best = cheapest(column, *keys);
    if (!from_bottom && !to_top) return best;
    // The complement may be cheaper: that of `x < 200` may lie in a tail, and that of `n != 0` may have a list.
    const KeyRange rest =
        from_bottom ? KeyRange{keys->greatest + 1, record.greatest} : KeyRange{record.least, keys->least - 1};
    Probe other = inverted_if(true, cheapest(column, rest));
    return other.cost < best.cost ? std::move(other) : std::move(best);
  }

  [[nodiscard]] Probe cheapest(const StoredColumn& column, KeyRange keys) const {
    const ColumnRecord& record = column.record();
    Probe probe{.method = Method::kScan, .column = &column, .keys = keys};
    double bytes = 0;
    double values = 1;
    const std::uint32_t stride = 1 + (end_block_ - first_block_) / kBlocksSampled;
    for (std::uint32_t block = first_block_; block < end_block_; block += stride) {
      if (!probe.verdict(block)) bytes += column.keys().info(block).size_bytes;
      values += column.keys().info(block).count;
    }
    probe.cost = kCostOfMask + bytes / values;
    const auto inside =
        std::ranges::count_if(record.quantiles, [&](Key key) { return key >= keys.least && key <= keys.greatest; });
    probe.pass_fraction = (static_cast<double>(inside) + 0.5) / static_cast<double>(record.quantiles.size() + 1);

    if (column.values().exists()) {
      const std::span<const ValueInfo> listed = column.values().between(keys.least, keys.greatest);
      std::uint64_t rows = 0;
      std::uint64_t list_bytes = 0;
      for (const ValueInfo& value : listed) {
        rows += value.count;
        list_bytes += value.rows.size;
      }
      if (rows == 0) return constant_probe(false);
      probe.pass_fraction = static_cast<double>(rows) / static_cast<double>(record.count);
      const double cost =
          kCostOfMask + kCostOfListedRow * static_cast<double>(list_bytes) / 2 / static_cast<double>(record.count);
      if (listed.size() <= kMaxLists && cost < probe.cost &&
          std::ranges::all_of(listed, [](const ValueInfo& value) { return value.rows.size > 0; })) {
        probe.method = Method::kLists;
        probe.cost = cost;
        for (const ValueInfo& value : listed) probe.lists.push_back(&column.values().rows_of(value));
        return probe;
      }
    }
    if (const StoredColumn::Tail* tail = column.tail_with(keys)) {
      probe.method = Method::kTail;
      probe.tail = tail;
      probe.pass_fraction =
          std::min(probe.pass_fraction, static_cast<double>(tail->info->count) / static_cast<double>(record.count));
      probe.cost = kCostOfMask + 4 * probe.pass_fraction * probe.cost;
    } else if (record.sketch) {
      use_sketch(record, probe);
    }
    return probe;
  }

  /// Returns whether all arrays of `term` share the column `lengths`. If that is null, the first array sets it.
  bool share_lengths(const Term& term, const StoredColumn*& lengths) const {
    bool shared = std::ranges::all_of(term.parts, [&](const Term& part) { return share_lengths(part, lengths); });
    const auto check = [&](const std::string& tag) {
      const StoredColumn* own = segment_.column(tag).lengths();
      if (lengths == nullptr) lengths = own;
      shared &= own != nullptr && own == lengths;
    };
    if (term.kind == Term::Kind::kRange) check(term.tag);
    if (term.kind != Term::Kind::kOther) return shared;
    expr::for_each_node(*term.expr, [&](const expr::Expr& node) {
      if (node.op == expr::Op::kTag) check(node.text);
    });
    return shared;
  }

  [[nodiscard]] Probe count(const Term& term) const {
    Probe probe{.method = Method::kCount, .pass_fraction = 0.5};
    if (!share_lengths(term.parts[0], probe.column)) return evaluation(term);
    const KeyRange possible{0, probe.column->record().greatest};
    const std::optional<KeyRange> counts =
        keys_in(term.interval, possible, [](Key key) { return static_cast<expr::Exact>(key); });
    if (!counts) return constant_probe(false);
    probe.keys = *counts;
    probe.parts.push_back(fit(term.parts[0]));
    if (needs_evaluator(probe.parts[0])) return evaluation(term);
    probe.cost = kCostOfCounting + probe.parts[0].cost;
    return probe;
  }

  [[nodiscard]] Probe computation(const Term& term) const {
    std::optional<Formula> formula = term.is_formula ? Formula::compile(*term.expr, segment_) : std::nullopt;
    if (!formula) return evaluation(term);
    const double cost = formula->cost();
    return {.method = Method::kFormula,
            .formula = std::make_unique<Formula>(std::move(*formula)),
            .pass_fraction = 0.5,
            .cost = cost};
  }

  static Probe evaluation(const Term& term) {
    Probe probe{.method = Method::kEvaluate, .expr = &*term.expr, .pass_fraction = 0.5};
    expr::for_each_node(*term.expr,
                        [&](const expr::Expr& node) { probe.cost += kCostOfNode * (node.is_array ? 8 : 1); });
    return probe;
  }

  const Segment& segment_;
  std::uint32_t first_block_;
  std::uint32_t end_block_;
};

}  // namespace

std::optional<bool> Probe::verdict(std::uint32_t block) const {
  if (method >= Method::kCount) return std::nullopt;
  if (method == Method::kAll || method == Method::kAny) {
    const bool decisive = method == Method::kAny;
    bool all_known = true;
    for (const Probe& part : parts) {
      const std::optional<bool> known = part.verdict(block);
      if (known == decisive) return decisive != inverted;
      all_known &= known.has_value();
    }
    return all_known ? std::optional(decisive == inverted) : std::nullopt;
  }
  const BlockInfo& info = column->keys().info(block);
  if (keys.greatest < info.least || keys.least > info.greatest) return inverted;
  if (keys.least <= info.least && keys.greatest >= info.greatest) return !inverted;
  return std::nullopt;
}

Probe fit(const Term& term, const Segment& segment, std::uint32_t first_block, std::uint32_t end_block) {
  return Fitter(segment, first_block, end_block).fit(term);
}

std::optional<std::uint64_t> count_from_value_table(const Term& term, const Segment& segment) {
  if (term.kind != Term::Kind::kRange) return std::nullopt;
  const StoredColumn& column = segment.column(term.tag);
  const std::uint64_t rows = segment.record().rows;
  if (!column.values().exists() || column.record().count != rows) return std::nullopt;
  std::uint64_t inside = 0;
  if (const std::optional<KeyRange> keys = keys_of_range(term, column)) {
    for (const ValueInfo& value : column.values().between(keys->least, keys->greatest)) inside += value.count;
  }
  return term.inverted ? rows - inside : inside;
}

}  // namespace skimdex::tag_index
