description: ALICE's reduced trees of Runs 1 and 2
recognise: {branches: [fEventTag, fRunNo, fNVtxContributors, fCentQuality]}
tree: DstTree
# There are no ids, since an event's bunch crossing and second may both be another's.
kinds:
  REDUCED: {tree: DstTree}

tags:
  - fVtx: {unit: cm}
  - fCentrality: {unit: "%"}
  - "fTracks*.fP"
  - "fTracks*.fIsCartesian"
  - "fTracks*.fCharge"

define:
  vertexZ: {value: "fVtx[2]", unit: cm, description: The primary vertex along the beam}
  centrality: {value: "fCentrality[0]", unit: "%", description: Centrality by the V0 detectors}
  trackMass: {value: 0.13957, unit: GeV, description: The mass that tracks are taken to have}
  # fP holds px, py and pz, or else pt, phi and eta.
  Track: >-
    [replace(t, px=t.fP[0] if t.fIsCartesian else abs(t.fP[0]) * cos(t.fP[1]),
                py=t.fP[1] if t.fIsCartesian else abs(t.fP[0]) * sin(t.fP[1]),
                pz=t.fP[2] if t.fIsCartesian else abs(t.fP[0]) * sinh(t.fP[2]), mass=trackMass, charge=t.fCharge)
     for t in fTracks]
  Track2: >-
    [replace(t, px=t.fP[0] if t.fIsCartesian else abs(t.fP[0]) * cos(t.fP[1]),
                py=t.fP[1] if t.fIsCartesian else abs(t.fP[0]) * sin(t.fP[1]),
                pz=t.fP[2] if t.fIsCartesian else abs(t.fP[0]) * sinh(t.fP[2]), mass=trackMass, charge=t.fCharge)
     for t in fTracks2]
