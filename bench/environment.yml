# The peers that `./dev bench` measures skimdex against. ROOT comes from the build environment.
name: skimdex-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - duckdb-cli=1.5.1
  - python-duckdb=1.5.1
  - postgresql=18.6
  - uproot=5.7.2
  - pyarrow=25.0.0
  - numpy
  - curl=8.23.0
  - unzip=6.0
