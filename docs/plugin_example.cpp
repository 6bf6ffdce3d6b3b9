// Counts pions, kaons and protons in a BESIII DST by dE/dx alone. It stands in for the collaboration's particle
// identification, which a real plug-in would call. Build it with
//   c++ -std=c++20 -O2 -shared -fPIC -I include docs/plugin_example.cpp -o libdedx.so
#include <skimdex/plugin.h>

#include <cmath>

namespace {

/// In standard deviations.
constexpr double kWidestMiss = 3;

class DedxCounts final : public skimdex::TagPlugin {
 public:
  [[nodiscard]] std::vector<std::string> inputs() const override {
    return {"m_mdcDedxCol.m_chiPi", "m_mdcDedxCol.m_chiK", "m_mdcDedxCol.m_chiP"};
  }

  [[nodiscard]] std::vector<Tag> tags() const override { return {{"nPion", true}, {"nKaon", true}, {"nProton", true}}; }

  void compute(std::span<const std::span<const double>> misses, std::span<double> counts) const override {
    for (std::size_t track = 0; track < misses[0].size(); ++track) {
      std::size_t best = 0;
      for (std::size_t particle = 1; particle < misses.size(); ++particle) {
        if (std::abs(misses[particle][track]) < std::abs(misses[best][track])) best = particle;
      }
      if (std::abs(misses[best][track]) < kWidestMiss) ++counts[best];
    }
  }
};

}  // namespace

const skimdex::TagPlugin* skimdex_tag_plugin_v1() {
  static const DedxCounts plugin;
  return &plugin;
}
