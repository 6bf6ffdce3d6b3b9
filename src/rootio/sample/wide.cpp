// Generates events like CMS's NanoAOD: collections of arrays with a counter each, and hundreds of trigger flags.
#include <algorithm>
#include <array>

#include "rootio/sample/sample_file.h"

namespace skimdex::rootio {
namespace {

constexpr std::size_t kBranches = 1000;
constexpr std::uint64_t kEventsInBlock = 1000;

struct CollectionSpec {
  const char* name;
  double mean_count;
  double least_pt;
  double mean_extra_pt;
  /// A negative value means that the mass is drawn at random.
  double mass;
  bool is_charged;
};

constexpr std::array<CollectionSpec, 12> kCollections{{
    {"Muon", 1.1, 3, 22, 0.10566, true},
    {"Electron", 0.9, 5, 22, 0.000511, true},
    {"Tau", 0.8, 18, 20, -1, true},
    {"Photon", 1.2, 10, 20, 0, false},
    {"Jet", 4.5, 15, 40, -1, false},
    {"FatJet", 0.2, 170, 80, -1, false},
    {"SubJet", 0.4, 30, 80, -1, false},
    {"GenJet", 4, 10, 40, -1, false},
    {"IsoTrack", 0.5, 5, 15, 0.13957, true},
    {"SV", 1.5, 2, 20, -1, false},
    {"TrigObj", 3, 5, 30, 0, false},
    {"GenPart", 8, 0, 30, -1, true},
}};

constexpr std::array kRealMembers{"dxy",      "dxyErr",  "dz",    "dzErr", "ip3d",   "sip3d",     "ptErr", "relIso03",
                                  "relIso04", "miniIso", "mvaId", "btag",  "emFrac", "rawFactor", "chi2",  "area"};
constexpr std::array kIndexMembers{"jetIdx", "genPartIdx", "nConstituents", "nHits"};
constexpr std::array kFlagMembers{"looseId", "mediumId", "tightId", "isPF"};

/// Keeps 12 bits of the mantissa, as NanoAOD does for better compression.
float rounded(double value) {
  return std::bit_cast<float>((std::bit_cast<std::uint32_t>(static_cast<float>(value)) + 0x400) & ~0x7ffU);
}

class Collection {
 public:
  Collection(Table& table, const CollectionSpec& spec)
      : spec_(spec),
        counts_(spec.mean_count),
        count_(&table.scalar<std::int32_t>(fmt::format("n{}", spec.name), fmt::format("number of {}", spec.name))),
        pt_(member<float>(table, "pt")),
        eta_(member<float>(table, "eta")),
        phi_(member<float>(table, "phi")),
        mass_(member<float>(table, "mass")),
        charge_(spec.is_charged ? member<std::int32_t>(table, "charge") : nullptr) {
    for (const char* name : kRealMembers) reals_.push_back(member<float>(table, name));
    for (const char* name : kIndexMembers) indices_.push_back(member<std::int32_t>(table, name));
    for (const char* name : kFlagMembers) flags_.push_back(member<bool>(table, name));
  }

  void generate(Random& random) {
    const std::int32_t count = *count_ = counts_(random);
    const auto fill = [count](auto* values, const auto& draw) { std::generate_n(values, count, draw); };
    fill(pt_, [&] { return rounded(spec_.least_pt + random.exponential(spec_.mean_extra_pt)); });
    std::sort(pt_, pt_ + count, std::greater());
    fill(eta_, [&] { return rounded(random.gaussian(1.4)); });
    fill(phi_, [&] { return rounded(random.azimuth()); });
    fill(mass_, [&] { return rounded(spec_.mass < 0 ? random.exponential(spec_.mean_extra_pt / 5) : spec_.mass); });
    if (charge_ != nullptr) fill(charge_, [&] { return random.chance(0.5) ? 1 : -1; });
    for (float* values : reals_) fill(values, [&] { return rounded(std::abs(random.gaussian(0.3))); });
    for (std::int32_t* values : indices_) fill(values, [&] { return static_cast<int>(random.bits() % 8) - 1; });
    for (bool* values : flags_) fill(values, [&] { return random.chance(0.7); });
  }

  [[nodiscard]] float leading_pt() const { return *count_ > 0 ? pt_[0] : 0; }

 private:
  template <typename T>
  T* member(Table& table, const char* name) {
    return table.array<T>(fmt::format("{}_{}", spec_.name, name), name, *count_, counts_.max_value());
  }

