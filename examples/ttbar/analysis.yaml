# Top pairs with one lepton, after IRIS-HEP's Analysis Grand Challenge. README.md shows how to run it.
define:
  muons: "[m for m in Muon if m.pt > 30 and abs(m.eta) < 2.1 and m.tightId and m.sip3d < 4 and m.pfRelIso04_all < 0.15]"
  electrons: "[e for e in Electron if e.pt > 30 and abs(e.eta) < 2.1 and e.cutBased == 4 and e.sip3d < 4]"
  jets: "[j for j in Jet if j.pt > 25 and abs(j.eta) < 2.4 and j.jetId == 6]"
  btags: sum(j.btagCSVV2 > 0.5 for j in jets)
  ht: sum(jets.pt)
  # Of the triples that have a tagged jet, the one with the highest pt.
  top: "max((t for t in combinations(jets, 3) if max(t.btagCSVV2) > 0.5), key=lambda t: sum(t).pt)"

tables:
  # A histogram would be `muon_sf: sf.root:id`. The axes are pt and |eta|.
  muon_sf:
    edges: [[30, 40, 60, 200], [0, 1.2, 2.1]]
    values: [[0.96, 0.94], [0.98, 0.96], [0.99, 0.98]]

# Each simulated sample has its cross section in pb as the label xsec. The luminosity is 3378 / pb.
weight: genWeight * xsec * 3378 / sum_of_weights * prod(muon_sf(m.pt, abs(m.eta)) for m in muons) if simulated else 1

regions:
  4j1b: [len(muons) + len(electrons) == 1, len(jets) >= 4, btags == 1]
  4j2b: [len(muons) + len(electrons) == 1, len(jets) >= 4, btags >= 2]

vary:
  jes_up: {Jet_pt: Jet_pt * 1.03}
  jes_down: {Jet_pt: Jet_pt * 0.97}
  scale_up: {weight: weight * 1.025}
  scale_down: {weight: weight * 0.975}
  btag0_up: {weight: "weight * (1 + 0.0015 * jets[0].pt)"}
  btag0_down: {weight: "weight * (1 - 0.0015 * jets[0].pt)"}
  btag1_up: {weight: "weight * (1 + 0.0015 * jets[1].pt)"}
  btag1_down: {weight: "weight * (1 - 0.0015 * jets[1].pt)"}
  btag2_up: {weight: "weight * (1 + 0.0015 * jets[2].pt)"}
  btag2_down: {weight: "weight * (1 - 0.0015 * jets[2].pt)"}
  btag3_up: {weight: "weight * (1 + 0.0015 * jets[3].pt)"}
  btag3_down: {weight: "weight * (1 - 0.0015 * jets[3].pt)"}

by: sample

histograms:
  ht: {bins: 25, range: [50, 550], regions: 4j1b, label: $H_T$, unit: GeV}
  mass: {of: sum(top).mass, bins: 25, range: [50, 550], regions: 4j2b, label: "$m_{bjj}$", unit: GeV}

title: $t\bar{t}$ with one lepton, 3.4 fb$^{-1}$
legend:
  ttbar: $t\bar{t}$
  wjets: $W$ + jets
  single_top_tW: Single top, $tW$
  single_top_t: Single top, $t$-channel
  single_top_s: Single top, $s$-channel
