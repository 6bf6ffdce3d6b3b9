description: LHCb's ntuples of candidates, from DecayTreeTuple and FunTuple
# The folder of the tree has the name of the user's algorithm.
recognise:
  - branches: [nCandidate, totCandidates, EventInSequence]
  - branches: [RUNNUMBER, EVENTNUMBER, BUNCHCROSSING_TYPE]
  - branches: [RUNNUMBER, EVENTNUMBER, nCandidate, totCandidates]
# The ids are left to be found by their names, so that --unique keeps every candidate of an event.
kinds:
  DECAYTREETUPLE: {branches: EventInSequence}
  FUNTUPLE: {branches: EVENTNUMBER}
simulated:
  - {tree: GetIntegratedLuminosity/LumiTuple, if: IntegratedLuminosity > 0, is: false}
  - {branches: "*_TRUEID", is: true}
  - {branches: "*_BKGCAT", is: true}
  - {branches: "*_TRUEP_E", is: true}
# The integrated luminosity, in 1/pb.
sum_of_weights: {tree: GetIntegratedLuminosity/LumiTuple, value: IntegratedLuminosity}
side_trees: [GetIntegratedLuminosity/LumiTuple, lumiTree, "*/MCDecayTree", "*/EventTuple"]

tags:
  - "*_P[TXYZE]": {unit: MeV}
  - "*_P": {unit: MeV}
  - "*_ENERGY": {unit: MeV}
  - "*_M": {unit: MeV}
  - "*_MM": {unit: MeV}
  - "*_MASS": {unit: MeV}
  - "*_PID_P": {description: Identification}
  - "*_PROBNN_P": {description: Identification}
