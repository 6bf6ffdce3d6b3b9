description: Belle II's ntuples of candidates, from VariablesToNtuple
# The name of the tree is the user's choice.
recognise: {branches: [__experiment__, __run__, __event__, __weight__]}
# The ids are left to be found by their names. Then the experiment and the production count as part of them, and
# --unique keeps every candidate of an event.
kinds:
  CANDIDATES: {branches: __candidate__}
  EVENTS: {branches: __event__}
simulated:
  - isMC != 0
  # These experiments stand for simulation that belongs to no run.
  - {if: "__experiment__ in [0, 1002, 1003]", is: true}
side_trees: persistent

tags:
  - __weight__: {description: The inverse of the rate at which such candidates were sampled}
  - "p[txyz]": {unit: GeV}
  - "[pEM]": {unit: GeV}
  - "*_p[txyz]": {unit: GeV}
  - "*_[pEM]": {unit: GeV}
  - InvM: {unit: GeV}
  - Mbc: {unit: GeV}
  - deltaE: {unit: GeV}

define:
  # The variables of the candidate itself have no prefix.
  candidate: vector(px=px, py=py, pz=pz, energy=E)
