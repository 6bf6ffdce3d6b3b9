#include "skim/computed_columns.h"

#include <fmt/ranges.h>

#include "base/nested_columns.h"
#include "base/text.h"
#include "expr/binder.h"
#include "tag_index/conventions.h"

namespace skimdex::skim {
namespace {

using output::Missing;
using output::WantedColumn;

/// Returns the columns that hold the ids, or that the ids are computed from.
std::vector<std::string> id_columns(const tag_index::Snapshot& snapshot) {
  std::vector<std::string> names;
  for (const std::string& id : snapshot.manifest().settings.ids) {
    if (!snapshot.catalog().knows(id)) continue;
    const expr::Expr expr = expr::compile_name(id, snapshot.catalog());
    expr::for_each_node(expr, [&](const expr::Expr& node) {
      if (node.op == expr::Op::kColumn) names.push_back(node.text);
    });
  }
  for (const ColumnInfo& column : snapshot.manifest().columns) {
    if (!names.empty() && !snapshot.manifest().settings.are_ids_named && tag_index::is_further_id_field(column))
      names.push_back(column.name);
  }
  return names;
}

std::vector<std::uint32_t> schemas_of(const tag_index::Snapshot& snapshot, const std::vector<SkimSource>& sources) {
  std::set<std::pair<std::string, Labels>> used;
  for (const SkimSource& source : sources)
    used.emplace(snapshot.file(source.number).schema, snapshot.file(source.number).labels());
  std::vector<std::uint32_t> schemas;
  for (std::uint32_t number = 0; const tag_index::SchemaRow& schema : snapshot.manifest().schemas) {
    if (used.contains({schema.digest, schema.labels})) schemas.push_back(number);
    ++number;
  }
  return schemas;
}

std::string pattern_of(const std::string& glob) { return glob.substr(glob.starts_with('!') ? 1 : 0); }

/// A glob may also name a split object, of which only members are columns.
bool matches_stored(const std::string& pattern, const ColumnInfo& column) {
  return expr::column_matches(pattern, column) || glob_matches(pattern + ".*", column.name);
}

bool is_member_of(const std::string& owner, const std::string& column) {
  return column.size() > owner.size() + 1 && column.starts_with(owner) &&
         std::string_view("._:").find(column[owner.size()]) != std::string_view::npos;
}

/// Returns whether a column holds positions in a collection, by NanoAOD's names: `Muon_jetIdx` and `Tau_jetIdx2` do in
/// Jet.
bool is_link_into(const std::string& collection, const ColumnInfo& column) {
  const std::string member = lower_case(column.name.substr(column.name.find_last_of("._") + 1));
  return is_integer(column.type) && member.starts_with(lower_case(collection) + "idx");
}

class ColumnChooser {
 public:
  ColumnChooser(const tag_index::Snapshot& snapshot, const std::vector<std::string>& globs, bool converts,
                ColumnChoice& choice)
      : snapshot_(snapshot), catalog_(snapshot.catalog()), globs_(globs), converts_(converts), choice_(choice) {
    for (const std::string& glob : globs) {
      const auto matches = [&](const ColumnInfo& column) { return matches_stored(pattern_of(glob), column); };
      if (std::ranges::none_of(catalog_.columns(), matches)) {
        for_no_branch_.insert(glob);
      } else if (std::ranges::none_of(catalog_.columns(), [&](const ColumnInfo& column) {
                   return matches(column) && is_here(column.name);
                 })) {
        choice.idle_globs.push_back(glob);
        used_.insert(glob);
      }
    }
    if (!globs.empty()) choice.stored.ids = id_columns(snapshot);
  }

  void choose() {
    for (const expr::Definition& definition : catalog_.definitions()) find_replaced(definition.name);
    if (converts_) add_converted();
    for (const std::string& name : replacing_) add_definition(name);
    if (!converts_) add_links();
    for (const expr::Definition& definition : catalog_.definitions()) {
      if (!replacing_.contains(definition.name)) add_definition(definition.name);
    }
    for (const expr::LabelInfo& label : catalog_.labels()) {
      if (!catalog_.knows(label.name)) add_definition(label.name);
    }
    for (const tag_index::Join& join : snapshot_.manifest().settings.joins) add_join(join);
    for (const std::string& glob : globs_) {
      if (converts_ && !used_.contains(glob))
        fail(ErrorCode::kBadRequest, "no branch matches '{}'{}", pattern_of(glob),
             catalog_.suggestion(pattern_of(glob)));
    }
    tasks::BranchChoice& stored = choice_.stored;
    stored.globs = globs_;
    stored.optional_globs.assign(used_.begin(), used_.end());
    for (const std::string& name : replaced_) stored.optional_globs.push_back(stored.globs.emplace_back('!' + name));
  }

