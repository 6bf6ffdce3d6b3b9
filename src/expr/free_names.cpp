#include "expr/parser.h"

namespace skimdex::expr {
namespace {

void visit_free_names(Expr& node, std::vector<std::string>& variables, const std::function<void(Expr&)>& visitor) {
  const std::size_t outer_variables = variables.size();
  const auto declare = [&](const Expr& target) {
    for_each_node(target, [&](const Expr& part) {
      if (part.op == Op::kName) variables.push_back(part.text);
    });
  };
  if (node.op == Op::kName || node.op == Op::kQuotedName) {
    if (node.op == Op::kQuotedName || std::ranges::count(variables, node.text.substr(0, node.text.find('.'))) == 0)
      visitor(node);
  } else if (node.op == Op::kLambda) {
    declare(node.args[0]);
    visit_free_names(node.args[1], variables, visitor);
  } else if (node.op == Op::kComprehension) {
    for (Expr& clause : std::span(node.args).subspan(1)) {
      visit_free_names(clause.args.back(), variables, visitor);
      if (clause.op == Op::kFor) declare(clause.args[0]);
    }
    visit_free_names(node.args[0], variables, visitor);
  } else {
    for (Expr& arg : node.args) visit_free_names(arg, variables, visitor);
  }
  variables.resize(outer_variables);
}

}  // namespace

void for_each_free_name(Expr& parsed, const std::function<void(Expr&)>& visitor) {
  std::vector<std::string> variables;
  visit_free_names(parsed, variables, visitor);
}

}  // namespace skimdex::expr