  CollectionSpec spec_;
  Poisson counts_;
  std::int32_t* count_;
  float *pt_, *eta_, *phi_, *mass_;
  std::int32_t* charge_;
  std::vector<float*> reals_;
  std::vector<std::int32_t*> indices_;
  std::vector<bool*> flags_;
};

struct Trigger {
  bool* fired;
  double rate;
};

/// Adds trigger flags until the table has kBranches. Rates fall with the threshold, from 1 in 5 to 1 in 100,000.
std::vector<Trigger> add_triggers(Table& table) {
  constexpr std::array kFamilies{"Mu",     "DoubleMu", "Ele",      "DoubleEle", "Photon", "DoublePhoton",
                                 "Tau",    "PFJet",    "DiJet",    "QuadJet",   "PFHT",   "PFMET",
                                 "BTagMu", "AK8Jet",   "IsoTrack", "MuEle"};
  const std::size_t count = kBranches - table.size();
  std::vector<Trigger> triggers;
  for (std::size_t index = 0; index < count; ++index) {
    const std::string name =
        fmt::format("HLT_{}{}", kFamilies[index % kFamilies.size()], 10 + 5 * (index / kFamilies.size()));
    const double rate = 0.2 * std::pow(5e-5, static_cast<double>(index) / static_cast<double>(count - 1));
    triggers.push_back({&table.scalar<bool>(name, "trigger flag"), rate});
  }
  return triggers;
}

struct WeightSums {
  double weights = 0;
  double squares = 0;
};

WeightSums write_events(SampleFile& file, std::uint32_t run) {
  Table events("Events");
  events.scalar<std::uint32_t>("run", "run number") = run;
  auto& block = events.scalar<std::uint32_t>("luminosityBlock", "luminosity block");
  auto& event = events.scalar<std::uint64_t>("event", "event number");
  std::vector<Collection> collections;
  collections.reserve(kCollections.size());
  for (const CollectionSpec& spec : kCollections) collections.emplace_back(events, spec);
  auto& met = events.scalar<float>("MET_pt", "missing transverse momentum");
  auto& met_phi = events.scalar<float>("MET_phi", "its azimuth");
  auto& sum_et = events.scalar<float>("MET_sumEt", "scalar sum of transverse energy");
  auto& vertices = events.scalar<std::int32_t>("PV_npvs", "primary vertices");
  auto& vertex_z = events.scalar<float>("PV_z", "position of the main vertex along the beam");
  auto& weight = events.scalar<float>("genWeight", "generator weight");
  auto& muon_trigger = events.scalar<bool>("HLT_IsoMu20", "an isolated muon above 20 GeV");
  auto& electron_trigger = events.scalar<bool>("HLT_Ele23_WPLoose", "an electron above 23 GeV");
  const std::vector<Trigger> triggers = add_triggers(events);

  const Poisson pile_up(25);
  Random& random = file.random;
  WeightSums sums;
  file.write(events, file.task.events, [&](std::uint64_t entry) {
    block = entry / kEventsInBlock + 1;
    event = file.task.first_event + entry + 1;
    for (Collection& collection : collections) collection.generate(random);
    met = static_cast<float>(random.exponential(40));
    met_phi = rounded(random.azimuth());
    sum_et = rounded(300 + random.exponential(600));
    vertices = pile_up(random);
    vertex_z = rounded(random.gaussian(4));
    weight = random.chance(0.1) ? -1.5F : 1.5F;
    muon_trigger = collections[0].leading_pt() > 20 && random.chance(0.6);
    electron_trigger = collections[1].leading_pt() > 23 && random.chance(0.6);
    for (const Trigger& trigger : triggers) *trigger.fired = random.chance(trigger.rate);
    sums.weights += weight;
    sums.squares += weight * weight;
  });
  return sums;
}

}  // namespace

void write_wide(SampleFile& file) {
  const auto run = static_cast<std::uint32_t>(file.task.file_number + 1);
  const WeightSums sums = write_events(file, run);

  Table blocks("LuminosityBlocks");
  blocks.scalar<std::uint32_t>("run", "run number") = run;
  auto& block = blocks.scalar<std::uint32_t>("luminosityBlock", "luminosity block");
  file.write(blocks, (file.task.events + kEventsInBlock - 1) / kEventsInBlock,
             [&](std::uint64_t entry) { block = entry + 1; });

  Table runs("Runs");
  runs.scalar<std::uint32_t>("run", "run number") = run;
  runs.scalar<std::int64_t>("genEventCount", "generated events") = static_cast<std::int64_t>(file.task.events);
  runs.scalar<double>("genEventSumw", "sum of generator weights") = sums.weights;
  runs.scalar<double>("genEventSumw2", "sum of their squares") = sums.squares;
  file.write(runs, 1, [](std::uint64_t) {});
}

}  // namespace skimdex::rootio
