description: The output of Delphes
recognise: {branches: ["*_size", "*.fUniqueID"]}
tree: Delphes
# The id is left to be found by its name, since each job counts its events from the start.
kinds:
  DELPHES: {tree: Delphes}
simulated: {tree: Delphes, is: true}
sum_of_weights: Event.Weight

tags:
  - "*Jet.PT": {unit: GeV}
  - "*Jet.Eta"
  - "*Jet.Phi": {unit: rad}
  - "*Jet.Mass": {unit: GeV}
  - "*Jet.BTag": {description: A bit for each working point}
  - "*Jet.TauTag": {description: A bit for each working point}
  - "*Jet.Flavor"
  - Electron.PT: {unit: GeV}
  - Electron.Eta
  - Electron.Phi: {unit: rad}
  - Electron.Charge
  - Muon.PT: {unit: GeV}
  - Muon.Eta
  - Muon.Phi: {unit: rad}
  - Muon.Charge
  - Photon.PT: {unit: GeV}
  - Photon.Eta
  - Photon.Phi: {unit: rad}
  - Photon.E: {unit: GeV}
  - "*.IsolationVar": {description: Isolation}
  - "*MissingET.MET": {unit: GeV}
  - "*MissingET.Eta"
  - "*MissingET.Phi": {unit: rad}
  - ScalarHT.HT: {unit: GeV}

define:
  # Delphes holds even these in collections, of one object each.
  eventNumber: {value: "Event.Number[0]", description: The event's number in its job}
  weight: {value: "Event.Weight[0]", description: Generator weight}
  MET: vector(pt=MissingET.MET[0], eta=MissingET.Eta[0], phi=MissingET.Phi[0], mass=0)
  HT: {value: "ScalarHT.HT[0]", unit: GeV, description: Scalar sum of transverse momenta}

  # The masses that the method P4() gives to what stores none. Later versions store the mass of a track.
  Electron_mass: {value: 0, unit: GeV}
  Muon_mass: {value: 0, unit: GeV}
  Track_mass: {value: 0, unit: GeV}
  EFlowTrack_mass: {value: 0, unit: GeV}
  # A tower stores a transverse energy, which P4() takes for its transverse momentum.
  Towers: replace(Tower, pt=Tower.ET, energy=Tower.E)
  EFlowPhotons: replace(EFlowPhoton, pt=EFlowPhoton.ET, energy=EFlowPhoton.E)
  EFlowNeutralHadrons: replace(EFlowNeutralHadron, pt=EFlowNeutralHadron.ET, energy=EFlowNeutralHadron.E)
