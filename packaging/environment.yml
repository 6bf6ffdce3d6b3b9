# What `./dev installs` needs beside the build environment.
name: skimdex-packaging
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rattler-build=0.63.0
  - git
