#include "analysis/histogram_json.h"

#include <nlohmann/json.hpp>

namespace skimdex::analysis {

nlohmann::ordered_json json_of(const Tally& tally) {
  return {{"entries", tally.entries}, {"weight", tally.weight}, {"squared_weight", tally.squared_weight}};
}

nlohmann::ordered_json json_of(const FilledHistogram& histogram) {
  using Json = nlohmann::ordered_json;
  Json all{{"histogram", histogram.name},
           {"region", histogram.region},
           {"variation", histogram.variation},
           {"simulated", histogram.is_simulated}};
  for (const FilledHistogram::Axis& axis : histogram.axes) {
    all["axes"].push_back({{"expression", axis.expression},
                           {"label", axis.label},
                           {"unit", axis.unit},
                           {"edges", axis.edges},
                           {"equal_bins", axis.has_equal_bins}});
  }
  const auto add_cells = [&](const char* name, auto member) {
    auto& cells = (all[name] = Json::array()).template get_ref<Json::array_t&>();
    cells.reserve(histogram.cells.size());
    for (const Tally& cell : histogram.cells) cells.emplace_back(cell.*member);
  };
  add_cells("entries", &Tally::entries);
  add_cells("weights", &Tally::weight);
  add_cells("squared_weights", &Tally::squared_weight);
  all["not_a_number"] = json_of(histogram.not_a_number);
  return all;
}

}  // namespace skimdex::analysis
