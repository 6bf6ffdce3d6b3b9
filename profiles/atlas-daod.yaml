description: ATLAS's xAOD files, with tags for DAOD_PHYSLITE
recognise: {branches: "EventInfoAux*eventNumber"}
# The TTree, and the RNTuple. A ? in a glob stands for the dot of the one and the colon of the other.
tree: [CollectionTree, EventData]
ids: [runNumber, lumiBlock, eventNumber]
kinds:
  DAOD_PHYSLITE:
    - {tree: MetaData, if: dataType == "StreamDAOD_PHYSLITE"}
    - branches: "AnalysisJetsAuxDyn?pt"
  DAOD_PHYS:
    - {tree: MetaData, if: dataType == "StreamDAOD_PHYS"}
    - path: '/DAOD_PHYS\.[^/]*$'
  DAOD: {path: '/DAOD_[^/]*$'}
  AOD:
    - {tree: MetaData, if: dataType == "StreamAOD"}
    - path: '/AOD\.[^/]*$'
  ESD:
    - {tree: MetaData, if: dataType == "StreamESD"}
    - path: '/ESD\.[^/]*$'
  RDO:
    - {tree: MetaData, if: dataType == "StreamRDO"}
    - path: '/RDO\.[^/]*$'
  HITS: {path: '/HITS\.[^/]*$'}
  EVNT: {path: '/EVNT\.[^/]*$'}
version: {tree: MetaData, value: productionRelease}
# A file with no events still counts in its sample's sum of weights, and has only its metadata to tell that.
simulated:
  - (eventTypeBitmask & 1) != 0
  - {tree: MetaData, value: mcProcID > 0}
labels:
  sample:
    - {if: mcChannelNumber > 0, value: mcChannelNumber}
    - {tree: MetaData, if: mcProcID > 0, value: int(mcProcID)}
# Of all events that the derivation read, in its last cycle.
sum_of_weights:
  tree: MetaData
  branches: CutBookkeepersAux.name
  if: CutBookkeepersAux.name == "AllExecutedEvents" && CutBookkeepersAux.inputStream == "StreamAOD"
  value: >-
    CutBookkeepersAux.sumOfEventWeights[
      CutBookkeepersAux.name == "AllExecutedEvents" && CutBookkeepersAux.inputStream == "StreamAOD"
      && CutBookkeepersAux.cycle == Max$(CutBookkeepersAux.cycle[
        CutBookkeepersAux.name == "AllExecutedEvents" && CutBookkeepersAux.inputStream == "StreamAOD"])]
# It also has the trigger menus, and the keys of the containers that element links lead to.
side_trees: MetaData
# POOL finds each object by its file and entry, and both change in a skim.
left_out: ["POOL*", "##*", "MetaDataHdr*", "DataHeader*"]
# The variables of the container AnalysisJets are AnalysisJetsAuxDyn.* and AnalysisJetsAux.*, and Jets is short for it.
collections: {suffixes: [AuxDyn, Aux], prefixes: Analysis}

tags:
  - "Analysis*AuxDyn?pt": {unit: MeV}
  - "Analysis*AuxDyn?eta"
  - "Analysis*AuxDyn?phi": {unit: rad}
  - "Analysis*AuxDyn?m": {unit: MeV}
  - "Analysis*AuxDyn?charge"
  - "Analysis*AuxDyn?topoetcone20": {unit: MeV, description: Isolation}
  - "AnalysisElectronsAuxDyn?DFCommonElectronsLH*": {description: Identification}
  - "AnalysisMuonsAuxDyn?quality": {description: Identification}
  - "AnalysisMuonsAuxDyn?muonType"
  - "AnalysisMuonsAuxDyn?DFCommon*": {description: Identification}
  - "AnalysisPhotonsAuxDyn?DFCommonPhotonsIsEM*": {description: Identification}
  - "AnalysisTauJetsAuxDyn?RNNJetScoreSigTrans": {description: Identification}
  - "AnalysisJetsAuxDyn?*Jvt*": {description: Pile-up identification}
  - "AnalysisJetsAuxDyn?DFCommonJets_jetClean_*": {description: Cleaning}
  - "MET_Core_AnalysisMETAuxDyn?mp[xy]": {unit: MeV, description: Core terms of the missing transverse momentum}
  - "MET_Core_AnalysisMETAuxDyn?sumet": {unit: MeV}
  - "MET_Core_AnalysisMETAuxDyn?name"
  - "xTrigDecisionAux?efPassedPhysics": {description: High-level triggers as bits of 32-bit words}

define:
  Electron: AnalysisElectronsAuxDyn
  # The files leave out the mass of a muon.
  Muon: replace(AnalysisMuonsAuxDyn, mass=105.658)
  Muons: Muon
  Photon: AnalysisPhotonsAuxDyn
  Tau: AnalysisTauJetsAuxDyn
  Jet: AnalysisJetsAuxDyn
  nElectron: {value: AnalysisElectronsAuxDyn.pt.size(), description: Electrons}
  nMuon: {value: AnalysisMuonsAuxDyn.pt.size(), description: Muons}
  nPhoton: {value: AnalysisPhotonsAuxDyn.pt.size(), description: Photons}
  nTau: {value: AnalysisTauJetsAuxDyn.pt.size(), description: Hadronic taus}
  nJet: {value: AnalysisJetsAuxDyn.pt.size(), description: Jets}
  mcWeight:
    value: EventInfoAuxDyn.mcEventWeights[0]
    description: Nominal generator weight