 private:
  [[nodiscard]] bool is_here(const std::string& column) const { return choice_.computed.schemas_with(column) > 0; }
  [[nodiscard]] bool starts_with_all() const { return globs_.empty() || globs_[0].starts_with('!'); }

  /// Applies the globs in turn to a column that starts out as `is_kept`.
  bool keeps(bool is_kept, const std::function<bool(const std::string& glob, const std::string& pattern)>& applies) {
    for (const std::string& glob : globs_) {
      if (!applies(glob, pattern_of(glob))) continue;
      is_kept = !glob.starts_with('!');
      used_.insert(glob);
    }
    return is_kept;
  }

  bool keeps_stored(const ColumnInfo& column) {
    return keeps(starts_with_all() || std::ranges::count(choice_.stored.ids, column.name) > 0,
                 [&](const std::string&, const std::string& pattern) { return matches_stored(pattern, column); });
  }

  /// Notes the branches that a definition takes the place of, if it has the name of stored objects.
  void find_replaced(const std::string& name) {
    std::vector<const ColumnInfo*> members;
    for (const ColumnInfo& column : catalog_.columns()) {
      if (is_member_of(name, column.name) && column.formula.empty() && is_here(column.name)) members.push_back(&column);
    }
    if (members.empty() || !output::stands_for_objects('`' + name + '`', catalog_)) return;
    replacing_.insert(name);
    const bool is_collection = expr::parts_of_value('`' + name + '`', catalog_).has_length;
    if (!catalog_.forms(name).empty()) replaced_.insert(name);
    std::set<std::string> counters;
    for (const ColumnInfo* member : members) {
      if (member->is_array || !is_collection) replaced_.emplace(without_nesting(member->name));
      counters.insert(output::stored_counter(member->name, catalog_));
    }
    if (!is_collection) return;
    std::vector<const ColumnInfo*>& stored = stored_counters_[name];
    counters.insert({'n' + name, "n_" + name, name + "_n", name + "_N", name + "_size"});
    for (const std::string& counter : counters) {
      const std::vector<const ColumnInfo*> forms = catalog_.forms(counter);
      if (forms.empty() || forms[0]->is_array || !is_integer(forms[0]->type) || !is_here(counter)) continue;
      replaced_.insert(counter);
      stored.push_back(forms[0]);
    }
  }

  /// Returns the thinned collection that a stored column points into, or an empty text.
  [[nodiscard]] std::string target_of_link(const std::string& column) const {
    const std::vector<const ColumnInfo*> forms = catalog_.forms(column);
    const auto target = std::ranges::find_if(replacing_, [&](const std::string& name) {
      return !forms.empty() && is_link_into(name, *forms[0]) && stored_counters_.contains(name);
    });
    return target == replacing_.end() ? "" : *target;
  }

  void renumber_if_link(WantedColumn& wanted, const std::string& column) const {
    wanted.request.links_to = target_of_link(column);
    if (!wanted.request.links_to.empty())
      wanted.type = common_type(catalog_.forms(column)[0]->type, Type::kInt8).value_or(Type::kInt64);
  }

  /// Adds a stored column to `layout` after its counter, under a name that lacks the first `prefix_size` characters.
  void add_stored(output::TableLayout& layout, const std::string& column, std::size_t prefix_size, Missing missing) {
    WantedColumn wanted{column.substr(prefix_size), {'`' + column + '`'}};
    if (layout.has(wanted.name)) return;
    wanted.missing = missing;
    const std::string counter = output::stored_counter(column, catalog_);
    if (!counter.empty() && !replaced_.contains(counter)) {
      wanted.counter = counter.substr(prefix_size);
      const bool is_copied = !converts_ && &layout == &choice_.computed;
      if (!layout.has(wanted.counter))
        layout.add({wanted.counter, {'`' + counter + '`'}, "", std::nullopt, missing, !is_copied});
      if (is_copied) choice_.stored.ids.push_back(counter);
    }
    renumber_if_link(wanted, column);
    layout.add(std::move(wanted));
  }

