// Writes toy events with muons, as NanoAOD spells them: two simulated samples, and data that is a mixture of both.
// Usage: root -l -b -q make_data.cxx
#include <TFile.h>
#include <TLorentzVector.h>
#include <TRandom3.h>
#include <TSystem.h>
#include <TTree.h>

#include <algorithm>
#include <vector>

namespace toy {

constexpr double kMuonMass = 0.1057;
/// These are in pb, and the data has 20 events for each pb.
constexpr double kDrellYan = 2000;
constexpr double kTop = 500;

struct Muon {
  TLorentzVector p;
  int charge;
};

Muon stray_muon(TRandom& random, double mean_pt, int charge) {
  Muon muon{{}, charge};
  muon.p.SetPtEtaPhiM(5 + random.Exp(mean_pt), random.Gaus(0, 1.3), random.Uniform(-M_PI, M_PI), kMuonMass);
  return muon;
}

std::vector<Muon> decay_of_z(TRandom& random) {
  const double mass = std::clamp(random.BreitWigner(91.19, 2.5), 30.0, 200.0);
  TLorentzVector z;
  z.SetPtEtaPhiM(1 + random.Exp(15), random.Gaus(0, 1.5), random.Uniform(-M_PI, M_PI), mass);
  TVector3 direction;
  random.Sphere(direction[0], direction[1], direction[2], mass / 2);
  std::vector<Muon> muons;
  for (const int charge : {1, -1}) {
    TLorentzVector p(direction * charge, mass / 2);
    p.Boost(z.BoostVector());
    muons.push_back({p * random.Gaus(1, 0.02), charge});
  }
  return muons;
}

void write(const char* name, unsigned run, int events, double share_of_top, bool is_simulated) {
  TRandom3 random(run + events);
  TFile file(Form("toys/%s.root", name), "RECREATE");
  TTree tree("Events", "");
  ULong64_t event = 0;
  int count = 0;
  float pt[3], eta[3], phi[3], mass[3];
  int charge[3];
  float weight = 1;
  tree.Branch("run", &run);
  tree.Branch("event", &event);
  tree.Branch("nMuon", &count);
  tree.Branch("Muon_pt", pt, "Muon_pt[nMuon]/F");
  tree.Branch("Muon_eta", eta, "Muon_eta[nMuon]/F");
  tree.Branch("Muon_phi", phi, "Muon_phi[nMuon]/F");
  tree.Branch("Muon_mass", mass, "Muon_mass[nMuon]/F");
  tree.Branch("Muon_charge", charge, "Muon_charge[nMuon]/I");
  if (is_simulated) tree.Branch("genWeight", &weight);
  while (++event <= events) {
    std::vector<Muon> muons = random.Rndm() < share_of_top
                                  ? std::vector{stray_muon(random, 45, 1), stray_muon(random, 45, -1)}
                                  : decay_of_z(random);
    if (random.Rndm() < 0.2) muons.push_back(stray_muon(random, 15, random.Rndm() < 0.5 ? 1 : -1));
    std::sort(muons.begin(), muons.end(), [](const Muon& a, const Muon& b) { return a.p.Pt() > b.p.Pt(); });
    count = 0;
    for (const Muon& muon : muons) {
      pt[count] = muon.p.Pt();
      eta[count] = muon.p.Eta();
      phi[count] = muon.p.Phi();
      mass[count] = kMuonMass;
      charge[count++] = muon.charge;
    }
    tree.Fill();
  }
  TTree runs("Runs", "");
  double sum_of_weights = events;
  if (is_simulated) runs.Branch("genEventSumw", &sum_of_weights);
  runs.Branch("run", &run);
  runs.Fill();
  file.Write();
}

}  // namespace toy

void make_data() {
  gSystem->mkdir("toys");
  toy::write("dy", 1, 100000, 0, true);
  toy::write("top", 1, 40000, 1, true);
  toy::write("data", 300000, 20 * (toy::kDrellYan + toy::kTop), toy::kTop / (toy::kDrellYan + toy::kTop), false);
}
