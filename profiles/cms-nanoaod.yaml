description: CMS's NanoAOD
recognise:
  branches: [run, luminosityBlock, event, PV_npvs, "Flag_*"]
tree: Events
ids: [run, luminosityBlock, event]
kinds:
  NANOAODSIM:
    - branches: genWeight
    - {tree: Runs, branches: "genEventSumw*"}
    - if: run == 1
  NANOAOD: {branches: run}
# Only the path tells it, as in /store/mc/RunIISummer20UL18NanoAODv9/.
version: {path: 'NanoAOD(?:APV)?(v\d+)'}
simulated:
  - {branches: genWeight, is: true}
  - {tree: Runs, branches: "genEventSumw*", is: true}
  - run == 1
sum_of_weights:
  - {tree: Runs, value: genEventSumw}
  - {tree: Runs, value: genEventSumw_}
  # For a file with no Runs at all.
  - genWeight
objects: tag
# Only CMSSW reads these, and they can outweigh the events of a sparse skim.
left_out: [MetaData, ParameterSets]

# Triggers, filters, MET and counts are scalars, and so are tags anyway. They stand here for their descriptions.
tags:
  - "HLT_*": {description: High-level trigger}
  - "L1_*": {description: Level-1 trigger}
  - "Flag_*": {description: "Event filter, true if passed"}
  - "*MET_pt": {unit: GeV, description: Missing transverse momentum}
  - "*MET_phi": {unit: rad}
  - "*MET_sumEt": {unit: GeV}
  - genWeight: {description: Generator weight}

  - Muon_pt: {unit: GeV}
  - Muon_eta
  - Muon_phi: {unit: rad}
  - Muon_mass: {unit: GeV}
  - Muon_charge
  - Muon_dxy: {unit: cm}
  - Muon_dz: {unit: cm}
  - Muon_sip3d
  - "Muon_*Id": {description: Identification}
  - "Muon_is[GPT]*"
  - "Muon_*RelIso*_all": {description: Relative isolation}
  - Muon_tkRelIso: {description: Relative isolation}

  - Electron_pt: {unit: GeV}
  - Electron_eta
  - Electron_deltaEtaSC
  - Electron_phi: {unit: rad}
  - Electron_mass: {unit: GeV}
  - Electron_charge
  - Electron_dxy: {unit: cm}
  - Electron_dz: {unit: cm}
  - Electron_sip3d
  - "Electron_cutBased*": {description: Identification}
  - "Electron_mva*_WP*": {description: Identification}
  - Electron_convVeto
  - Electron_lostHits
  - "Electron_*RelIso*_all": {description: Relative isolation}

  - Photon_pt: {unit: GeV}
  - Photon_eta
  - Photon_phi: {unit: rad}
  - Photon_cutBased: {description: Identification}
  - "Photon_mvaID_WP*": {description: Identification}
  - Photon_electronVeto
  - Photon_pixelSeed

  - Tau_pt: {unit: GeV}
  - Tau_eta
  - Tau_phi: {unit: rad}
  - Tau_mass: {unit: GeV}
  - Tau_charge
  - Tau_dz: {unit: cm}
  - Tau_decayMode
  - "Tau_id*": {description: Identification}

  - Jet_pt: {unit: GeV}
  - Jet_eta
  - Jet_phi: {unit: rad}
  - Jet_mass: {unit: GeV}
  - Jet_jetId: {description: Identification}
  - Jet_puId: {description: Pile-up identification}
  - Jet_btagCSVV2: {description: b tagging}
  - Jet_btagDeepB: {description: b tagging}
  - Jet_btagDeepFlavB: {description: b tagging}
  - Jet_btagPNetB: {description: b tagging}
  - Jet_btagUParTAK4B: {description: b tagging}

  - FatJet_pt: {unit: GeV}
  - FatJet_eta
  - FatJet_phi: {unit: rad}
  - FatJet_mass: {unit: GeV}
  - FatJet_msoftdrop: {unit: GeV}
  - FatJet_jetId: {description: Identification}
