#include "tag_index/term.h"

#include <map>

#include "expr/work_meter.h"
#include "tag_index/formula.h"

namespace skimdex {
namespace {

using TermKind = Term::Kind;

/// A longer list after `in` is searched, not scanned once for each item.
constexpr std::size_t kMaxListedRanges = 32;

Term constant(bool passes) { return {.kind = passes ? TermKind::kAll : TermKind::kAny}; }

Term inverted_if(bool invert, Term term) {
  term.inverted ^= invert;
  return term;
}

Term joined(bool needs_all, std::vector<Term> parts) {
  return needs_all ? all_of(std::move(parts)) : Term{.kind = TermKind::kAny, .parts = std::move(parts)};
}

Term pair_of(bool needs_all, Term a, Term b) {
  std::vector<Term> parts;
  parts.push_back(std::move(a));
  parts.push_back(std::move(b));
  return joined(needs_all, std::move(parts));
}

/// The comparison `subject link literal`, where neither side is missing.
struct Test {
  const Expr& subject;
  Op link;
  const Expr& literal;

  [[nodiscard]] Interval interval() const {
    const Exact bound = literal.number();
    if (std::isnan(bound)) return {.low = 1, .high = 0};
    switch (link) {
      case Op::kLess: return {.high = bound, .includes_high = false};
      case Op::kLessEqual: return {.high = bound};
      case Op::kGreater: return {.low = bound, .includes_low = false};
      case Op::kGreaterEqual: return {.low = bound};
      default: return {bound, bound};
    }
  }
};

Op mirrored(Op link) {
  switch (link) {
    case Op::kLess: return Op::kGreater;
    case Op::kLessEqual: return Op::kGreaterEqual;
    case Op::kGreater: return Op::kLess;
    case Op::kGreaterEqual: return Op::kLessEqual;
    default: return link;
  }
}

Expr comparison(const Expr& subject, Op link, Expr literal) {
  Expr node = make_node(Op::kCompare, Kind::kBool, list_of(subject, std::move(literal)));
  node.links = {link};
  return node;
}

/// Rewrites expressions as terms. Negation is pushed to the leaves, as three-valued logic allows; there a missing value
/// fails either way. With `on_elements` every leaf must be an array tag, and without it none may be.
class Lowering {
 public:
  explicit Lowering(bool on_elements) : on_elements_(on_elements) {}

  /// Returns the term for `expr` being true, or with `negated` false. It can fail only with `on_elements`.
  [[nodiscard]] std::optional<Term> lower(const Expr& expr, bool negated) const {
    note_work(1);
    std::optional<Term> term = expr.is_array == on_elements_ ? special(expr, negated) : std::nullopt;
    if (term) return term;
    if (expr.is_array == on_elements_ && is_formula(expr, on_elements_)) {
      return Term{.kind = TermKind::kOther, .inverted = negated, .expr = expr, .is_formula = true};
    }
    if (on_elements_) return std::nullopt;
    return Term{.kind = TermKind::kOther, .expr = negated ? make_node(Op::kNot, Kind::kBool, list_of(expr)) : expr};
  }

  /// Returns the term that the number of true elements of `array` (false ones if `negated`) lies in `interval`.
  static std::optional<Term> count(const Expr& array, bool negated, Interval interval, Expr equivalent) {
    std::optional<Term> elements = Lowering(true).lower(array, negated);
    if (!elements) return std::nullopt;
    Term term{.kind = TermKind::kCount, .interval = interval, .expr = std::move(equivalent)};
    term.parts.push_back(std::move(*elements));
    return term;
  }

 private:
  [[nodiscard]] std::optional<Term> special(const Expr& expr, bool negated) const {
    switch (expr.op) {
      case Op::kLiteral: return constant((expr.number() != 0) != negated);
      case Op::kNot: return lower(expr.args[0], !negated);
      case Op::kDefined: return lower(expr.args[0], negated);
      case Op::kAnd:
      case Op::kOr:
        return each(expr.args.size(), (expr.op == Op::kAnd) != negated,
                    [&](std::size_t i) { return lower(expr.args[i], negated); });
      case Op::kCompare:
        return each(expr.links.size(), !negated,
                    [&](std::size_t i) { return link(expr.args[i], expr.links[i], expr.args[i + 1], negated); });
      case Op::kIn:
        if (expr.args.size() == 1 || expr.args.size() > kMaxListedRanges + 1) return std::nullopt;
        return each(expr.args.size() - 1, negated,
                    [&](std::size_t i) { return test({expr.args[0], Op::kEqual, expr.args[i + 1]}, negated); });
      case Op::kAny:
      case Op::kAll: {
        const bool is_all = expr.op == Op::kAll;
        std::optional<Term> term = count(expr.args[0], is_all, is_all ? Interval{.high = 0} : Interval{.low = 1}, expr);
        return term ? std::optional(inverted_if(negated, std::move(*term))) : std::nullopt;
      }
      default: return test({expr, Op::kNotEqual, make_integer(0)}, negated);
    }
  }

