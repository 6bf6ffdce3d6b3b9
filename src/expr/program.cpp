#include "expr/program.h"

#include <ranges>
#include <unordered_set>

#include "expr/work_meter.h"

namespace skimdex::expr {
namespace {

/// Keys are of one length, so that they sort as the steps do.
std::string key_of_step(std::size_t number) { return fmt::format("{:08}", number); }

bool names_step_of_event(const Expr& node) { return node.op == Op::kValueOf && !node.text.empty(); }

bool is_read_from_events(const Expr& leaf) {
  return leaf.op == Op::kColumn || leaf.op == Op::kLengthOf || leaf.op == Op::kFile || leaf.op == Op::kEntry;
}

/// Returns whether the arguments of `node` are padded if it is.
bool passes_padding_on(const Expr& node) {
  return node.is_array && (is_elementwise(node.op) || node.op == Op::kAlternative);
}

}  // namespace

Expr ProgramBuilder::interned(Expr node, bool is_padded) {
  note_work(16);
  if (node.op == Op::kValueOf) return renamed_.at(node.text);
  if (node.op == Op::kScope) {
    for (Expr& step : std::span(node.args).first(node.args.size() - 1)) {
      if (!renamed_.contains(step.text)) renamed_[step.text] = add(std::move(step.args[0]));
    }
    return interned(std::move(node.args.back()), is_padded);
  }
  node.place = {};
  // Such a node may have another value outside of a cut, and so is not shared.
  const bool stays_padded = is_padded && passes_padding_on(node);
  for (Expr& arg : node.args) {
    if (node.op != Op::kLoop || &arg == node.args.data()) {
      arg = interned(std::move(arg), stays_padded || node.op == Op::kPasses);
      continue;
    }
    for_each_node(arg, [&](Expr& part) {
      part.place = {};
      if (names_step_of_event(part)) part = renamed_.at(part.text);
    });
  }
  bool is_constant = !is_read_from_events(node);
  for_each_node(node, [&](const Expr& part) { is_constant &= !names_step_of_event(part); });
  // Constants stay in place, where labels can be folded into them.
  return stays_padded || is_constant ? std::move(node) : stored(std::move(node));
}

Expr ProgramBuilder::stored(Expr node) {
  const auto [known, is_new] = numbers_.try_emplace(encode(node), steps_.size());
  Expr reference{.op = Op::kValueOf, .kind = node.kind, .is_array = node.is_array, .text = key_of_step(known->second)};
  if (!is_new) return reference;
  budget_.spend(node);
  for_each_node(node, [&](const Expr& part) {
    if (names_step_of_event(part)) ++steps_[std::stoul(part.text)].uses;
  });
  steps_.push_back({std::move(node)});
  return reference;
}

Expr ProgramBuilder::as_step(Expr node) {
  Expr reference = node.op == Op::kValueOf ? std::move(node) : stored(std::move(node));
  steps_[std::stoul(reference.text)].is_kept = true;
  return reference;
}

void ProgramBuilder::write_single_uses_in_place(Expr& node) {
  if (!names_step_of_event(node)) {
    for (Expr& arg : node.args) write_single_uses_in_place(arg);
  } else if (Step& step = steps_[std::stoul(node.text)]; !step.is_kept && step.uses == 1) {
    node = std::move(step.node);
  }
}

Expr ProgramBuilder::finish(std::vector<Expr> results) && {
  Expr program{.op = Op::kScope};
  // A step refers only to earlier ones.
  for (std::size_t number = 0; number < steps_.size(); ++number) {
    Step& step = steps_[number];
    write_single_uses_in_place(step.node);
    if (step.is_kept || step.uses > 1)
      program.args.push_back({.op = Op::kStep, .text = key_of_step(number), .args = list_of(std::move(step.node))});
  }
  program.args.push_back({.op = Op::kTuple, .args = std::move(results)});
  return program;
}

const Expr& step_of(const Expr& program, const std::string& key) {
  const std::span steps = std::span(program.args).first(program.args.size() - 1);
  return std::ranges::lower_bound(steps, key, {}, &Expr::text)->args.at(0);
}

void drop_unused_steps(Expr& program) {
  std::unordered_set<std::string> used;
  for (const Expr& part : std::views::reverse(program.args)) {
    if (part.op == Op::kStep && !used.contains(part.text)) continue;
    for_each_node(part, [&](const Expr& node) {
      if (names_step_of_event(node)) used.insert(node.text);
    });
  }
  std::erase_if(program.args, [&](const Expr& part) { return part.op == Op::kStep && !used.contains(part.text); });
}

}  // namespace skimdex::expr
