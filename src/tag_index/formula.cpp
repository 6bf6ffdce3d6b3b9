#include "tag_index/formula.h"

#include "expr/work_meter.h"

namespace skimdex::tag_index {
namespace {

using Sort = Coding::Sort;

constexpr double kExactIntegers = 0x1p53;
constexpr std::size_t kMaxNodes = 256;
/// If more than one row in this many is left, computing all rows is cheaper than gathering those that are left.
constexpr std::size_t kRowsForEachPicked = 3;

/// Returns whether compute() implements the link `op`. It lacks those that work only on integers.
bool is_real_link(expr::Op op) {
  switch (op) {
    case expr::Op::kAdd:
    case expr::Op::kSubtract:
    case expr::Op::kMultiply:
    case expr::Op::kDivide:
    case expr::Op::kPower:
    case expr::Op::kMinimum:
    case expr::Op::kMaximum: return true;
    default: return expr::is_comparison_link(op);
  }
}

bool has_only_formula_nodes(const expr::Expr& expr, bool on_arrays, std::size_t& nodes) {
  if (++nodes > kMaxNodes || expr.kind > expr::Kind::kReal) return false;
  switch (expr.op) {
    case expr::Op::kTag: return expr.is_array == on_arrays;
    case expr::Op::kLiteral:
    case expr::Op::kDefined:
    case expr::Op::kMath:
    case expr::Op::kNegate:
    case expr::Op::kNot:
    case expr::Op::kAbs:
    case expr::Op::kAnd:
    case expr::Op::kOr:
    case expr::Op::kChain:
    case expr::Op::kCompare:
      return std::ranges::all_of(expr.links, is_real_link) &&
             std::ranges::all_of(expr.args,
                                 [&](const expr::Expr& arg) { return has_only_formula_nodes(arg, on_arrays, nodes); });
    default: return false;
  }
}

double integer_of(Key key, Sort sort) {
  return sort == Sort::kSigned ? static_cast<double>(static_cast<std::int64_t>(key ^ Coding::kBias))
                               : static_cast<double>(key);
}

double magnitude_of(const ColumnRecord& record) {
  return std::max(std::abs(integer_of(record.least, record.coding.sort)),
                  std::abs(integer_of(record.greatest, record.coding.sort)));
}

bool is_narrow(const ColumnRecord& record) {
  return record.coding.is_real() ? record.coding.sort == Sort::kFloat : magnitude_of(record) <= INT32_MAX;
}

}  // namespace

bool is_formula(const expr::Expr& expr, bool on_arrays) {
  std::size_t nodes = 0;
  return has_only_formula_nodes(expr, on_arrays, nodes);
}

std::optional<Formula> Formula::compile(const expr::Expr& expr, const Segment& segment) {
  Formula formula;
  formula.result_ = formula.emit(expr, segment).reg;
  if (!formula.is_exact_ || formula.loads_.empty()) return std::nullopt;
  const StoredColumn& first = *formula.loads_.front().column;
  const StoredColumn& last = *formula.loads_.back().column;
  if (formula.loads_.size() <= 2) {
    formula.band_ = Band::find(first, last, [&](Bounds a, Bounds b) { return formula.test_bounds(a, b); });
  }
  return formula;
}

std::optional<bool> Formula::test_bounds(Bounds first, Bounds last) {
  expr::note_work(steps_.size());
  bounds_[loads_.front().result] = first;
  bounds_[loads_.back().result] = last;
  for (const Step& step : steps_) {
    const bool is_unary = step.op == expr::Op::kMath || step.op == expr::Op::kNegate || step.op == expr::Op::kAbs;
    Bounds a = bounds_[step.args[0]];
    Bounds b = is_unary ? a : bounds_[step.args[1]];
    if (step.op == expr::Op::kMultiply && step.args[0] == step.args[1]) a = b = bounds_of(expr::Op::kAbs, a, a);
    bounds_[step.result] = step.function != nullptr ? Bounds() : bounds_of(step.op, a, b);
  }
  const Bounds holds = bounds_of(expr::Op::kNotEqual, bounds_[result_], {0, 0});
  return holds.low == holds.high ? std::optional(holds.low == 1) : std::nullopt;
}

Formula::Operand Formula::constant(double value, bool is_integer) {
  std::fill_n(registers_.extend(kFormulaRows), kFormulaRows, value);
  bounds_.push_back({value, value});
  is_exact_ &= !is_integer || std::abs(value) < kExactIntegers;
  return {static_cast<Register>(registers_.size() / kFormulaRows - 1),
          is_integer ? std::optional(std::abs(value)) : std::nullopt};
}

Formula::Operand Formula::load(const expr::Expr& tag, const Segment& segment) {
  const StoredColumn& column = segment.column(tag.text);
  const ColumnRecord& record = column.record();
  segment.object().require(record.coding.sort != Sort::kText, "a tag holds text where its schema says numbers");
  auto known = std::ranges::find(loads_, &column, &Load::column);
  if (known == loads_.end()) known = loads_.insert(known, {&column, constant(0, false).reg});
  if (record.coding.is_real()) return {known->result, std::nullopt};
  is_exact_ &= magnitude_of(record) < kExactIntegers;
  return {known->result, magnitude_of(record)};
}

Formula::Operand Formula::step(expr::Op op, std::initializer_list<Operand> args, std::optional<double> magnitude) {
  Step& added = steps_.emplace_back(Step{op, constant(0, false).reg});
  std::ranges::transform(args, added.args.begin(), &Operand::reg);
  is_exact_ &= magnitude.value_or(0) < kExactIntegers;
  return {added.result, magnitude};
}

Formula::Operand Formula::arithmetic(expr::Op link, Operand a, Operand b) {
  if (!a.magnitude || !b.magnitude || link == expr::Op::kDivide || link == expr::Op::kPower)
    return step(link, {a, b}, std::nullopt);
  if (link != expr::Op::kMultiply) return step(link, {a, b}, *a.magnitude + *b.magnitude);
  // Adding zero turns -0, which no integer is, into 0.
  const double magnitude = *a.magnitude * *b.magnitude;
  return step(expr::Op::kAdd, {step(link, {a, b}, magnitude), constant(0, true)}, magnitude);
}

Formula::Operand Formula::emit(const expr::Expr& expr, const Segment& segment) {
  if (expr.op == expr::Op::kLiteral)
    return constant(static_cast<double>(expr.number()), expr.kind != expr::Kind::kReal);
  if (expr.op == expr::Op::kTag) return load(expr, segment);
  std::vector<Operand> args;
  args.reserve(expr.args.size());
  for (const expr::Expr& arg : expr.args) args.push_back(emit(arg, segment));
  switch (expr.op) {
    case expr::Op::kDefined: return args[0];
    case expr::Op::kNot: return step(expr::Op::kEqual, {args[0], constant(0, true)}, 1);
    case expr::Op::kAbs: return step(expr::Op::kAbs, {args[0]}, args[0].magnitude);
    case expr::Op::kNegate:
      return args[0].magnitude ? arithmetic(expr::Op::kSubtract, constant(0, true), args[0])
                               : step(expr::Op::kNegate, {args[0]}, std::nullopt);
    case expr::Op::kMath: {
      const expr::MathFunction* function = expr::find_math(expr.text, args.size());
      const Operand result = step(expr::Op::kMath, {}, function->gives_flag ? std::optional(1.0) : std::nullopt);
      std::ranges::transform(args, steps_.back().args.begin(), &Operand::reg);
      if (function->name != "sqrt") steps_.back().function = function;
      return result;
    }
    default: break;
  }
  Operand result = args[0];
  for (std::size_t i = 1; i < args.size(); ++i) {
    if (expr.op == expr::Op::kChain) {
      const expr::Expr& right = expr.args[i];
      const bool squares =
          expr.links[i - 1] == expr::Op::kPower && right.op == expr::Op::kLiteral && right.number() == 2;
      result = squares ? step(expr::Op::kMultiply, {result, result}, std::nullopt)
                       : arithmetic(expr.links[i - 1], result, args[i]);
    } else if (expr.op == expr::Op::kCompare) {
      const Operand holds = step(expr.links[i - 1], {args[i - 1], args[i]}, 1);
      result = i == 1 ? holds : step(expr::Op::kAnd, {result, holds}, 1);
    } else {
      result = step(expr.op, {result, args[i]}, 1);
    }
  }
  return result;
}

double Formula::cost() const {
  double cost = 6.0 * static_cast<double>(loads_.size());
  for (const Step& step : steps_) cost += step.op == expr::Op::kMath || step.op == expr::Op::kPower ? 16 : 2;
  return band_ ? static_cast<double>(loads_.size()) + (1 - band_->settled_fraction()) * cost : cost;
}

void Formula::run(std::size_t first, std::size_t count, std::uint64_t* bits) {
  for (const Load& load : loads_) {
    const Coding coding = load.column->record().coding;
    if (load.wide.empty()) {
      narrow_keys_to_reals(coding, std::span(load.narrow).subspan(first, count), values(load.result));
    } else {
      keys_to_reals(coding, std::span(load.wide).subspan(first, count), values(load.result));
    }
  }
  for (const Step& step : steps_) {
    double* out = values(step.result);
    if (step.function == nullptr) {
      compute(step.op, values(step.args[0]), values(step.args[1]), count, out);
      continue;
    }
    for (std::size_t i = 0; i < count; ++i) {
      const std::array args{values(step.args[0])[i], values(step.args[1])[i], values(step.args[2])[i],
                            values(step.args[3])[i]};
      static_assert(std::tuple_size_v<decltype(args)> == expr::kMaxMathArity, "list every argument above");
      out[i] = step.function->call(args.data());
    }
  }
  nonzero_bits(values(result_), count, bits);
}

bool Formula::keep(std::uint32_t block, bool passing, Mask mask) {
  if (!band_) return keep_by_values(block, passing, mask);
  passed_.clear();
  if (!passing) passed_.append(mask);
  const Mask passed = passing ? mask : Mask(passed_);
  unsettled_.resize(mask.size());
  band_->settle(block, passed, unsettled_);
  keep_by_values(block, false, unsettled_);
  const bool any = keep_bits(unsettled_.data(), false, passed);
  return passing ? any : keep_bits(passed.data(), false, mask);
}

bool Formula::keep_by_values(std::uint32_t block, bool passing, Mask mask) {
  std::size_t count = count_bits(mask);
  const bool picks = count * kRowsForEachPicked < mask.size() * 64 ||
                     !std::ranges::all_of(loads_, [](const Load& load) { return is_narrow(load.column->record()); });
  if (picks) {
    positions_.resize(count + 8);
    positions_.resize(positions_of(mask, positions_.data()));
  } else {
    count = loads_[0].column->keys().info(block).count;
  }
  for (Load& load : loads_) {
    const Stream& keys = load.column->keys();
    keys.require_count(block, mask, picks ? std::nullopt : std::optional(count));
    if (!picks) {
      keys.unpack(block, load.narrow);
    } else if (is_narrow(load.column->record())) {
      keys.gather(block, positions_, load.narrow);
    } else {
      load.wide = keys.gather(block, positions_);
    }
  }
  bits_.resize(words_for(count));
  // The rows of a block may hold any number of elements.
  for (std::size_t begin = 0; begin < count; begin += kBlockRows) {
    const std::size_t end = std::min<std::size_t>(count, begin + kBlockRows);
    expr::note_work((end - begin) * steps_.size());
    for (std::size_t first = begin; first < end; first += kFormulaRows)
      run(first, std::min(kFormulaRows, end - first), &bits_[first / 64]);
  }
  if (!picks) return keep_bits(bits_.data(), passing, mask);

  std::ranges::fill(mask, 0);
  bool any = false;
  for (std::size_t word = 0; word < bits_.size(); ++word) {
    std::uint64_t kept = passing ? bits_[word] : ~bits_[word];
    if (count - 64 * word < 64) kept &= (std::uint64_t{1} << (count % 64)) - 1;
    any |= kept != 0;
    for (; kept != 0; kept &= kept - 1) {
      const std::uint32_t row = positions_[64 * word + std::countr_zero(kept)];
      mask[row / 64] |= std::uint64_t{1} << (row % 64);
    }
  }
  return any;
}

}  // namespace skimdex::tag_index
