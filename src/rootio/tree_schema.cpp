#include "rootio/tree_schema.h"

#include <TBranchElement.h>
#include <TBranchSTL.h>
#include <TLeaf.h>
#include <TTree.h>

#include <algorithm>
#include <unordered_set>

#include "rootio/branch_layout.h"
#include "rootio/layout_probe.h"

namespace skimdex {
namespace {

using PartKind = Part::Kind;

std::string opaque_reason(const Part& part, bool in_array) {
  if (in_array && part.varies()) return part.kind == PartKind::kPointer ? "an array of pointers" : "an array of arrays";
  if (part.kind == PartKind::kCollection && part.parts[0].varies()) return opaque_reason(part.parts[0], true);
  switch (part.kind) {
    case PartKind::kObject: return fmt::format("an object ({}), of which only members can be read", part.type_name);
    case PartKind::kPointer: return fmt::format("a pointer ({})", part.type_name);
    case PartKind::kSplitCount:
    case PartKind::kCollection:
    case PartKind::kRootCollection: return fmt::format("a collection of objects ({})", part.type_name);
    case PartKind::kTObject: return "ROOT's own bookkeeping (TObject)";
    case PartKind::kTRef: return "a reference to another object (TRef)";
    default: return fmt::format("of a type that cannot be read without its library ({})", part.type_name);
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

/// The array dimensions around a part.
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
    return std::move(schema_);
  }

 private:
  /// ROOT starts a branch's name with that of its parent, or not, by how the top branch was named. `prefixes` are
  /// the names that it may start with, and that `parent_path` stands for.
  void add_branches(const TObjArray& branches, const std::string& parent_path,
                    const std::vector<std::string>& prefixes) {
    for (TBranch* branch : ROOT::Detail::TRangeStaticCast<TBranch>(branches)) {
      std::string shown(without_dimensions(branch->GetName()));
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
        add_cells(*branch, names, parent_path);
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

  void add_cells(TBranch& branch, Names names, const std::string& parent_path) {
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
    BranchCells& cells = schema_.branches.emplace_back(&branch, layout_of(branch, classes_, counters_));
    CellLayout& layout = cells.layout;
    layout.number_parts();
    const BranchCells* collection = nullptr;
    if (layout.is_split_member) {
      shape.is_array = true;
      shape.origin.counter = layout.counters[0];
      collection = &schema_.branches[schema_.origins[layout.counters[0]].branch];
    }
    const bool is_leaves = branch.IsA() == TBranch::Class();
    if (!is_leaves && tree_.GetEntries() > 0) probe_layout(cells, collection, classes_, baskets_);

    const TObjArray& leaves = *branch.GetListOfLeaves();
    if (is_leaves && layout.top.kind == PartKind::kObject) {
      add_column(names, {}, nullptr, "a list of leaves, of which only single leaves can be read");
      for (int i = 0; const Part& leaf : layout.top.parts) {
        add_leaf(leaves.UncheckedAt(i++), leaf, {names.member(leaf.name).path, leaf.name}, shape);
      }
      return;
    }
    if (is_leaves && leaves.GetEntriesFast() == 1 && names.shown == names.path) {
      names.shown = without_dimensions(leaves.First()->GetName());
    }
    if (layout.top.kind == PartKind::kSplitCount) counters_[&branch] = schema_.columns.size();
    if (layout.top.is_base && layout.top.kind == PartKind::kObject && !parent_path.empty()) {
      for (const Part& inner : layout.top.parts) add_inner(inner, {parent_path, names.shown}, shape);
    } else {
      add_leaf(leaves.First(), layout.top, names, shape);
    }
  }

  void add_leaf(const TObject* leaf, const Part& part, const Names& names, const Shape& shape) {
    const std::size_t column = schema_.columns.size();
    add_part(part, names, shape, true);
    const ColumnInfo& info = schema_.columns[column];
    if (is_number(info.type) && !info.is_array) counters_[static_cast<const TLeaf*>(leaf)] = column;
  }

  void add_inner(const Part& part, const Names& outer, const Shape& shape) {
    if (!part.name.empty()) {
      add_part(part, outer.member(part.name), shape, true);
    } else if (part.kind == PartKind::kObject) {
      add_part(part, outer, shape, false);
    } else if (part.kind != PartKind::kTObject) {
      // A base class that is an array, a collection or unreadable has only its type for a name.
      add_part(part, outer.member(part.kind == PartKind::kNumber ? "fArray" : part.type_name), shape, true);
    }
  }

  /// Without `is_listed`, an object adds only its members.
  void add_part(const Part& part, const Names& names, Shape shape, bool is_listed) {
    if (part.varies() && (shape.is_array || (part.kind != PartKind::kNumber && !part.sizes.empty()))) {
      if (!shape.is_array) shape.add_fixed(part.sizes);
      add_column(names, shape, nullptr, opaque_reason(part, true));
      return;
    }
    if (part.extent == Part::Extent::kCounterInBranch) {
      shape.origin.counter = schema_.branches.back().layout.counters[part.counter];
    } else if (part.varies()) {
      shape.origin.varying = &part;
    }
    shape.is_array = shape.is_array || part.varies();
    shape.add_fixed(part.sizes);

    const Part& element = part.varies() && !part.parts.empty() ? part.parts[0] : part;
    if ((element.kind == PartKind::kNumber || element.kind == PartKind::kText) &&
        (&element == &part || !element.varies())) {
      add_column(names, shape, &element, "");
      return;
    }
    if (is_listed) add_column(names, shape, nullptr, opaque_reason(part, false));
    if (is_listed && part.kind == PartKind::kRootCollection && part.type_name == "TObjArray" &&
        element.kind != PartKind::kObject) {
      schema_.columns.back().members = part.parts.empty() ? Unlisted::kAlwaysEmpty : Unlisted::kUnreadable;
    }
    if (element.kind != PartKind::kObject) return;
    for (const Part& inner : element.parts) add_inner(inner, names, shape);
  }

  void add_column(const Names& names, Shape shape, const Part* values, const std::string& reason) {
    ColumnInfo info{
        .name = unused_name(names.path), .is_array = shape.is_array, .inner_sizes = std::move(shape.inner_sizes)};
    taken_names_.insert(info.name);
    if (names.shown != info.name) info.alias = names.shown;
    info.opaque_reason = reason;
    if (values != nullptr) info.type = values->kind == PartKind::kText ? Type::kText : values->number.type;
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

  /// Named after the counter, or the first column that varies in the same way, and the multiplier.
  std::string length_group(const ColumnOrigin& origin, const std::string& name) {
    std::string group;
    if (origin.counter) group = schema_.columns[*origin.counter].name;
    if (origin.varying != nullptr) group = first_column_of_.try_emplace(origin.varying, name).first->second;
    return group.empty() || origin.multiplier != 1 ? fmt::format("{}[{}]", group, origin.multiplier) : group;
  }

  TTree& tree_;
  BasketReader& baskets_;
  ClassLayouts classes_;
  CounterColumns counters_;
  std::unordered_set<std::string> taken_names_;
  std::unordered_map<const Part*, std::string> first_column_of_;
  TreeSchema schema_;
};

}  // namespace

TreeSchema schema_of(SourceFile& file, TTree& tree, BasketReader& baskets) {
  return SchemaBuilder(file, tree, baskets).build();
}

}  // namespace skimdex
