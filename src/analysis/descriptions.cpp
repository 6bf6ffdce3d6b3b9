#include "analysis/descriptions.h"

#include "aggregate/fill_sink.h"
#include "base/text.h"

namespace skimdex::analysis {

GroupKinds::GroupKinds(const tag_index::Snapshot& snapshot, const Cut& cut, const std::vector<std::string>& by) {
  const query::Grouping grouping(snapshot, cut, by);
  const bool has_simulation = aggregate::has_simulated_files(snapshot);
  query::Scope scope(snapshot, cut);
  are_simulated.resize(grouping.groups().size());
  std::vector<bool> have_data(are_simulated.size());
  for (std::uint32_t schema = 0; schema < snapshot.manifest().schemas.size(); ++schema) {
    const Labels& labels = snapshot.manifest().schemas[schema].labels;
    if (!scope.admits(labels)) continue;
    const bool is_simulated =
        has_simulation ? expr::is_simulated(labels) : expr::label_value(labels, expr::kSimulatedLabel).empty();
    const std::uint32_t group = grouping.group_of(schema);
    (is_simulated ? are_simulated : have_data)[group] = true;
    are_mixed |= has_simulation && are_simulated[group] && have_data[group];
  }
}

std::string unit_of(const std::string& expression, const tag_index::Snapshot& snapshot) {
  const tag_index::Profile& profile = snapshot.manifest().settings.profile;
  std::string name(trimmed(expression));
  std::erase(name, '`');
  if (std::ranges::count(snapshot.catalog().definitions(), name, &expr::Definition::name) > 0)
    return profile.note_on({name}).unit;
  const std::vector<std::string> columns = snapshot.catalog().matches(name);
  return columns.size() == 1 ? profile.note_on({columns[0]}).unit : "";
}

}  // namespace skimdex::analysis
