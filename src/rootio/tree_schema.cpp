#include "rootio/tree_schema.h"

#include <TBranchElement.h>
#include <TBranchSTL.h>
#include <TLeaf.h>
#include <TTree.h>

#include <algorithm>
#include <unordered_set>

#include "base/nested_columns.h"
#include "base/object_columns.h"
#include "rootio/branch_layout.h"
#include "rootio/layout_probe.h"

namespace skimdex::rootio {
namespace {

std::string opaque_reason(const LayoutNode& node, bool in_array) {
  if (in_array && node.varies()) return node.kind == NodeKind::kPointer ? "an array of pointers" : "an array of arrays";
  if (node.kind == NodeKind::kCollection && node.children[0].varies()) return opaque_reason(node.children[0], true);
  if (node.is_empty_object()) return fmt::format("an object ({}){}", node.type_name, kWithNoMembers);
  if (node.kind == NodeKind::kCollection && node.children[0].is_empty_object())
    return fmt::format("a collection of objects ({}){}", node.type_name, kWithNoMembers);
  if (node.holds_pointers && node.children[0].kind == NodeKind::kUnknown)
    return fmt::format("an array of pointers ({})", node.type_name);
  switch (node.kind) {
    case NodeKind::kObject: return fmt::format("an object ({}), of which only members can be read", node.type_name);
    case NodeKind::kPointer: return fmt::format("a pointer ({})", node.type_name);
    case NodeKind::kSplitCount:
    case NodeKind::kCollection:
    case NodeKind::kRootCollection: return fmt::format("a collection of objects ({})", node.type_name);
    case NodeKind::kTObject: return "ROOT's own bookkeeping (TObject)";
    default: return fmt::format("of a type that cannot be read without its library ({})", node.type_name);
  }
}

/// A column's full path, and the name that ROOT shows for it.
struct Names {
  std::string path;
  std::string shown;

  [[nodiscard]] Names member(const std::string& name) const {
    return name.empty() ? *this : Names{path + "." + name, shown + "." + name};
  }
};

/// The array dimensions around a node.
struct Shape {
  bool is_array = false;
  ColumnOrigin origin;
  std::vector<std::uint32_t> inner_sizes;

  void add_fixed(const std::vector<std::uint32_t>& sizes) {
    for (const std::uint32_t size : sizes) {
      if (std::exchange(is_array, true)) inner_sizes.push_back(size);
      origin.multiplier *= size;
    }
  }
};

class SchemaBuilder {
 public:
  SchemaBuilder(SourceFile& file, TTree& tree, BasketReader& baskets)
      : tree_(tree), baskets_(baskets), classes_(file.file()) {}

  TreeSchema build() && {
    add_branches(*tree_.GetListOfBranches(), "", {});
    add_aliases();
    return std::move(schema_);
  }

 private:
  void add_aliases() {
    if (tree_.GetListOfAliases() == nullptr) return;
    for (const TObject* alias : *tree_.GetListOfAliases()) {
      const std::string name = alias->GetName();
      const std::string formula = alias->GetTitle();
      // As in ROOT, a branch wins.
      if (formula.empty() || taken_names_.contains(name)) continue;
      add_column({name, name}, {}, nullptr, "an alias for " + formula);
      schema_.columns.back().formula = formula;
    }
  }

  /// Whether ROOT starts a branch's name with its parent's depends on how the top branch was named. `prefixes` lists
  /// the possible starts, which are replaced with `parent_path`.
  void add_branches(const TObjArray& branches, const std::string& parent_path,
                    const std::vector<std::string>& prefixes) {
    for (TBranch* branch : ROOT::Detail::TRangeStaticCast<TBranch>(branches)) {
      std::string shown(name_of_branch(*branch, parent_path.empty()));
      if (shown.size() > 1 && shown.ends_with('.')) shown.pop_back();
      const auto prefix = std::ranges::find_if(prefixes, [&](const auto& name) { return shown.starts_with(name); });
      const std::string own = shown.substr(prefix == prefixes.end() ? 0 : prefix->size());
      const Names names{unused_name(parent_path.empty() ? own : fmt::format("{}.{}", parent_path, own)), shown};

      const auto* element = dynamic_cast<TBranchElement*>(branch);
      const int role = element != nullptr ? element->GetType() : 0;
      const bool is_collection = role == TBranchElement::kClonesNode || role == TBranchElement::kSTLNode;
      const bool is_split = !branch->GetListOfBranches()->IsEmpty() && branch->IsA() != TBranchSTL::Class();
      const bool has_leaves = branch->IsA() == TBranch::Class() && branch->GetNleaves() > 0;
      if (!is_split || is_collection || has_leaves) {
        add_stored_branch(*branch, names, parent_path);
      } else if (role != TBranchElement::kBaseClassNode) {
        add_column(names, {}, nullptr, "an object, of which only members can be read");
      }
      if (!is_split) continue;
      if (role == TBranchElement::kBaseClassNode) {
        std::vector<std::string> with_base = prefixes;
        with_base.insert(with_base.begin(), shown + ".");
        add_branches(*branch->GetListOfBranches(), parent_path, with_base);
      } else {
        add_branches(*branch->GetListOfBranches(), names.path, {shown + "."});
      }
    }
  }

