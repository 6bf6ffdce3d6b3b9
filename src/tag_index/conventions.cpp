#include "tag_index/conventions.h"

#include <array>

#include "base/text.h"
#include "base/tree_paths.h"

namespace skimdex::tag_index {
namespace {

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

/// Ranks a tree by its name. A tree of lower rank is more likely to hold the events.
int tree_rank(std::string_view path) {
  const std::string name = lower_case(base_name(path));
  if (is_among(name, {"events", "event", "collectiontree", "eventdata", "delphes", "decaytree", "eventtree"})) return 0;
  const bool is_bookkeeping =
      name.find("metadata") != std::string::npos || name.starts_with("pool") || name.starts_with("##") ||
      is_among(name, {"runs", "luminosityblocks", "parametersets", "parentage", "lumituple", "lumitree", "persistent"});
  return is_bookkeeping ? 2 : 1;
}

/// Strips prefixes, case and underscores, so that `m_runNumber`, `fRunNumber` and `run_number` become equal.
std::string bare_name(std::string_view name) {
  name = expr::member_name(name);
  if (name.starts_with("m_")) name.remove_prefix(2);
  if (name.size() > 1 && name[0] == 'f' && name[1] >= 'A' && name[1] <= 'Z') name.remove_prefix(1);
  std::string bare = lower_case(name);
  std::erase_if(bare, [](char c) { return c == '_' || c == ' '; });
  return bare;
}

/// Returns whether a bare name is `stem`, alone or followed by a word for "number".
bool is_number_of(std::string_view name, std::string_view stem) {
  return name.starts_with(stem) && is_among(name.substr(stem.size()), {"", "number", "num", "no", "nb", "nr", "id"});
}

}  // namespace

std::vector<std::string> event_tree_candidates(std::span<const std::string> paths) {
  std::vector<std::string> best;
  for (const std::string& path : paths) {
    if (!best.empty() && tree_rank(path) < tree_rank(best[0])) best.clear();
    if (best.empty() || tree_rank(path) == tree_rank(best[0])) best.push_back(path);
  }
  return best;
}

std::string table_name(std::string_view tree_path) {
  const std::string name = base_name(tree_path);
  return name.starts_with("O2") ? name.substr(0, name.find_first_of("_*?[")) : "";
}

std::optional<std::string> indexed_table(std::string_view tree_path, std::string_view branch) {
  for (const std::string_view prefix : {"fIndexArray", "fIndexSlice", "fIndex"}) {
    if (!branch.starts_with(prefix) || table_name(tree_path).empty()) continue;
    // The table stands in the plural, and not at all in an index of the branch's own tree.
    const std::string_view plural = branch.substr(0, branch.find('_')).substr(prefix.size());
    return plural.empty() ? table_name(tree_path) : "O2" + lower_case(plural.substr(0, plural.size() - 1));
  }
  return std::nullopt;
}

std::optional<IdRole> id_role(std::string_view column_name) {
  const std::string name = bare_name(column_name);
  const auto is_numbered = [&](std::string_view stem) { return is_number_of(name, stem); };
  if (is_numbered("run")) return IdRole::kRun;
  if (is_numbered("event") || is_numbered("evt")) return IdRole::kEvent;
  if (is_numbered("luminosityblock") || is_numbered("lumiblock") || is_numbered("lumisection") ||
      is_numbered("subrun") || is_among(name, {"lumi", "lumis", "ls", "lbn"})) {
    return IdRole::kLumi;
  }
  return std::nullopt;
}

bool is_further_id_field(const ColumnInfo& column) {
  if (!is_integer(column.type) || column.is_array) return false;
  constexpr std::array kStems{"experiment", "exp", "production", "mcchannel", "ds", "subevent", "subevt", "slice"};
  const std::string name = bare_name(column.name);
  return std::ranges::any_of(kStems, [&](std::string_view stem) { return is_number_of(name, stem); });
}

GeneratorColumns::GeneratorColumns(const Manifest& manifest) {
  for (std::size_t index = 0; index < manifest.columns.size(); ++index) {
    if (is_among(bare_name(manifest.columns[index].name), {"genweight", "generatorweight", "ngenpart"}))
      indices_.push_back(index);
  }
}

bool GeneratorColumns::are_in(const SchemaRow& schema) const {
  return std::ranges::any_of(indices_,
                             [&](std::size_t index) { return schema.tag_levels[index] != TagLevel::kAbsent; });
}

std::vector<std::string> find_id_columns(const expr::Catalog& catalog) {
  // Belle II's ntuples may repeat these under other names, such as `evtNum`.
  if (catalog.knows("__run__") && catalog.knows("__event__")) return {"__run__", "__event__"};
  // For each role, this holds the integer columns that are nested least deeply.
  std::array<std::vector<const ColumnInfo*>, 3> found;
  const auto depth = [](const ColumnInfo& column) { return std::ranges::count(column.name, '.'); };
  for (const ColumnInfo& column : catalog.columns()) {
    const std::optional<IdRole> role =
        is_integer(column.type) && !column.is_array ? id_role(column.name) : std::nullopt;
    if (!role) continue;
    std::vector<const ColumnInfo*>& best = found[static_cast<std::size_t>(*role)];
    if (!best.empty() && depth(column) < depth(*best[0])) best.clear();
    if (best.empty() || (depth(column) == depth(*best[0]) && column.name != best[0]->name)) best.push_back(&column);
  }
  const auto& [runs, lumis, events] = found;
  if (events.size() != 1 || runs.size() > 1) return {};
  if (runs.empty()) return {events[0]->name};
  if (lumis.size() != 1) return {runs[0]->name, events[0]->name};
  return {runs[0]->name, lumis[0]->name, events[0]->name};
}

}  // namespace skimdex::tag_index
