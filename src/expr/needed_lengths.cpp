#include "expr/needed_lengths.h"

#include <cmath>

#include "expr/steps.h"

namespace skimdex::expr {
namespace {

using Arrays = std::optional<std::vector<std::string>>;

constexpr std::size_t kMaxArraysInSum = 8;

/// Walks down from a cut that is true, through what must then be true or present too.
class LengthFinder {
 public:
  explicit LengthFinder(const Expr& cut) : steps_(cut) { note_true(cut); }

  std::map<std::vector<std::string>, Wide> least_lengths;

 private:
  void note_true(const Expr& reference) {
    const Expr& node = steps_.resolved(reference);
    if (!true_nodes_.insert(&node).second) return;
    note_present(node);
    if (node.op == Op::kAnd || node.op == Op::kWhen)
      std::ranges::for_each(node.args, [&](const Expr& arg) { note_true(arg); });
    if (node.op == Op::kAny && node.args[0].is_array) note_least(elements_in(node.args[0]), 1);
    if (node.op == Op::kLoop && node.links[0] == Op::kAny) note_item(node, true);
    for (std::size_t i = 0; node.op == Op::kCompare && i < node.links.size(); ++i) {
      note_count(node.args[i], node.links[i], node.args[i + 1], Op::kGreater, Op::kGreaterEqual);
      note_count(node.args[i + 1], node.links[i], node.args[i], Op::kLess, Op::kLessEqual);
    }
  }

  /// Notes the comparison `count link limit`, in which `above` and `not_below` are the links that bound `count` below.
  void note_count(const Expr& count, Op link, const Expr& limit, Op above, Op not_below) {
    if (limit.op != Op::kLiteral || limit.kind > Kind::kReal || !(std::abs(limit.number()) < 1e9) || count.is_array)
      return;
    if (link != above && link != not_below && link != Op::kEqual) return;
    const auto least = static_cast<Wide>(link == above ? std::floor(limit.number()) + 1 : std::ceil(limit.number()));
    note_least(bound_of_count(count), least);
    const Expr& node = steps_.resolved(count);
    if (least > 0 && node.op == Op::kLoop && node.links[0] == Op::kSum)
      note_item(node, node.args[1].kind == Kind::kBool);
  }

  /// Notes that a loop has an item whose body is present, or even true.
  void note_item(const Expr& loop, bool is_true) {
    note_least(bound_of_count(loop.args[0]), Variable::from(loop.integer).slot + 1);
    is_true ? note_true(loop.args[1]) : note_present(loop.args[1]);
  }

  void note_present(const Expr& reference) {
    const Expr& node = steps_.resolved(reference);
    if (node.is_array || !present_nodes_.insert(&node).second) return;
    switch (node.op) {
      case Op::kAnd:
      case Op::kOr: return;
      case Op::kChoose: return note_present(node.args[0]);
      case Op::kWhen: note_true(node.args[1]); return note_present(node.args[0]);
      case Op::kIndex:
        note_least(elements_in(node.args[0]), node.args[1].op == Op::kLiteral ? node.args[1].integer + 1 : 1);
        return note_present(node.args[1]);
      case Op::kMin:
      case Op::kMax:
      case Op::kArgMin:
      case Op::kArgMax: return note_least(elements_in(node.args[0]), 1);
      case Op::kLoop: {
        const Op reduction = node.links[0];
        if (reduction == Op::kMin || reduction == Op::kMax || reduction == Op::kArgMin || reduction == Op::kArgMax)
          note_item(node, false);
        return note_present(node.args[0]);
      }
      // A comparison of three is false if one of its two parts is, whatever the other.
      case Op::kCompare:
        return node.links.size() == 1 || true_nodes_.contains(&node) ? note_all_present(node.args) : void();
      default: return is_elementwise(node.op) ? note_all_present(node.args) : void();
    }
  }

  void note_all_present(std::span<const Expr> nodes) {
    for (const Expr& node : nodes) note_present(node);
  }

