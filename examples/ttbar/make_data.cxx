// Writes toy events as NanoAOD spells them: five simulated samples, and data that is a mixture of them.
// Usage: root -l -b -q 'make_data.cxx("FOLDER", EVENTS_IN_EACH_FILE, FILES_IN_EACH_SAMPLE)'
#pragma cling optimize(2)
#include <TFile.h>
#include <TLorentzVector.h>
#include <TRandom3.h>
#include <TSystem.h>
#include <TTree.h>

#include <algorithm>
#include <bit>
#include <fstream>

namespace toy {

struct Process {
  const char* name;
  /// In proportion to those of the others.
  double cross_section;
  bool has_hadronic_top;
  int further_b_jets;
  /// The mean number of jets that come from no top.
  double light_jets;
};

constexpr Process kProcesses[] = {{"ttbar", 730, true, 1, 1.2},
                                  {"wjets", 3000, false, 0, 1.9},
                                  {"single_top_tW", 110, true, 0, 1.0},
                                  {"single_top_t", 210, false, 1, 2.0},
                                  {"single_top_s", 40, false, 2, 1.6}};
constexpr double kLuminosity = 3378;

/// Keeps 11 bits of the mantissa, as NanoAOD does.
float rounded(double value) {
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(static_cast<float>(value)) & 0xFFFF'F000U);
}

/// The branches of one collection.
struct Particles {
  static constexpr int kMost = 64;

  Particles(TTree& own_tree, std::string own_name) : tree(own_tree), name(std::move(own_name)) {
    tree.Branch(("n" + name).c_str(), &count);
    add("pt", pt, 'F');
    add("eta", eta, 'F');
    add("phi", phi, 'F');
    add("mass", mass, 'F');
  }

  void add(const char* member, void* values, char type) {
    tree.Branch((name + "_" + member).c_str(), values, Form("%s_%s[n%s]/%c", name.c_str(), member, name.c_str(), type));
  }

  /// Returns the position of the new particle.
  int push(const TLorentzVector& p) {
    pt[count] = rounded(p.Pt());
    eta[count] = rounded(p.Eta());
    phi[count] = rounded(p.Phi());
    mass[count] = rounded(std::max(p.M(), 0.0));
    return count++;
  }

  TTree& tree;
  std::string name;
  int count = 0;
  float pt[kMost], eta[kMost], phi[kMost], mass[kMost];
};

class Generator {
 public:
  Generator(TTree& tree, bool is_simulated, unsigned seed)
      : random_(seed), tree_(tree), jets_(tree, "Jet"), muons_(tree, "Muon"), electrons_(tree, "Electron") {
    jets_.add("btagCSVV2", btag_, 'F');
    jets_.add("jetId", jet_id_, 'I');
    muons_.add("tightId", is_tight_, 'O');
    muons_.add("sip3d", muon_sip_, 'F');
    muons_.add("pfRelIso04_all", isolation_, 'F');
    electrons_.add("cutBased", quality_, 'I');
    electrons_.add("sip3d", electron_sip_, 'F');
    if (is_simulated) tree.Branch("genWeight", &weight_);
  }

  /// Returns the event's weight.
  double add_event(const Process& process) {
    add_jets(process);
    muons_.count = electrons_.count = 0;
    if (random_.Rndm() < 0.6) add_lepton(true);
    for (int fakes = std::min<int>(random_.Poisson(0.8), 8); fakes > 0; --fakes) add_lepton(false);
    weight_ = random_.Rndm() < 0.05 ? -225.9F : 225.9F;
    tree_.Fill();
    return weight_;
  }

  const Process& any_process(double cross_section) {
    double left = random_.Uniform(cross_section);
    return *std::find_if(kProcesses, std::end(kProcesses) - 1,
                         [&](const Process& each) { return (left -= each.cross_section) < 0; });
  }

 private:
  TLorentzVector particle(double pt, double mass) {
    TLorentzVector p;
    const double eta = random_.Gaus(0, 1.4);
    p.SetPtEtaPhiM(pt, eta, random_.Uniform(-M_PI, M_PI), mass);
    return p;
  }

  std::pair<TLorentzVector, TLorentzVector> decay(const TLorentzVector& parent, double mass_a, double mass_b) {
    const double energy = (parent.M2() + mass_a * mass_a - mass_b * mass_b) / (2 * parent.M());
    double x, y, z;
    random_.Sphere(x, y, z, std::sqrt(energy * energy - mass_a * mass_a));
    TLorentzVector a(x, y, z, energy);
    a.Boost(parent.BoostVector());
    return {a, parent - a};
  }

