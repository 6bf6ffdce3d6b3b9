// The analysis of examples/ttbar in RDataFrame with Vary, as a careful user would write it: typed, with no column that
// is compiled at run time, and with each jet's four-vector made once.
#pragma once

#include <Math/Vector4D.h>
#include <TH1D.h>

#include <ROOT/RDFHelpers.hxx>
#include <ROOT/RDataFrame.hxx>
#include <sstream>

namespace ttbar {

using ROOT::RVecB;
using ROOT::RVecD;
using ROOT::RVecF;
using ROOT::RVecI;
using Positions = ROOT::RVec<std::size_t>;
using Histograms = ROOT::RDF::Experimental::RResultMap<TH1D>;

struct Sample {
  std::string name;
  std::string glob;
  /// It is 0 for data.
  double cross_section = 0;
  /// Without the tree Runs, the events' own weights are summed.
  bool has_runs = true;
};

inline double muon_scale_factor(double pt, double abs_eta) {
  constexpr std::array<std::array<double, 2>, 3> kValues{{{0.96, 0.94}, {0.98, 0.96}, {0.99, 0.98}}};
  return kValues[(pt >= 40 ? 1 : 0) + (pt >= 60 ? 1 : 0)][abs_eta >= 1.2 ? 1 : 0];
}

inline Positions good_muons(const RVecF& pt, const RVecF& eta, const RVecB& tight, const RVecF& sip, const RVecF& iso) {
  Positions good;
  for (std::size_t i = 0; i < pt.size(); ++i) {
    if (pt[i] > 30 && std::abs(eta[i]) < 2.1 && tight[i] && sip[i] < 4 && iso[i] < 0.15) good.push_back(i);
  }
  return good;
}

inline bool has_one_lepton(const Positions& muons, const RVecF& pt, const RVecF& eta, const RVecI& id,
                           const RVecF& sip) {
  std::size_t count = muons.size();
  for (std::size_t i = 0; i < pt.size(); ++i)
    count += pt[i] > 30 && std::abs(eta[i]) < 2.1 && id[i] == 4 && sip[i] < 4 ? 1 : 0;
  return count == 1;
}

inline Positions good_jets(const RVecD& pt, const RVecF& eta, const RVecI& id) {
  Positions good;
  for (std::size_t i = 0; i < pt.size(); ++i) {
    if (pt[i] > 25 && std::abs(eta[i]) < 2.4 && id[i] == 6) good.push_back(i);
  }
  return good;
}

inline double mass_of_top(const Positions& jets, const RVecD& pt, const RVecF& eta, const RVecF& phi, const RVecF& mass,
                          const RVecF& btag) {
  ROOT::RVec<ROOT::Math::XYZTVector> vectors;
  for (const std::size_t i : jets) vectors.emplace_back(ROOT::Math::PtEtaPhiMVector(pt[i], eta[i], phi[i], mass[i]));
  ROOT::Math::XYZTVector best;
  for (std::size_t a = 0; a < jets.size(); ++a) {
    for (std::size_t b = a + 1; b < jets.size(); ++b) {
      for (std::size_t c = b + 1; c < jets.size(); ++c) {
        const ROOT::Math::XYZTVector sum = vectors[a] + vectors[b] + vectors[c];
        if (std::max({btag[jets[a]], btag[jets[b]], btag[jets[c]]}) > 0.5 && sum.Perp2() > best.Perp2()) best = sum;
      }
    }
  }
  return best.M();
}

/// `events` must have four jets.
inline ROOT::RDF::RNode with_weight(ROOT::RDF::RNode events, const Sample& sample) {
  if (sample.cross_section == 0) return events.Define("weight", [] { return 1.0; });
  const double sum_of_weights = sample.has_runs
                                    ? *ROOT::RDataFrame("Runs", sample.glob).Sum<double>("genEventSumw")
                                    : *ROOT::RDataFrame("Events", sample.glob)
                                           .Define("own", [](float own) { return double{own}; }, {"genWeight"})
                                           .Sum<double>("own");
  const auto weight = [xsec = sample.cross_section, sum_of_weights](float own, const Positions& muons, const RVecF& pt,
                                                                    const RVecF& eta) {
    double factor = 1;
    for (const std::size_t i : muons) factor *= muon_scale_factor(pt[i], std::abs(eta[i]));
    return own * xsec * 3378 / sum_of_weights * factor;
  };
  const auto varied = [](double plain, const Positions& jets, const RVecD& pt) {
    RVecD all{plain * 1.025, plain * 0.975};
    for (std::size_t i = 0; i < 4; ++i) {
      all.push_back(plain * (1 + 0.0015 * pt[jets[i]]));
      all.push_back(plain * (1 - 0.0015 * pt[jets[i]]));
    }
    return all;
  };
  return events.Define("weight", weight, {"genWeight", "muons", "Muon_pt", "Muon_eta"})
      .Vary("weight", varied, {"weight", "jets", "pt"},
            {"scale_up", "scale_down", "btag0_up", "btag0_down", "btag1_up", "btag1_down", "btag2_up", "btag2_down",
             "btag3_up", "btag3_down"});
}

/// Returns the histograms ht and mass.
inline std::vector<ROOT::RDF::RResultPtr<TH1D>> book(const Sample& sample) {
  ROOT::RDF::RNode events =
      ROOT::RDataFrame("Events", sample.glob)
          .Define("muons", good_muons, {"Muon_pt", "Muon_eta", "Muon_tightId", "Muon_sip3d", "Muon_pfRelIso04_all"})
          .Filter(has_one_lepton, {"muons", "Electron_pt", "Electron_eta", "Electron_cutBased", "Electron_sip3d"})
          .Define("pt", [](const RVecF& pt) { return RVecD(pt); }, {"Jet_pt"});
  if (sample.cross_section != 0)
    events = events.Vary("pt", [](const RVecD& pt) { return ROOT::RVec<RVecD>{pt * 1.03, pt * 0.97}; }, {"pt"},
                         {"jes_up", "jes_down"});
  const auto count_btags = [](const Positions& jets, const RVecF& btag) {
    return static_cast<int>(std::count_if(jets.begin(), jets.end(), [&](std::size_t i) { return btag[i] > 0.5; }));
  };
  const auto sum_of_pt = [](const Positions& jets, const RVecD& pt) {
    double sum = 0;
    for (const std::size_t i : jets) sum += pt[i];
    return sum;
  };
  events = with_weight(events.Define("jets", good_jets, {"pt", "Jet_eta", "Jet_jetId"})
                           .Filter([](const Positions& jets) { return jets.size() >= 4; }, {"jets"})
                           .Define("btags", count_btags, {"jets", "Jet_btagCSVV2"}),
                       sample);
  return {events.Filter([](int btags) { return btags == 1; }, {"btags"})
              .Define("ht", sum_of_pt, {"jets", "pt"})
              .Histo1D<double, double>({"ht", "", 25, 50, 550}, "ht", "weight"),
          events.Filter([](int btags) { return btags >= 2; }, {"btags"})
              .Define("mass", mass_of_top, {"jets", "pt", "Jet_eta", "Jet_phi", "Jet_mass", "Jet_btagCSVV2"})
              .Histo1D<double, double>({"mass", "", 25, 50, 550}, "mass", "weight")};
}

/// Returns a line for each histogram: its name, variation and sample, and then the content and the error of each bin.
inline std::string run(const std::vector<Sample>& samples) {
  std::vector<ROOT::RDF::RResultHandle> handles;
  std::vector<Histograms> all;
  for (const Sample& sample : samples) {
    for (const ROOT::RDF::RResultPtr<TH1D>& nominal : book(sample)) {
      handles.emplace_back(nominal);
      all.push_back(ROOT::RDF::Experimental::VariationsFor(nominal));
    }
  }
  ROOT::RDF::RunGraphs(handles);
  std::ostringstream lines;
  lines.precision(17);
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const std::string& key : all[i].GetKeys()) {
      const TH1D& histogram = all[i][key];
      lines << (i % 2 == 0 ? "ht " : "mass ") << key.substr(key.find(':') + 1) << ' ' << samples[i / 2].name;
      for (int bin = 0; bin <= histogram.GetNbinsX() + 1; ++bin)
        lines << ' ' << histogram.GetBinContent(bin) << ' ' << histogram.GetBinError(bin);
      lines << '\n';
    }
  }
  return lines.str();
}

}  // namespace ttbar
