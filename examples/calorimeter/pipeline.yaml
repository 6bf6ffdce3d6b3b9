# cmake -B build && cmake --build build && skimdex run pipeline.yaml
source:
  plugin: build/libcalorimeter.so
  events: 1000
processors:
  - plugin: build/libcalorimeter.so
    name: calibration
    gain: 1.5
  - cut: energy > 20
  - histogram: energy
    range: [20, 80]
    bins: 6
  - write: showers.skxs
