description: The collisions of ALICE's AO2D files
recognise: {branches: [fIndexBCs, fPosZ, fNumContrib]}
# A table's name ends in its version, unless that is 0.
tree: ["DF_*/O2collision_0*", "DF_*/O2collision"]
linked_trees: "DF_*/O2*"
# There are no ids, since a collision has only its place in its folder.
kinds:
  AO2D: {branches: "fIndex*"}
simulated:
  - {tree: "DF_*/O2mccollision_0*", is: true}
  - {tree: "DF_*/O2mccollision", is: true}
  - {tree: "DF_*/O2bc_0*", is: false}
  - {tree: "DF_*/O2bc", is: false}
sum_of_weights:
  - {tree: "DF_*/O2mccollision_0*", value: fWeight}
  - {tree: "DF_*/O2mccollision", value: fWeight}

tags:
  - "fPos[XYZ]": {unit: cm, description: Primary vertex}
  - fCollisionTime: {unit: ns, description: Time from the bunch crossing}
  - fNumContrib: {description: Tracks in the vertex fit}
