description: Flat Common Analysis Files of the Short-Baseline Neutrino program
recognise: {branches: [rec.hdr.run, rec.hdr.subrun, rec.hdr.evt, "rec.*..length"]}
tree: recTree
# The ids are left to be found by their names, since simulation jobs repeat them.
kinds:
  FLATCAF: {tree: recTree}
simulated: rec.hdr.ismc != 0
# The exposure, in protons on target. The headers hold it only in some events, which a cut may drop.
sum_of_weights: {histogram: TotalPOT}
needed_trees: globalTree
side_trees: [GenieEvtRecTree, env/envtree, metadata/metatree]
# The events hold their entry numbers in it.
linked_trees: GenieEvtRecTree
objects: [TotalPOT, TotalEvents]

tags:
  - rec.slc.nu_score: {description: How much the slice looks like a neutrino}
  - rec.slc.is_clear_cosmic
  - "rec.slc.vertex.[xyz]": {unit: cm}
  - rec.slc.fmatch.score: {description: Flash matching}
  - rec.slc.reco.pfp..length
  - rec.slc.reco.pfp.trackScore: {description: How much the particle looks like a track}
  - rec.slc.reco.pfp.trk.len: {unit: cm}
  - rec.mc.nu.E: {unit: GeV}
  - rec.mc.nu.pdg
  - rec.mc.nu.iscc

define:
  Slice: rec.slc
  Particle: rec.slc.reco.pfp
  Neutrino: rec.mc.nu
  # The true particles that leave the neutrinos' interactions.
  Primary: "[replace(p, px=p.genp.x, py=p.genp.y, pz=p.genp.z, energy=p.genE) for p in rec.mc.nu.prim]"
  # Each track under a hypothesis, with the momentum that its range gives.
  MuonTrack: >-
    [replace(t, px=t.rangeP.p_muon * t.dir.x, py=t.rangeP.p_muon * t.dir.y, pz=t.rangeP.p_muon * t.dir.z,
             mass=0.105658)
     for t in Particle.trk]
  ProtonTrack: >-
    [replace(t, px=t.rangeP.p_proton * t.dir.x, py=t.rangeP.p_proton * t.dir.y, pz=t.rangeP.p_proton * t.dir.z,
             mass=0.938272)
     for t in Particle.trk]
