# Independent judges and servers for the tests. Some have no build for the main environment's Python.
name: skimdex-judges
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - pytest=9.1.1
  - uproot=5.7.2
  - awkward=2.9.0
  - hist=2.9.1
  - pyarrow=24.0.0
  - pandas=3.0.6
  - python-duckdb=1.5.1
  - mplhep=1.1.2
  - pytest-xdist
  - ipykernel=7.4.0
  - curl=8.23.0
  - seaweedfs=4.18
  - protobuf=6.33.5
  - libprotobuf=6.33.5
  - unzip=6.0
  - playwright-python=1.58.0
