#include "expr/definition_size.h"

#include "base/fail.h"
#include "expr/parser.h"

namespace skimdex::expr {
namespace {

/// Definitions that use each other twice can double a tree at each step.
constexpr std::size_t kMaxNodes = 2'000'000;
constexpr std::size_t kMaxDefinitionDepth = 32;
/// A single expression can be this tall, with each level of precedence inside each pair of brackets.
constexpr std::size_t kMaxHeight = std::size_t{12} * kMaxNesting;

struct Size {
  std::size_t nodes = 0;
  /// The length of the longest chain of definitions.
  std::size_t depth = 0;
  /// At least the number of levels of the expanded tree.
  std::size_t height = 0;
};

std::size_t height_of(const Expr& tree) {
  std::size_t below = 0;
  for (const Expr& arg : tree.args) below = std::max(below, height_of(arg));
  return below + 1;
}

class SizeCounter {
 public:
  SizeCounter(const Catalog& catalog, const Leaves& leaves) : catalog_(catalog), leaves_(leaves) {}

  /// `tree` may use the first `visible` definitions, and lies inside `outer_depth` others.
  Size size_of(const Expr& tree, std::string_view source, std::size_t visible, std::size_t outer_depth) {
    const std::size_t own_height = height_of(tree);
    Size size{.height = own_height};
    for_each_node(tree, [&](const Expr& node) {
      size.nodes += nodes_for_bytes(node.text.size() + bytes_of_table(node));
      if (const std::optional<std::size_t> index = definition_named(node, visible)) {
        const Size inner = outer_depth < kMaxDefinitionDepth ? size_of_definition(*index, outer_depth + 1) : Size();
        size = {size.nodes + inner.nodes, std::max(size.depth, inner.depth + 1),
                std::max(size.height, own_height + inner.height)};
        if (size.height > kMaxHeight)
          fail_at(source, node.place, "with its definitions written out, this is nested too deeply");
      }
      if (outer_depth + size.depth > kMaxDefinitionDepth)
        fail_at(source, node.place, "definitions build on each other more than {} deep", kMaxDefinitionDepth);
      if (size.nodes > kMaxNodes) fail_at(source, node.place, "with its definitions written out, this is too large");
    });
    return size;
  }

 private:
  /// Returns the size of the table that a parsed node names, or 0.
  [[nodiscard]] std::size_t bytes_of_table(const Expr& node) const {
    const auto table = std::ranges::find(catalog_.tables(), node.text, &LookupTable::name);
    return table == catalog_.tables().end() ? 0 : table->values.size() * sizeof(double);
  }

  /// Returns the index of the definition that a parsed node names, or takes a member of.
  [[nodiscard]] std::optional<std::size_t> definition_named(const Expr& node, std::size_t visible) const {
    if ((node.op != Op::kName && node.op != Op::kQuotedName) || leaves_.contains(node.text)) return std::nullopt;
    const std::span<const Definition> definitions = catalog_.definitions().first(visible);
    const auto found =
        std::ranges::find(definitions, std::string_view(node.text).substr(0, node.text.find('.')), &Definition::name);
    return found == definitions.end() ? std::nullopt : std::optional<std::size_t>(found - definitions.begin());
  }

  Size size_of_definition(std::size_t index, std::size_t depth) {
    if (const auto known = sizes_.find(index); known != sizes_.end()) return known->second;
    const std::string& text = catalog_.definitions()[index].expression;
    return sizes_[index] = size_of(parse(text, catalog_.dialect_of_definition(index)), text, index, depth);
  }

  const Catalog& catalog_;
  const Leaves& leaves_;
  std::map<std::size_t, Size> sizes_;
};

}  // namespace

void require_bounded_definitions(const Expr& tree, std::string_view source, const Catalog& catalog,
                                 const Leaves& leaves) {
  if (!catalog.definitions().empty() || !catalog.tables().empty())
    SizeCounter(catalog, leaves).size_of(tree, source, catalog.definitions().size(), 0);
}

void NodeBudget::spend(const Expr& compiled) {
  for_each_node(compiled, [&](const Expr& node) { nodes_ += nodes_for_bytes(node.text.size()); });
  if (nodes_ > 2 * kMaxNodes)
    fail(ErrorCode::kBadRequest, "with their definitions written out, these expressions are too large");
}

}  // namespace skimdex::expr
