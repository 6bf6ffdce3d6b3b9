description: EDM4hep's files, as for FCC, CEPC, CLIC and the ILC
extends: podio
# The names of the collections are free, so these are members of MCParticle and of ReconstructedParticle.
recognise:
  - {tree: podio_metadata, branches: "edm4hep___Version*"}
  - branches: ["*.generatorStatus", "*.momentumAtEndpoint.x", "*.daughters_begin"]
  - branches: ["*.goodnessOfPID", "*.momentum.x", "*.clusters_begin"]
# The ids are left to be found by their names, since simulation jobs may all count from the same run and event.
kinds:
  RECO: {branches: "*.goodnessOfPID"}
  SIM: {branches: ["*.pathLength", "*.cellID"]}
  GEN: {branches: "*.generatorStatus"}
simulated: {branches: "*.generatorStatus", is: true}
# A program that sets no weight leaves 0.
sum_of_weights: {branches: "*.generatorStatus", if: EventHeader.weight != 0, value: EventHeader.weight}

tags:
  - "Reconstructed*Particle*.momentum.[xyz]": {unit: GeV}
  - "Reconstructed*Particle*.energy": {unit: GeV}
  - "Reconstructed*Particle*.mass": {unit: GeV}
  - "Reconstructed*Particle*.charge"
  - "Reconstructed*Particle*.PDG"
  - "PandoraPFOs.momentum.[xyz]": {unit: GeV}
  - PandoraPFOs.energy: {unit: GeV}
  - PandoraPFOs.mass: {unit: GeV}
  - PandoraPFOs.charge
  - PandoraPFOs.PDG

define:
  # The header is a collection of one object.
  runNumber: {value: "EventHeader.runNumber[0]", description: Run number}
  eventNumber: {value: "EventHeader.eventNumber[0]", description: Event number}
  weight: {value: "EventHeader.weight[0]", description: Event weight}
