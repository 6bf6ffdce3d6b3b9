// Turns the nodes of a Graph into a tree with steps, which can be stored, sent and evaluated.
#include "base/checksum.h"
#include "expr/bind/graph.h"

namespace skimdex::expr {
namespace {

/// Returns `steps` and `result` as a kScope, or `result` alone if there are no steps.
Expr scope_of(std::vector<Expr> steps, Expr result) {
  if (steps.empty()) return result;
  Expr scope{.op = Op::kScope,
             .kind = result.kind,
             .is_array = result.is_array,
             .may_overflow = result.may_overflow,
             .place = result.place,
             .magnitude = result.magnitude,
             .args = std::move(steps)};
  scope.args.push_back(std::move(result));
  return scope;
}

class NodeWriter {
 public:
  /// With `shares_leaves`, a column that is used twice is a step too.
  NodeWriter(Graph& graph, bool shares_leaves) : graph_(graph), shares_leaves_(shares_leaves) {}

  Expr whole(Expr tree) && {
    for_each_node(tree, [&](const Expr& node) {
      if (node.op == Op::kNode) count_use(node);
    });
    replace_nodes(tree);
    return scope_of(std::move(frames_[0].steps), std::move(tree));
  }

 private:
  /// The events, or the body of a loop.
  struct Frame {
    std::uint32_t loop = 0;
    Expr count;
    std::vector<Expr> steps;
    /// The kValueOf of each step, by name_of() its node.
    std::map<std::string, Expr> references;
  };

  static std::string name_of(const Expr& shared) {
    return shared.op == Op::kNode ? fmt::format("#{}", shared.integer) : meaning_of(shared);
  }

  void count_use(const Expr& shared) {
    const Expr& node = graph_.content(shared);
    if (shared.op == Op::kLiteral || ++uses_[name_of(shared)] > 1 || node.op == Op::kDefined) return;
    for (const Expr& arg : node.args) count_use(arg);
  }

  void replace_nodes(Expr& tree) {
    for (Expr& arg : tree.args) replace_nodes(arg);
    if (tree.op != Op::kNode) return;
    place_ = tree.place;
    // A cut pads an empty array only where it is loaded or made, and a list must count as made.
    tree = write(tree, tree.is_array && is_elementwise(graph_.content(tree).op));
  }

  /// Returns the depth of the innermost open loop that `shared` depends on, or 0.
  [[nodiscard]] std::size_t home_of(const Expr& shared) const {
    std::size_t depth = frames_.size() - 1;
    while (depth > 0 && !graph_.depends_on(shared, {frames_[depth].loop})) --depth;
    return depth;
  }

  Expr write(const Expr& shared, bool must_be_step = false) {
    graph_.note_step(graph_.content(shared).text.size());
    if (graph_.is_constant(shared)) return written_in_place(shared);
    const std::size_t home = home_of(shared);
    const Op op = graph_.content(shared).op;
    const std::string name = name_of(shared);
    const bool is_reused = uses_[name] > 1 && op != Op::kElement && (shared.op == Op::kNode || shares_leaves_);
    if (!must_be_step && !is_reused && home + 1 == frames_.size() && (home > 0 || op != Op::kLoop))
      return written_in_place(shared);
    if (!frames_[home].references.contains(name)) {
      std::vector<Frame> inner(std::make_move_iterator(frames_.begin() + home + 1),
                               std::make_move_iterator(frames_.end()));
      frames_.resize(home + 1);
      Expr reference = add_step(written_in_place(shared));
      frames_[home].references[name] = std::move(reference);
      std::ranges::move(inner, std::back_inserter(frames_));
    }
    Expr reference = frames_[home].references[name];
    reference.place = place_;
    return reference;
  }

  Expr add_step(Expr value) {
    Expr reference{.op = Op::kValueOf,
                   .kind = value.kind,
                   .is_array = value.is_array,
                   .may_overflow = value.may_overflow,
                   .magnitude = value.magnitude};
    std::vector<Expr>& steps = frames_.back().steps;
    if (frames_.size() > 1) {
      reference.integer =
          StepPlace{static_cast<std::uint32_t>(frames_.size() - 1), static_cast<std::uint32_t>(steps.size())}.code();
      steps.push_back(std::move(value));
      return reference;
    }
    reference.text = digest(meaning_of(value));
    if (!keys_.insert(reference.text).second) return reference;
    Expr& step = steps.emplace_back(reference);
    step.op = Op::kStep;
    step.args.push_back(std::move(value));
    return reference;
  }

  Expr written_in_place(const Expr& shared) {
    Expr node = graph_.content(shared);
    if (node.op == Op::kDefined) {
      for_each_node(node, [&](Expr& part) {
        graph_.note_step(part.text.size());
        part.place = place_;
      });
      return node;
    }
    node.place = place_;
    if (node.op == Op::kLoop) return written_loop(std::move(node));
    if (node.op == Op::kElement) return written_element(std::move(node));
    for (Expr& arg : node.args) arg = write(arg);
    return node;
  }

  Expr written_loop(Expr node) {
    const Variable last = Variable::from(node.integer);
    Expr count = write(node.args[0]);
    frames_.push_back({last.loop, node.args[0]});
    Expr body = write(node.args[1]);
    node.integer = Variable{static_cast<std::uint32_t>(frames_.size() - 1), last.slot}.code();
    node.args = list_of(std::move(count), scope_of(std::move(frames_.back().steps), std::move(body)));
    frames_.pop_back();
    return node;
  }

  Expr written_element(Expr node) {
    const Variable variable = Variable::from(node.integer);
    std::size_t depth = frames_.size() - 1;
    while (frames_.at(depth).loop != variable.loop) --depth;
    if (home_of(node.args[0]) < depth) {
      node.integer = Variable{static_cast<std::uint32_t>(depth), variable.slot}.code();
      node.args[0] = write(node.args[0]);
      return node;
    }
    // The array depends on a loop further in, as the members of joined collections of collections do.
    const Expr position = graph_.position(variable, frames_[depth].count);
    node.op = Op::kIndex;
    node.args = list_of(write(node.args[0]), write(position));
    return node;
  }

  Graph& graph_;
  bool shares_leaves_;
  Place place_;
  std::vector<Frame> frames_{1};
  std::unordered_map<std::string, int> uses_;
  std::set<std::string> keys_;
};

bool has_nodes(const Expr& tree) { return tree.op == Op::kNode || std::ranges::any_of(tree.args, has_nodes); }

}  // namespace

Expr write_out(Expr tree, Graph& graph) {
  // The terms of a cut may run apart, so each has its own steps.
  if (tree.op == Op::kAnd || tree.op == Op::kOr || tree.op == Op::kNot || tree.op == Op::kPasses) {
    for (Expr& arg : tree.args) arg = write_out(std::move(arg), graph);
    return tree;
  }
  if (!has_nodes(tree)) return tree;
  // Without steps, the index may have a fast form for the expression.
  Expr plain = NodeWriter(graph, false).whole(tree);
  return plain.op != Op::kScope ? plain : NodeWriter(graph, true).whole(std::move(tree));
}

}  // namespace skimdex::expr