  void note_least(Arrays arrays, Wide least) {
    if (!arrays || least <= 0) return;
    std::ranges::sort(*arrays);
    Wide& known = least_lengths[*arrays];
    known = std::max(known, least);
  }

  Arrays sum_of(std::span<const Expr> parts, Arrays (LengthFinder::*bound)(const Expr&)) {
    std::vector<std::string> all;
    for (const Expr& part : parts) {
      const Arrays own = (this->*bound)(part);
      if (!own || all.size() + own->size() > kMaxArraysInSum) return std::nullopt;
      all.insert(all.end(), own->begin(), own->end());
    }
    return all;
  }

  /// Returns arrays whose lengths add up to at least a count.
  Arrays bound_of_count(const Expr& reference) {
    const Expr& node = steps_.resolved(reference);
    switch (node.op) {
      case Op::kLengthOf: return std::vector{node.text};
      case Op::kWhen: return bound_of_count(node.args[0]);
      case Op::kSum: return node.args[0].kind == Kind::kBool ? elements_in(node.args[0]) : std::nullopt;
      case Op::kSize:
      case Op::kLength: return elements_in(node.args[0]);
      case Op::kChain:
        return std::ranges::count(node.links, Op::kAdd) == std::ssize(node.links)
                   ? sum_of(node.args, &LengthFinder::bound_of_count)
                   : std::nullopt;
      default: return std::nullopt;
    }
  }

  /// Returns arrays whose lengths add up to at least the length of an array.
  Arrays elements_in(const Expr& reference) {
    const Expr& node = steps_.resolved(reference);
    if (!node.is_array) return std::nullopt;
    switch (node.op) {
      case Op::kColumn: return std::vector{node.text};
      case Op::kRange: return bound_of_count(node.args[0]);
      case Op::kSameLength: return bound_of_count(node.args[1]);
      case Op::kTake: return elements_in(node.args[1]);
      case Op::kArgsort: return elements_in(node.args[0]);
      case Op::kConcatenate: return sum_of(node.args, &LengthFinder::elements_in);
      case Op::kLoop:
        return Variable::from(node.integer).slot == 0 && !node.args[1].is_array ? bound_of_count(node.args[0])
                                                                                : std::nullopt;
      default: break;
    }
    // Arrays pair up to the shorter, so any one of them gives a bound. Only || and Alt$ go on past it.
    const auto array = std::ranges::find(node.args, true, &Expr::is_array);
    const bool may_drop_a_side = node.op == Op::kChoose && !node.args[0].is_array;
    const bool pairs = node.op == Op::kMask || (is_elementwise(node.op) && node.op != Op::kOr && !may_drop_a_side);
    return pairs && array != node.args.end() ? elements_in(*array) : std::nullopt;
  }

  StepFinder steps_;
  std::set<const Expr*> true_nodes_;
  std::set<const Expr*> present_nodes_;
};

}  // namespace

Expr NeededLength::as_cut() const {
  std::vector<Expr> lengths;
  lengths.reserve(arrays.size());
  for (const std::string& name : arrays)
    lengths.push_back({.op = Op::kLengthOf, .kind = Kind::kInteger, .magnitude = 0x1p30, .text = name});
  Expr sum = lengths.size() == 1 ? lengths[0] : make_node(Op::kChain, Kind::kInteger, lengths);
  sum.links.resize(lengths.size() - 1, Op::kAdd);
  Expr cut = make_node(Op::kCompare, Kind::kBool, list_of(std::move(sum), make_integer(least)));
  cut.links = {Op::kGreaterEqual};
  return cut;
}

std::vector<NeededLength> needed_lengths(const Expr& cut) {
  std::vector<NeededLength> all;
  for (const auto& [arrays, least] : LengthFinder(cut).least_lengths) all.push_back({arrays, least});
  return all;
}

}  // namespace skimdex::expr
