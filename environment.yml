# What building, testing and linting skimdex needs. Unpinned, this set does not solve in minutes.
name: skimdex
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Build
  - python=3.14.8
  - cxx-compiler=1.11.0
  - gxx=14.4.0
  - cmake=4.4.4
  - ninja
  - ccache
  - pkg-config
  - mold=2.40.4
  # Data
  - root_base=6.40.00
  - croaring=4.7.0
  - libhwy=1.4.0
  - tbb-devel=2023.1.0
  - xxhash=0.8.3
  - zstd=1.5.7
  - libdeflate=1.25
  # Plumbing
  - cli11=2.7.2
  - fmt=12.1.0
  - nlohmann_json=3.12.0
  - pugixml=1.15
  - yaml-cpp=0.8.0
  - libsqlite=3.54.1
  # Checks
  - gtest=1.17.0
  - clang-tools=22.1.0
  - clang-22=22.1.0
  - ruff=0.16.9
  - mypy=1.20.0
