// The eight tasks of IRIS-HEP's ADL benchmarks in RDataFrame. Each particle's four-vector is made once. The tests
// compile this too, as the judge of the manual's versions.
#pragma once

#include <Math/Vector4D.h>

#include <ROOT/RDataFrame.hxx>
#include <ROOT/RVec.hxx>
#include <cmath>
#include <string>

namespace adl {

using Floats = const ROOT::RVecF&;
using Charges = const ROOT::RVecI&;
using Vectors = ROOT::RVec<ROOT::Math::PxPyPzEVector>;

inline Vectors four_vectors(Floats pt, Floats eta, Floats phi, Floats mass) {
  Vectors all(pt.size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = ROOT::Math::PtEtaPhiMVector(pt[i], eta[i], phi[i], mass[i]);
  return all;
}

inline bool has_pair(const Vectors& muons, Charges charge, double least_mass) {
  for (std::size_t i = 0; i < muons.size(); ++i) {
    for (std::size_t j = i + 1; j < muons.size(); ++j) {
      if (charge[i] == charge[j]) continue;
      const double mass = (muons[i] + muons[j]).M();
      if (mass > least_mass && mass < 120) return true;
    }
  }
  return false;
}

inline std::array<std::size_t, 3> best_triple(const Vectors& jets, double top_mass) {
  std::array<std::size_t, 3> best{};
  double nearest = HUGE_VAL;
  for (std::size_t i = 0; i < jets.size(); ++i) {
    for (std::size_t j = i + 1; j < jets.size(); ++j) {
      const auto pair = jets[i] + jets[j];
      for (std::size_t k = j + 1; k < jets.size(); ++k) {
        const double distance = std::abs((pair + jets[k]).M() - top_mass);
        if (distance < nearest) {
          nearest = distance;
          best = {i, j, k};
        }
      }
    }
  }
  return best;
}

inline bool is_near_lepton(double eta, double phi, Floats lepton_pt, Floats lepton_eta, Floats lepton_phi) {
  for (std::size_t i = 0; i < lepton_pt.size(); ++i) {
    if (lepton_pt[i] > 10 && ROOT::VecOps::DeltaR<double>(eta, lepton_eta[i], phi, lepton_phi[i]) < 0.4) return true;
  }
  return false;
}

/// Returns NaN if there is no pair, or no third lepton. The first `muons` leptons are muons.
inline double third_lepton_mt(Floats pt, Floats phi, const Vectors& leptons, Charges charge, std::size_t muons,
                              double z_mass, double met, double met_phi) {
  std::array<std::size_t, 2> best{};
  double nearest = HUGE_VAL;
  for (std::size_t i = 0; i < leptons.size(); ++i) {
    for (std::size_t j = i + 1; j < leptons.size(); ++j) {
      if (charge[i] == charge[j] || (i < muons) != (j < muons)) continue;
      const double distance = std::abs((leptons[i] + leptons[j]).M() - z_mass);
      if (distance < nearest) {
        nearest = distance;
        best = {i, j};
      }
    }
  }
  if (std::isinf(nearest)) return NAN;
  std::size_t third = pt.size();
  for (std::size_t i = 0; i < pt.size(); ++i) {
    if (i != best[0] && i != best[1] && (third == pt.size() || pt[i] > pt[third])) third = i;
  }
  return std::sqrt(2 * met * pt[third] * (1 - std::cos(met_phi - phi[third])));
}

inline ROOT::RDF::RNode with_vectors(ROOT::RDF::RNode events, const std::string& name) {
  return events.Define(name, four_vectors, {name + "_pt", name + "_eta", name + "_phi", name + "_mass"});
}

inline ROOT::RDF::RNode with_best_triple(ROOT::RDF::RNode events, double top_mass) {
  return with_vectors(events.Filter([](int jets) { return jets >= 3; }, {"nJet"}), "Jet")
      .Define("top", [=](const Vectors& jets) { return best_triple(jets, top_mass); }, {"Jet"});
}

inline ROOT::RDF::RNode with_clean_ht(ROOT::RDF::RNode events, double least_pt) {
  const auto clean_ht = [=](Floats pt, Floats eta, Floats phi, Floats muon_pt, Floats muon_eta, Floats muon_phi,
                            Floats electron_pt, Floats electron_eta, Floats electron_phi) {
    double sum = 0;
    for (std::size_t i = 0; i < pt.size(); ++i) {
      if (pt[i] > least_pt && !is_near_lepton(eta[i], phi[i], muon_pt, muon_eta, muon_phi) &&
          !is_near_lepton(eta[i], phi[i], electron_pt, electron_eta, electron_phi))
        sum += pt[i];
    }
    return sum;
  };
  return events.Filter([](int jets) { return jets > 0; }, {"nJet"})
      .Define("x", clean_ht,
              {"Jet_pt", "Jet_eta", "Jet_phi", "Muon_pt", "Muon_eta", "Muon_phi", "Electron_pt", "Electron_eta",
               "Electron_phi"})
      .Filter([](double sum) { return sum > 0; }, {"x"});
}

inline ROOT::RDF::RNode with_third_lepton_mt(ROOT::RDF::RNode events, double z_mass) {
  const auto mt = [=](const Vectors& muons, Floats muon_pt, Floats muon_phi, Charges muon_charge,
                      const Vectors& electrons, Floats electron_pt, Floats electron_phi, Charges electron_charge,
                      float met, float met_phi) {
    return third_lepton_mt(Concatenate(muon_pt, electron_pt), Concatenate(muon_phi, electron_phi),
                           Concatenate(muons, electrons), Concatenate(muon_charge, electron_charge), muons.size(),
                           z_mass, met, met_phi);
  };
  auto three = events.Filter([](int muons, int electrons) { return muons + electrons >= 3; }, {"nMuon", "nElectron"});
  return with_vectors(with_vectors(three, "Muon"), "Electron")
      .Define("x", mt,
              {"Muon", "Muon_pt", "Muon_phi", "Muon_charge", "Electron", "Electron_pt", "Electron_phi",
               "Electron_charge", "MET_pt", "MET_phi"})
      .Filter([](double value) { return !std::isnan(value); }, {"x"});
}

/// Fills 100 bins from 0 to `high`. `task` is 1 to 8, with 6a and 6b for the two of task 6. `limit` is its threshold.
inline ROOT::RDF::RResultPtr<TH1D> book(ROOT::RDF::RNode events, const std::string& task, double limit, double high) {
  const ROOT::RDF::TH1DModel bins("", "", 100, 0, high);
  using Triple = const std::array<std::size_t, 3>&;
  if (task == "1") return events.Histo1D<float>(bins, "MET_pt");
  if (task == "2") return events.Histo1D<ROOT::RVecF>(bins, "Jet_pt");
  if (task == "3") {
    const auto central = [=](Floats pt, Floats eta) -> ROOT::RVecF { return pt[abs(eta) < limit]; };
    return events.Define("x", central, {"Jet_pt", "Jet_eta"}).Histo1D<ROOT::RVecF>(bins, "x");
  }
  if (task == "4") {
    const auto has_two = [=](Floats pt) {
      return std::count_if(pt.begin(), pt.end(), [=](float each) { return each > limit; }) >= 2;
    };
    return events.Filter(has_two, {"Jet_pt"}).Histo1D<float>(bins, "MET_pt");
  }
  if (task == "5") {
    return with_vectors(events.Filter([](int muons) { return muons >= 2; }, {"nMuon"}), "Muon")
        .Filter([=](const Vectors& muons, Charges charge) { return has_pair(muons, charge, limit); },
                {"Muon", "Muon_charge"})
        .Histo1D<float>(bins, "MET_pt");
  }
  if (task == "6a") {
    const auto pt = [](const Vectors& jets, Triple top) { return (jets[top[0]] + jets[top[1]] + jets[top[2]]).Pt(); };
    return with_best_triple(events, limit).Define("x", pt, {"Jet", "top"}).Histo1D<double>(bins, "x");
  }
  if (task == "6b") {
    const auto btag = [](Floats all, Triple top) -> double {
      return std::max({all[top[0]], all[top[1]], all[top[2]]});
    };
    return with_best_triple(events, limit).Define("x", btag, {"Jet_btag", "top"}).Histo1D<double>(bins, "x");
  }
  return (task == "7" ? with_clean_ht(events, limit) : with_third_lepton_mt(events, limit)).Histo1D<double>(bins, "x");
}

/// Returns the underflow, the bins and the overflow, with commas between them.
inline std::string bins_of(const TH1D& histogram) {
  std::string text;
  for (int bin = 0; bin <= 101; ++bin)
    text += (bin == 0 ? "" : ",") + std::to_string(std::llround(histogram.GetBinContent(bin)));
  return text;
}

}  // namespace adl