  /// Returns the name to read a column by, or nothing if it only describes or groups others.
  [[nodiscard]] std::optional<std::string> name_to_read(const ColumnInfo& column) const {
    if (column.name.ends_with(kRowLengthsSuffix) || !column.formula.empty()) return std::nullopt;
    const auto lies_in_it = [&](const ColumnInfo& other) { return other.name.starts_with(column.name + '.'); };
    if (column.type != Type::kOpaque || catalog_.knows(flat_values_name(column.name)))
      return std::string(without_nesting(column.name));
    if (std::ranges::any_of(catalog_.columns(), lies_in_it)) return std::nullopt;
    fail(ErrorCode::kUnsupported, "{0} cannot be converted: it is {1}. Leave it out with --branches '!{0}'",
         column.name, column.opaque_reason);
  }

  void add_converted() {
    const tag_index::Settings& settings = snapshot_.manifest().settings;
    for (const ColumnInfo& column : catalog_.columns()) {
      const auto lies_in = [&](const std::string& tree) { return column.name.starts_with(tree + '.'); };
      const bool is_of_other_tree =
          std::ranges::any_of(settings.friends, lies_in, &tag_index::FriendRule::name) ||
          std::ranges::any_of(settings.joins, [&](const tag_index::Join& join) { return lies_in(join.rule.name); });
      const bool is_of_folder =
          is_tree_glob(settings.tree) && (column.name == kFolderColumn || column.name == kFolderEntryColumn);
      if (is_of_other_tree || is_of_folder || !is_here(column.name) ||
          replaced_.contains(std::string(without_nesting(column.name))) || !keeps_stored(column))
        continue;
      if (const std::optional<std::string> name = name_to_read(column))
        add_stored(choice_.computed, *name, 0, Missing::kZero);
    }
  }

  /// Computes the links of stored collections into thinned ones, in place of copying them.
  void add_links() {
    for (const ColumnInfo& column : catalog_.columns()) {
      if (replaced_.contains(column.name) || !column.presence.empty() || target_of_link(column.name).empty() ||
          !is_here(column.name) || !keeps_stored(column))
        continue;
      if (column.name.find('.') != std::string::npos) {
        fail(ErrorCode::kUnsupported, "{0} points into {1}, which is thinned; leave it out with --branches '!{0}'",
             column.name, target_of_link(column.name));
      }
      add_stored(choice_.computed, column.name, 0, Missing::kZero);
      replaced_.insert(column.name);
    }
  }

  /// A glob adds a definition only by its exact name, or if it matches no stored branch. So it never adds one unasked.
  bool keeps_defined(const std::string& owner, const std::vector<std::string>& names) {
    const bool is_replacing = replacing_.contains(owner);
    return keeps(is_replacing && starts_with_all(), [&](const std::string& glob, const std::string& pattern) {
      const bool may_apply = is_replacing || glob.starts_with('!') || for_no_branch_.contains(glob);
      return pattern == owner ||
             (may_apply && (glob_matches(pattern, owner) || std::ranges::any_of(names, [&](const std::string& name) {
                              return glob_matches(pattern, name);
                            })));
    });
  }

  /// Returns the parts of a definition or a label, or none if no glob can mean it.
  [[nodiscard]] expr::ValueParts parts_to_consider(const std::string& name, const std::string& source) const {
    const bool is_named = replacing_.contains(name) || std::ranges::count(globs_, name) > 0;
    try {
      return is_named || !for_no_branch_.empty() ? expr::parts_of_value(source, catalog_) : expr::ValueParts();
    } catch (const Error&) {
      // A profile may define what these files have no branches for.
      if (is_named) throw;
      return {};
    }
  }

