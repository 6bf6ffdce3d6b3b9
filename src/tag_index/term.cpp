#include "tag_index/term.h"

#include <map>

#include "expr/work_meter.h"
#include "tag_index/formula.h"

namespace skimdex::tag_index {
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
  const expr::Expr& subject;
  expr::Op link;
  const expr::Expr& literal;

  [[nodiscard]] Interval interval() const {
    const expr::Exact bound = literal.number();
    if (std::isnan(bound)) return {.low = 1, .high = 0};
    switch (link) {
      case expr::Op::kLess: return {.high = bound, .includes_high = false};
      case expr::Op::kLessEqual: return {.high = bound};
      case expr::Op::kGreater: return {.low = bound, .includes_low = false};
      case expr::Op::kGreaterEqual: return {.low = bound};
      default: return {bound, bound};
    }
  }
};

expr::Op mirrored(expr::Op link) {
  switch (link) {
    case expr::Op::kLess: return expr::Op::kGreater;
    case expr::Op::kLessEqual: return expr::Op::kGreaterEqual;
    case expr::Op::kGreater: return expr::Op::kLess;
    case expr::Op::kGreaterEqual: return expr::Op::kLessEqual;
    default: return link;
  }
}

expr::Expr comparison(const expr::Expr& subject, expr::Op link, expr::Expr literal) {
  expr::Expr node = expr::make_node(expr::Op::kCompare, expr::Kind::kBool, expr::list_of(subject, std::move(literal)));
  node.links = {link};
  return node;
}

/// Rewrites expressions as terms. Negation is pushed to the leaves, as three-valued logic allows; there a missing value
/// fails either way. With `on_elements` every leaf must be an array tag, and without it none may be.
class Lowering {
 public:
  explicit Lowering(bool on_elements) : on_elements_(on_elements) {}

  /// Returns the term for `expr` being true, or with `negated` false. It can fail only with `on_elements`.
  [[nodiscard]] std::optional<Term> lower(const expr::Expr& expr, bool negated) const {
    expr::note_work(1);
    std::optional<Term> term = expr.is_array == on_elements_ ? special(expr, negated) : std::nullopt;
    if (term) return term;
    if (expr.is_array == on_elements_ && is_formula(expr, on_elements_)) {
      return Term{.kind = TermKind::kOther, .inverted = negated, .expr = expr, .is_formula = true};
    }
    if (on_elements_) return std::nullopt;
    return Term{.kind = TermKind::kOther,
                .expr = negated ? expr::make_node(expr::Op::kNot, expr::Kind::kBool, expr::list_of(expr)) : expr};
  }

  /// Returns the term that the number of true elements of `array` (false ones if `negated`) lies in `interval`.
  static std::optional<Term> count(const expr::Expr& array, bool negated, Interval interval, expr::Expr equivalent) {
    std::optional<Term> elements = Lowering(true).lower(array, negated);
    if (!elements) return std::nullopt;
    Term term{.kind = TermKind::kCount, .interval = interval, .expr = std::move(equivalent)};
    term.parts.push_back(std::move(*elements));
    return term;
  }

 private:
  [[nodiscard]] std::optional<Term> special(const expr::Expr& expr, bool negated) const {
    switch (expr.op) {
      case expr::Op::kLiteral: return constant((expr.number() != 0) != negated);
      case expr::Op::kNot: return lower(expr.args[0], !negated);
      case expr::Op::kDefined: return lower(expr.args[0], negated);
      case expr::Op::kPasses: return negated ? std::nullopt : std::optional(term_of(expr.args[0]));
      case expr::Op::kAnd:
      case expr::Op::kOr:
        return each(expr.args.size(), (expr.op == expr::Op::kAnd) != negated,
                    [&](std::size_t i) { return lower(expr.args[i], negated); });
      case expr::Op::kCompare:
        return each(expr.links.size(), !negated,
                    [&](std::size_t i) { return link(expr.args[i], expr.links[i], expr.args[i + 1], negated); });
      case expr::Op::kIn:
        if (expr.args.size() == 1 || expr.args.size() > kMaxListedRanges + 1) return std::nullopt;
        return each(expr.args.size() - 1, negated,
                    [&](std::size_t i) { return test({expr.args[0], expr::Op::kEqual, expr.args[i + 1]}, negated); });
      case expr::Op::kAny:
      case expr::Op::kAll: {
        const bool is_all = expr.op == expr::Op::kAll;
        std::optional<Term> term = count(expr.args[0], is_all, is_all ? Interval{.high = 0} : Interval{.low = 1}, expr);
        return term ? std::optional(inverted_if(negated, std::move(*term))) : std::nullopt;
      }
      default: return test({expr, expr::Op::kNotEqual, expr::make_integer(0)}, negated);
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

  [[nodiscard]] std::optional<Term> link(const expr::Expr& left, expr::Op op, const expr::Expr& right,
                                         bool negated) const {
    if (right.op == expr::Op::kLiteral) return test({left, op, right}, negated);
    if (left.op == expr::Op::kLiteral) return test({right, mirrored(op), left}, negated);
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Term> test(Test wanted, bool negated) const {
    if (wanted.link == expr::Op::kNotEqual) return test({wanted.subject, expr::Op::kEqual, wanted.literal}, !negated);
    const expr::Expr& subject = wanted.subject;
    if ((subject.op == expr::Op::kAbsent || subject.op == expr::Op::kEmpty) && !on_elements_) {
      const Interval interval = wanted.interval();
      return constant(subject.kind == expr::Kind::kBool &&
                      (interval.satisfies_low(0) && interval.satisfies_high(0)) != negated);
    }
    if (subject.op == expr::Op::kGuard) {
      return pair_of(true, *lower(subject.args[1], false),
                     *test({subject.args[0], wanted.link, wanted.literal}, negated));
    }
    std::optional<Term> term = holds(wanted);
    return term ? std::optional(inverted_if(negated, std::move(*term))) : std::nullopt;
  }

  /// Returns the term for a comparison whose subject is never missing, if the index has a fast form for it.
  static std::optional<Term> holds(const Test& wanted) {
    const expr::Expr& subject = wanted.subject;
    if (subject.op == expr::Op::kTag) {
      if (subject.kind == expr::Kind::kText)
        return Term{.kind = TermKind::kRange, .tag = subject.text, .text = wanted.literal.text};
      return Term{.kind = TermKind::kRange, .tag = subject.text, .interval = wanted.interval()};
    }
    if (subject.args.empty()) return std::nullopt;
    const expr::Expr& operand = subject.args[0];
    if (subject.op == expr::Op::kAbs && operand.op == expr::Op::kTag) return absolute(operand.text, wanted.interval());
    if (subject.op == expr::Op::kSum && operand.kind == expr::Kind::kBool) {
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

Term term_of(const expr::Expr& cut) {
  // A term sees only the rows that others leave, so if this cut were split, an overflow would depend on their order.
  if (cut.may_overflow || expr::may_fail(cut))
    return {.kind = TermKind::kOther, .expr = cut, .is_formula = is_formula(cut, false)};
  if (cut.is_array) {
    if (std::optional<Term> any = Lowering::count(cut, false, {.low = 1}, cut)) return std::move(*any);
  }
  return *Lowering(false).lower(cut, false);
}

}  // namespace skimdex::tag_index
