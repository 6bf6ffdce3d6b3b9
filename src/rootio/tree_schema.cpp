#include "rootio/tree_schema.h"

#include <TBranchElement.h>
#include <TBranchSTL.h>
#include <TLeaf.h>
#include <TTree.h>

#include <algorithm>
#include <unordered_set>

#include "rootio/branch_layout.h"
#include "rootio/cell_decoder.h"

namespace skimdex {
namespace {

using Kind = Part::Kind;

constexpr std::uint64_t kProbedEntries = 64;

void number_parts(Part& part, std::size_t& count) {
  part.id = count++;
  for (Part& inner : part.parts) number_parts(inner, count);
}

/// Whether a layout rests on the file's description of a class, which a hand-written streamer may not follow.
bool needs_probe(const Part& part, bool in_array) {
  if (part.kind == Kind::kCollection) return !in_array && needs_probe(part.parts[0], true);
  return part.kind == Kind::kObject || part.kind == Kind::kPointer || part.kind == Kind::kRootCollection;
}

/// Gives up on the inside of `culprit`: first on its elements, so that its length stays readable, then on all of it.
void give_up_on(const Part* culprit, Part& part) {
  if (&part != culprit) {
    for (Part& inner : part.parts) give_up_on(culprit, inner);
  } else if (part.kind == Kind::kCollection && part.parts[0].kind != Kind::kUnknown) {
    part.parts[0] = {.type_name = part.parts[0].type_name};
  } else if (part.kind == Kind::kPointer && !part.parts.empty()) {
    part.parts.clear();
  } else {
    part = {.name = part.name, .type_name = part.type_name, .sizes = part.sizes, .is_framed = part.is_framed};
  }
}

std::string opaque_reason(const Part& part, bool in_array) {
  if (in_array && part.varies()) return part.kind == Kind::kPointer ? "an array of pointers" : "an array of arrays";
  switch (part.kind) {
    case Kind::kObject: return fmt::format("an object ({}), of which only members can be read", part.type_name);
    case Kind::kPointer: return fmt::format("a pointer ({})", part.type_name);
    case Kind::kSplitCount: return fmt::format("a collection of objects ({})", part.type_name);
    case Kind::kCollection:
    case Kind::kRootCollection: return fmt::format("a collection ({}) of more than plain values", part.type_name);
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
    CellLayout& layout = schema_.branches.emplace_back(&branch, layout_of(branch, classes_, counters_)).layout;
    number_parts(layout.top, layout.part_count);
    if (layout.is_split_member) {
      shape.is_array = true;
      shape.origin.counter = layout.counters[0];
    }
    const bool is_leaves = branch.IsA() == TBranch::Class();
    if (!is_leaves && needs_probe(layout.top, shape.is_array)) probe(branch, layout);

    const TObjArray& leaves = *branch.GetListOfLeaves();
    if (is_leaves && layout.top.kind == Kind::kObject) {
      add_column(names, {}, nullptr, "a list of leaves, of which only single leaves can be read");
      for (int i = 0; const Part& leaf : layout.top.parts) {
        add_leaf(leaves.UncheckedAt(i++), leaf, {names.member(leaf.name).path, leaf.name}, shape);
      }
      return;
    }
    if (is_leaves && leaves.GetEntriesFast() == 1 && names.shown == names.path) {
      names.shown = without_dimensions(leaves.First()->GetName());
    }
    if (layout.top.kind == Kind::kSplitCount) counters_[&branch] = schema_.columns.size();
    if (layout.top.is_base && layout.top.kind == Kind::kObject && !parent_path.empty()) {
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
    } else if (part.kind == Kind::kObject) {
      add_part(part, outer, shape, false);
    } else if (part.kind != Kind::kTObject) {
      // A base class that is an array, a collection or unreadable has only its type for a name.
      add_part(part, outer.member(part.kind == Kind::kNumber ? "fArray" : part.type_name), shape, true);
    }
  }

  /// Without `is_listed`, an object adds only its members.
  void add_part(const Part& part, const Names& names, Shape shape, bool is_listed) {
    if (part.varies() && (shape.is_array || (part.kind != Kind::kNumber && !part.sizes.empty()))) {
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

    const Part& element =
        part.kind == Kind::kCollection || (part.varies() && !part.parts.empty()) ? part.parts[0] : part;
    if ((element.kind == Kind::kNumber || element.kind == Kind::kText) && (&element == &part || !element.varies())) {
      add_column(names, shape, &element, "");
      return;
    }
    if (is_listed) add_column(names, shape, nullptr, opaque_reason(part, false));
    if (element.kind != Kind::kObject) return;
    for (const Part& inner : element.parts) add_inner(inner, names, shape);
  }

  void add_column(const Names& names, Shape shape, const Part* values, const std::string& reason) {
    ColumnInfo info{
        .name = unused_name(names.path), .is_array = shape.is_array, .inner_sizes = std::move(shape.inner_sizes)};
    taken_names_.insert(info.name);
    if (names.shown != info.name) info.alias = names.shown;
    info.opaque_reason = reason;
    if (values != nullptr) info.type = values->kind == Kind::kText ? Type::kText : values->number.type;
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

  void probe(TBranch& branch, CellLayout& layout) {
    std::uint64_t entries = std::min<std::uint64_t>(tree_.GetEntries(), kProbedEntries);
    if (entries == 0) return;
    Buffer<std::uint32_t> counts;
    const Basket* basket = nullptr;
    try {
      if (layout.is_split_member) {
        const BranchCells& collection = schema_.branches[schema_.origins[layout.counters[0]].branch];
        basket = &baskets_.basket_of(*collection.branch, 0);
        entries = std::min(entries, basket->end_entry);
        CellDecoder decoder(collection.layout, {});
        decoder.want_counts(collection.layout.top, counts);
        decoder.decode(*basket, 0, entries);
        baskets_.keep_for_later();
      }
      basket = &baskets_.basket_of(branch, 0);
    } catch (const Error& error) {
      // Damage is for a read of this branch to report; it must not pass for an unknown type.
      if (error.code() == ErrorCode::kDamaged) return;
      throw;
    }
    while (layout.top.kind != Kind::kUnknown) {
      try {
        CellDecoder decoder(layout, {counts});
        ColumnData unused;
        want_all(decoder, layout.top, layout.is_split_member, unused);
        decoder.decode(*basket, 0, std::min(entries, basket->end_entry));
        break;
      } catch (const LayoutMismatch& mismatch) {
        give_up_on(mismatch.part != nullptr ? mismatch.part : &layout.top, layout.top);
        layout.part_count = 0;
        number_parts(layout.top, layout.part_count);
      }
    }
    baskets_.keep_for_later();
  }

  /// Asks for all that add_part() would list.
  static void want_all(CellDecoder& decoder, const Part& part, bool in_array, ColumnData& unused) {
    const bool is_nested = in_array || (part.kind != Kind::kNumber && !part.sizes.empty());
    if (part.varies() && is_nested) return;
    if (part.varies()) decoder.want_counts(part, unused.lengths);
    // Wanting a number would mix values of different widths in one buffer; wanting its count walks it as well.
    if (part.kind == Kind::kNumber || part.kind == Kind::kText) decoder.want_counts(part, unused.lengths);
    for (const Part& inner : part.parts) want_all(decoder, inner, is_nested || part.varies(), unused);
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
