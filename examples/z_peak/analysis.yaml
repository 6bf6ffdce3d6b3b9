define:
  muons: "[m for m in Muon if m.pt > 20 and abs(m.eta) < 2.4]"
  pairs: "[(a, b) for a, b in combinations(muons, 2) if a.charge != b.charge]"
  Z: "sum(min(pairs, key=lambda pair: abs(sum(pair).mass - 91.2)))"
weight: genWeight * xsec * 20 / sum_of_weights if simulated else 1
regions:
  dimuon: [len(muons) >= 2, len(pairs) > 0]
by: sample
legend: {dy: Drell-Yan, top: Top, data: Data}
title: Toy events
histograms:
  mass: {of: Z.mass, bins: 60, range: [60, 120], label: '$m_{\mu\mu}$', unit: GeV, log: true}
  pt: {of: Z.pt, bins: 40, range: [0, 120], label: '$p_T^{\mu\mu}$', unit: GeV}
