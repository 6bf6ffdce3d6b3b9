# Linters that the build does not need.
name: skimdex-linters
channels:
  - conda-forge
  - nodefaults
dependencies:
  - actionlint=1.7