  void add_stored_branch(TBranch& branch, Names names, const std::string& parent_path) {
    if (branch.GetEntries() < tree_.GetEntries()) {
      const auto reason =
          fmt::format("a branch with only {} of the {} entries", branch.GetEntries(), tree_.GetEntries());
      add_column(names, {}, nullptr, reason);
      return;
    }
    if (*branch.GetFileName() != '\0') {
      add_column(names, {}, nullptr, fmt::format("stored in another file, {}", branch.GetFileName()));
      return;
    }
    Shape shape{.origin = {.branch = schema_.branches.size()}};
    BranchLayout& stored = schema_.branches.emplace_back(&branch, layout_of(branch, classes_, counters_));
    EntryLayout& layout = stored.layout;
    layout.number_nodes();
    const BranchLayout* collection = nullptr;
    if (layout.is_split_member) {
      shape.is_array = true;
      shape.origin.counter = layout.counters[0];
      collection = &schema_.branches[schema_.origins[layout.counters[0]].branch];
    }
    const bool is_leaves = branch.IsA() == TBranch::Class();
    if (!is_leaves && tree_.GetEntries() > 0) probe_layout(stored, collection, classes_, baskets_);

    const TObjArray& leaves = *branch.GetListOfLeaves();
    if (is_leaves && layout.top.kind == NodeKind::kObject) {
      add_column(names, {}, nullptr, "a list of leaves, of which only single leaves can be read");
      for (int i = 0; const LayoutNode& leaf : layout.top.children) {
        add_leaf(leaves.UncheckedAt(i++), leaf, {names.member(leaf.name).path, leaf.name}, shape);
      }
      return;
    }
    if (is_leaves && leaves.GetEntriesFast() == 1 && (parent_path.empty() || names.shown == names.path)) {
      names.shown = declaration_of(*static_cast<const TLeaf*>(leaves.First())).name;
    }
    if (layout.top.kind == NodeKind::kSplitCount) counters_[&branch] = schema_.columns.size();
    if (layout.top.is_base && layout.top.kind == NodeKind::kObject && !parent_path.empty()) {
      for (const LayoutNode& inner : layout.top.children) add_inner(inner, {parent_path, names.shown}, shape);
    } else {
      add_leaf(leaves.First(), layout.top, names, shape);
    }
  }

  void add_leaf(const TObject* leaf, const LayoutNode& node, const Names& names, const Shape& shape) {
    const std::size_t column = schema_.columns.size();
    add_node(node, names, shape, true);
    const ColumnInfo& info = schema_.columns[column];
    if (is_number(info.type) && !info.is_array) counters_[static_cast<const TLeaf*>(leaf)] = column;
  }

  void add_inner(const LayoutNode& node, const Names& outer, const Shape& shape) {
    if (!node.name.empty()) {
      add_node(node, outer.member(node.name), shape, true);
    } else if (node.kind == NodeKind::kObject) {
      add_node(node, outer, shape, false);
    } else if (node.kind != NodeKind::kTObject) {
      // A base class that is an array, a collection or unreadable has only its type for a name.
      add_node(node, outer.member(node.kind == NodeKind::kNumber ? "fArray" : node.type_name), shape, true);
    }
  }

