#include "expr/steps.h"

namespace skimdex::expr {

void StepFinder::note_steps(const Expr& node) {
  if (node.op == Op::kStep) of_events_[node.text] = node.args.data();
  if (const StepPlace place = StepPlace::from(node.integer); node.op == Op::kValueOf && place.depth > 0)
    of_loops_[&node] = &bodies_.at(place.depth - 1)->args.at(place.index);
  for (const Expr& arg : node.args) {
    const bool is_body = node.op == Op::kLoop && &arg == &node.args[1];
    if (is_body) bodies_.push_back(&arg);
    note_steps(arg);
    if (is_body) bodies_.pop_back();
  }
}

const Expr& StepFinder::resolved(const Expr& node) const {
  if (node.op == Op::kScope || node.op == Op::kDefined) return resolved(node.args.back());
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the node is a part of the whole expression
  if (node.op != Op::kValueOf) return node;
  return resolved(*(node.text.empty() ? of_loops_.at(&node) : of_events_.at(node.text)));
}

}  // namespace skimdex::expr