  template <typename Part>
  static std::optional<Term> each(std::size_t count, bool needs_all, Part part) {
    std::vector<Term> parts;
    for (std::size_t i = 0; i < count; ++i) {
      std::optional<Term> term = part(i);
      if (!term) return std::nullopt;
      parts.push_back(std::move(*term));
    }
    return joined(needs_all, std::move(parts));
  }

  [[nodiscard]] std::optional<Term> link(const Expr& left, Op op, const Expr& right, bool negated) const {
    if (right.op == Op::kLiteral) return test({left, op, right}, negated);
    if (left.op == Op::kLiteral) return test({right, mirrored(op), left}, negated);
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Term> test(Test wanted, bool negated) const {
    if (wanted.link == Op::kNotEqual) return test({wanted.subject, Op::kEqual, wanted.literal}, !negated);
    const Expr& subject = wanted.subject;
    if ((subject.op == Op::kAbsent || subject.op == Op::kEmpty) && !on_elements_) {
      const Interval interval = wanted.interval();
      return constant(subject.kind == Kind::kBool &&
                      (interval.satisfies_low(0) && interval.satisfies_high(0)) != negated);
    }
    if (subject.op == Op::kGuard) {
      return pair_of(true, *lower(subject.args[1], false),
                     *test({subject.args[0], wanted.link, wanted.literal}, negated));
    }
    std::optional<Term> term = holds(wanted);
    return term ? std::optional(inverted_if(negated, std::move(*term))) : std::nullopt;
  }

  /// Returns the term for a comparison whose subject is never missing, if the index has a fast form for it.
  static std::optional<Term> holds(const Test& wanted) {
    const Expr& subject = wanted.subject;
    if (subject.op == Op::kTag) {
      if (subject.kind == Kind::kText)
        return Term{.kind = TermKind::kRange, .tag = subject.text, .text = wanted.literal.text};
      return Term{.kind = TermKind::kRange, .tag = subject.text, .interval = wanted.interval()};
    }
    if (subject.args.empty()) return std::nullopt;
    const Expr& operand = subject.args[0];
    if (subject.op == Op::kAbs && operand.op == Op::kTag) return absolute(operand.text, wanted.interval());
    if (subject.op == Op::kSum && operand.kind == Kind::kBool) {
      return count(operand, false, wanted.interval(), comparison(subject, wanted.link, wanted.literal));
    }
    return std::nullopt;
  }

  static Term absolute(const std::string& tag, const Interval& size) {
    const auto range = [&](Interval interval) {
      return Term{.kind = TermKind::kRange, .tag = tag, .interval = interval};
    };
    if (size.satisfies_low(0)) return range({-size.high, size.high, size.includes_high, size.includes_high});
    return pair_of(false, range(size), range({-size.high, -size.low, size.includes_high, size.includes_low}));
  }

  bool on_elements_;
};

}  // namespace

Term all_of(std::vector<Term> parts) {
  Term all;
  std::map<std::string, std::size_t> ranges;
  const auto add = [&](Term& part) {
    if (part.kind == TermKind::kRange && !part.inverted && !part.text) {
      if (const auto [earlier, is_new] = ranges.try_emplace(part.tag, all.parts.size()); !is_new) {
        Interval& interval = all.parts[earlier->second].interval;
        interval = interval.intersection(part.interval);
        return;
      }
    }
    all.parts.push_back(std::move(part));
  };
  for (Term& part : parts) {
    if (part.kind == TermKind::kAll && !part.inverted) {
      std::ranges::for_each(part.parts, add);
    } else {
      add(part);
    }
  }
  return all.parts.size() == 1 ? std::move(all.parts[0]) : std::move(all);
}

Term term_of(const Expr& cut) {
  // A term sees only the rows that others leave, so if this cut were split, an overflow would depend on their order.
  if (cut.may_overflow) return {.kind = TermKind::kOther, .expr = cut, .is_formula = is_formula(cut, false)};
  if (cut.is_array) {
    if (std::optional<Term> any = Lowering::count(cut, false, {.low = 1}, cut)) return std::move(*any);
  }
  return *Lowering(false).lower(cut, false);
}

}  // namespace skimdex