  /// Unless `is_listed`, an object adds only its members and no column for itself.
  void add_node(const LayoutNode& node, const Names& names, Shape shape, bool is_listed) {
    if (node.varies() && (shape.is_array || (node.kind != NodeKind::kNumber && !node.sizes.empty()))) {
      if (!shape.is_array) shape.add_fixed(node.sizes);
      add_column(names, shape, nullptr, opaque_reason(node, true));
      add_rows(node, last_names(), last_names(), shape);
      return;
    }
    if (node.extent == LayoutNode::Extent::kCounterInBranch) {
      shape.origin.counter = schema_.branches.back().layout.counters[node.counter];
    } else if (node.varies()) {
      shape.origin.varying = &node;
    }
    shape.is_array = shape.is_array || node.varies();
    shape.add_fixed(node.sizes);

    const LayoutNode& element = node.varies() && !node.children.empty() ? node.children[0] : node;
    if ((element.kind == NodeKind::kNumber || element.kind == NodeKind::kText) &&
        (&element == &node || !element.varies())) {
      add_column(names, shape, &element, "");
      return;
    }
    if (is_listed) add_column(names, shape, nullptr, opaque_reason(node, false));
    if (is_listed && node.kind == NodeKind::kRootCollection && node.type_name == "TObjArray" &&
        element.kind != NodeKind::kObject) {
      schema_.columns.back().members = node.children.empty() ? Unlisted::kAlwaysEmpty : Unlisted::kUnreadable;
    }
    if (is_listed && &element != &node && element.varies()) add_rows(element, last_names(), last_names(), shape);
    if (element.kind != NodeKind::kObject) return;
    for (const LayoutNode& inner : element.children) add_inner(inner, names, shape);
  }

  [[nodiscard]] Names last_names() const {
    const ColumnInfo& last = schema_.columns.back();
    return {last.name, last.alias.empty() ? last.name : last.alias};
  }

  /// Adds the columns of `row`, of which each element of the array `outer` holds one. `names` is what users call all
  /// its levels. See base/nested_columns.h.
  void add_rows(const LayoutNode& row, const Names& names, const Names& outer, Shape shape) {
    if (!row.can_be_row() || !shape.inner_sizes.empty()) return;
    Shape inner{true, {.branch = shape.origin.branch, .row_lengths = schema_.columns.size()}};
    shape.origin.counted = &row;
    add_column({row_lengths_name(outer.path), row_lengths_name(outer.shown)}, shape, nullptr, "");
    schema_.columns.back().type = Type::kUInt32;
    const LayoutNode& element = row.children.empty() ? row : row.children[0];
    if (&element != &row && element.varies()) return add_rows(element, names, last_names(), inner);
    if (element.kind == NodeKind::kNumber || element.kind == NodeKind::kText) {
      inner.add_fixed(element.sizes);
      add_column({flat_values_name(names.path), flat_values_name(names.shown)}, inner, &element, "");
    } else if (element.kind == NodeKind::kObject) {
      for (const LayoutNode& member : element.children) add_inner(member, names, inner);
    }
  }

  void add_column(const Names& names, Shape shape, const LayoutNode* values, const std::string& reason) {
    ColumnInfo info{
        .name = unused_name(names.path), .is_array = shape.is_array, .inner_sizes = std::move(shape.inner_sizes)};
    taken_names_.insert(info.name);
    if (names.shown != info.name) info.alias = names.shown;
    info.opaque_reason = reason;
    if (values != nullptr) info.type = values->kind == NodeKind::kText ? Type::kText : values->number.type;
    if (info.is_array) info.length_group = length_group(shape.origin, info.name);
    shape.origin.values = values;
    schema_.columns.push_back(std::move(info));
    schema_.origins.push_back(shape.origin);
  }

  [[nodiscard]] std::string unused_name(const std::string& path) const {
    std::string name = path;
    for (int copy = 2; taken_names_.contains(name); ++copy) name = fmt::format("{}#{}", path, copy);
    return name;
  }

  /// Names a group of arrays of equal length after their counter, or their first column, and the multiplier.
  std::string length_group(const ColumnOrigin& origin, const std::string& name) {
    std::string group;
    if (origin.row_lengths) group = schema_.columns[*origin.row_lengths].name;
    if (origin.counter) group = schema_.columns[*origin.counter].name;
    if (origin.varying != nullptr) group = first_column_of_.try_emplace(origin.varying, name).first->second;
    return group.empty() || origin.multiplier != 1 ? fmt::format("{}[{}]", group, origin.multiplier) : group;
  }

  TTree& tree_;
  BasketReader& baskets_;
  ClassLayouts classes_;
  CounterColumns counters_;
  std::unordered_set<std::string> taken_names_;
  std::unordered_map<const LayoutNode*, std::string> first_column_of_;
  TreeSchema schema_;
};

}  // namespace

TreeSchema schema_of(SourceFile& file, TTree& tree, BasketReader& baskets) {
  return SchemaBuilder(file, tree, baskets).build();
}

}  // namespace skimdex::rootio