  /// Adds the counters of a collection or an array. Its lists go by the first.
  std::string add_counters(const std::string& name, const std::string& source) {
    std::vector<WantedColumn> counters;
    for (const ColumnInfo* stored :
         stored_counters_.contains(name) ? stored_counters_[name] : std::vector<const ColumnInfo*>())
      counters.push_back({.name = stored->name, .type = stored->type});
    std::ranges::stable_partition(counters,
                                  [](const WantedColumn& each) { return size_of(*each.type) <= sizeof(std::int32_t); });
    if (counters.empty() || size_of(*counters[0].type) > sizeof(std::int32_t))
      counters.insert(counters.begin(), {.name = 'n' + name, .type = Type::kInt32});
    for (WantedColumn& counter : counters) {
      counter.request = {source, {}, true};
      counter.missing = Missing::kBlank;
      if (&counter == counters.data() || counter.name != counters[0].name) choice_.computed.add(counter);
    }
    return counters[0].name;
  }

  void add_definition(const std::string& name) {
    const std::string source = output::source_of_name(name, catalog_);
    const expr::ValueParts parts = parts_to_consider(name, source);
    std::vector<WantedColumn> kept;
    for (WantedColumn& part : output::parts_as_columns(name, source, parts)) {
      const std::string dotted = fmt::format("{}.{}", name, fmt::join(part.request.members, "."));
      const std::string stored = catalog_.forms(dotted).empty() ? part.name : dotted;
      const bool is_stored = replacing_.contains(name) && !catalog_.forms(stored).empty();
      if (!keeps_defined(name, {part.name, dotted}) || (is_stored && !is_here(stored))) continue;
      part.missing = Missing::kFlagged;
      if (is_stored) renumber_if_link(part, stored);
      // A link is -1 where its object is gone.
      if (!part.request.links_to.empty()) part.missing = Missing::kZero;
      kept.push_back(std::move(part));
    }
    const bool has_counter = parts.has_length && (keeps_defined(name, {'n' + name}) || !kept.empty());
    const std::string counter = has_counter ? add_counters(name, source) : "";
    for (WantedColumn& part : kept) {
      part.counter = counter;
      choice_.computed.add(std::move(part));
    }
  }

  /// A join comes whole, as a friend does, less the columns that a glob leaves out.
  void add_join(const tag_index::Join& join) {
    output::TableLayout& layout = choice_.joined.emplace_back(choice_.computed.empty_copy());
    for (const ColumnInfo& column : join.event_columns()) {
      const bool is_kept = keeps(true, [&](const std::string&, const std::string& pattern) {
        return pattern.starts_with(join.name_of("")) && matches_stored(pattern, column);
      });
      if (column.name == join.name_of(tag_index::Join::kEntryColumn) || (!is_kept && !column.presence.empty()) ||
          !is_here(column.name))
        continue;
      if (const std::optional<std::string> name = name_to_read(column))
        add_stored(layout, *name, join.name_of("").size(), Missing::kBlank);
    }
  }

  const tag_index::Snapshot& snapshot_;
  const expr::Catalog& catalog_;
  const std::vector<std::string>& globs_;
  bool converts_;
  ColumnChoice& choice_;
  /// The globs that match no stored column, and those that have applied to something.
  std::set<std::string> for_no_branch_;
  std::set<std::string> used_;
  /// The definitions that take the place of stored objects, and the branches that are therefore not copied.
  std::set<std::string> replacing_;
  std::set<std::string> replaced_;
  /// The branches that held the length of each thinned collection. Every thinned collection has a key.
  std::map<std::string, std::vector<const ColumnInfo*>> stored_counters_;
};

}  // namespace

ColumnChoice::ColumnChoice(const tag_index::Snapshot& snapshot, const std::vector<SkimSource>& sources,
                           const std::vector<std::string>& globs, bool converts)
    : computed(snapshot, schemas_of(snapshot, sources)) {
  ColumnChooser(snapshot, globs, converts, *this).choose();
}

tasks::ComputedColumns compute_columns(execute::Executor& executor, const execute::EventChoice& events,
                                       const output::TableLayout& layout, const std::string& path) {
  tasks::ComputedColumns computed{layout.forms(), path};
  if (computed.forms.empty()) return computed;
  ScratchFile file(path);
  executor.for_each_batch(events, layout, [&](TypedBatch&& batch) {
    file.add_record(encode(batch));
    computed.rows += batch.rows;
  });
  computed.records = file.records();
  return computed;
}

}  // namespace skimdex::skim