  void add_jets(const Process& process) {
    std::vector<std::pair<TLorentzVector, bool>> all;
    if (process.has_hadronic_top) {
      const auto [w, b] = decay(particle(30 + random_.Exp(95), 172.5), 80.4, 8);
      const auto [first, second] = decay(w, 6, 6);
      all = {{b, true}, {first, false}, {second, false}};
    }
    for (int i = 0; i < process.further_b_jets; ++i) all.emplace_back(particle(20 + random_.Exp(45), 8), true);
    for (int i = std::min<int>(random_.Poisson(process.light_jets * (0.5 + random_.Exp(0.7))), 40); i > 0; --i)
      all.emplace_back(particle(15 + random_.Exp(28), 6), false);
    for (auto& [jet, is_b] : all) jet *= std::max(random_.Gaus(1, 0.11), 0.1);
    std::sort(all.begin(), all.end(), [](const auto& a, const auto& b) { return a.first.Pt() > b.first.Pt(); });
    jets_.count = 0;
    for (const auto& [jet, is_b] : all) {
      if (jet.Pt() < 15) break;
      const int i = jets_.push(jet);
      btag_[i] = rounded(is_b ? 1 - std::pow(random_.Rndm(), 2) : std::pow(random_.Rndm(), 14));
      jet_id_[i] = random_.Rndm() < 0.97 ? 6 : 2;
    }
  }

  void add_lepton(bool is_prompt) {
    const double pt = is_prompt ? 15 + random_.Exp(38) : 3 + random_.Exp(8);
    const bool is_good = random_.Rndm() < (is_prompt ? 0.9 : 0.2);
    const float sip = rounded(std::abs(random_.Gaus(0, is_prompt ? 1.3 : 6)));
    if (random_.Rndm() < (is_prompt ? 0.5 : 0.7)) {
      const int i = muons_.push(particle(pt, 0.10566));
      is_tight_[i] = is_good;
      muon_sip_[i] = sip;
      isolation_[i] = rounded(random_.Exp(is_prompt ? 0.04 : 0.8));
    } else {
      const int i = electrons_.push(particle(pt, 0));
      quality_[i] = is_good ? 4 : random_.Integer(4);
      electron_sip_[i] = sip;
    }
  }

  TRandom3 random_;
  TTree& tree_;
  Particles jets_, muons_, electrons_;
  float btag_[Particles::kMost], muon_sip_[Particles::kMost], isolation_[Particles::kMost],
      electron_sip_[Particles::kMost];
  int jet_id_[Particles::kMost], quality_[Particles::kMost];
  bool is_tight_[Particles::kMost];
  float weight_ = 1;
};

/// With no `process`, it writes data.
void write_file(const std::string& path, const Process* process, double cross_section, long events, unsigned seed) {
  TFile file(path.c_str(), "RECREATE", "", 101);
  TTree tree("Events", "");
  Generator generator(tree, process != nullptr, seed);
  double sum = 0;
  for (long i = 0; i < events; ++i)
    sum += generator.add_event(process != nullptr ? *process : generator.any_process(cross_section));
  tree.Write();
  if (process == nullptr) return;
  TTree runs("Runs", "");
  runs.Branch("genEventSumw", &sum);
  runs.Fill();
  runs.Write();
}

}  // namespace toy

/// Also writes samples.txt, with each simulated sample and the cross section at which it fits the data.
void make_data(const std::string& folder, long events = 100'000, int files = 1) {
  double total = 0;
  for (const toy::Process& process : toy::kProcesses) total += process.cross_section;
  gSystem->mkdir(folder.c_str(), true);
  std::ofstream samples(folder + "/samples.txt");
  unsigned seed = 0;
  const auto write_sample = [&](const char* name, const toy::Process* process) {
    gSystem->mkdir((folder + "/" + name).c_str());
    for (int i = 0; i < files; ++i)
      toy::write_file(Form("%s/%s/%d.root", folder.c_str(), name, i), process, total, events, ++seed);
  };
  for (const toy::Process& process : toy::kProcesses) {
    write_sample(process.name, &process);
    samples << process.name << ' ' << process.cross_section / total * events * files / toy::kLuminosity << '\n';
  }
  write_sample("data", nullptr);
}
