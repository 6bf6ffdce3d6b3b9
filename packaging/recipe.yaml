# docs/install.md says how to build it.
recipe:
  name: skimdex
  version: 0.2.0

source:
  path: ..

outputs:
  # This compiles everything once. The two packages divide its files, as the components of cmake/install.cmake do.
  - staging:
      name: skimdex-build
    build:
      script:
        # The build gets no variables of its caller, and npm needs this one behind a proxy with its own certificate.
        env:
          NODE_EXTRA_CA_CERTS: ${{ env.get("NODE_EXTRA_CA_CERTS", default="") }}
        content:
          - cmake -S . -B conda-build -G Ninja -DCMAKE_INSTALL_PREFIX=$PREFIX -DCMAKE_PREFIX_PATH=$PREFIX
            -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=-O2 -DBUILD_TESTING=OFF -DPython_EXECUTABLE=$PYTHON
          - cmake --build conda-build --parallel $CPU_COUNT
          - cmake --install conda-build
    # The versions are those of environment.yml.
    requirements:
      build:
        - gxx_linux-64 14.4.0.*
        # The latest would make the package need a newer glibc than most clusters have.
        - sysroot_linux-64 2.17.*
        - cmake 4.4.4.*
        - ninja
        - pkg-config
        - nodejs 26.10.0.*
        - libprotobuf 7.35.1.*
      host:
        - python 3.14.8.*
        - nanobind 2.12.0.*
        - root_base 6.40.00.*
        - xrootd 5.9.2.*
        - croaring 4.7.0.*
        - libhwy 1.4.0.*
        - tbb-devel 2023.1.0.*
        - xxhash 0.8.3.*
        - zlib-ng 2.3.3.*
        - zstd 1.5.7.*
        - libdeflate 1.25.*
        - libarrow 25.0.0.*
        - libparquet 25.0.0.*
        - libprotobuf 7.35.1.*
        - simdjson 4.6.11.*
        - libiconv
        - mosquitto 2.0.20.*
        - cli11 2.7.2.*
        - fmt 12.1.0.*
        - nlohmann_json 3.12.0.*
        - pugixml 1.15.*
        - yaml-cpp 0.8.0.*
        - libsqlite 3.54.1.*
        - cpp-httplib 0.43.2.*
        - libcurl 8.23.0.*
        - libfuse3 3.18.2.*
        - re2 2025.11.05.*
        - fftw 3.3.11.*
        - eigen 3.4.0.*
        - plotly 7.1.0.*
        - openssl

  - package:
      name: skimdex-core
    inherit: skimdex-build
    build:
      files:
        include:
          - bin/skimdex*
          - include/skimdex/**
          - lib/cmake/skimdex/**
          - lib/libskimdex*
          - lib/python*/site-packages/skimdex/**
        exclude:
          - bin/skimdex-mount
          - bin/skimdex-seismic
          - bin/skimdex-toolkits
          - include/skimdex/envelope.proto
          - lib/libskimdex-pipeline.so
          - lib/libskimdex_*_work.so
          - lib/python*/site-packages/skimdex/_seismic.*.so
    requirements:
      host:
        - python 3.14.8.*
      run:
        - python
        - numpy >=2
        - matplotlib-base >=3.8
      ignore_run_exports:
        by_name: [fftw, libabseil, libfuse3, libiconv, libprotobuf, libre2-11, mosquitto, re2]
    tests:
      - script:
          - skimdex sample data --kind dst --events 2000 --files 2
          - skimdex index d.skx data
          - skimdex skim d.skx "entry < 10" -o out.root
          - python -c "import skimdex; assert skimdex.open('out.root').count() == 20"

  - package:
      name: skimdex
    inherit: skimdex-build
    build:
      files:
        - bin/skimdex-mount
        - bin/skimdex-seismic
        - bin/skimdex-toolkits
        - include/skimdex/envelope.proto
        - lib/libskimdex-pipeline.so
        - lib/libskimdex_*_work.so
        - lib/python*/site-packages/skimdex/_seismic.*.so
    requirements:
      host:
        - mosquitto 2.0.20.*
        - libfuse3 3.18.2.*
      run:
        - ${{ pin_subpackage('skimdex-core', exact=True) }}
        - ${{ pin_compatible('mosquitto', upper_bound='x') }}
        - ${{ pin_compatible('libfuse3', upper_bound='x') }}
    tests:
      - script:
          - echo ERROR | skimdex logs count - -k ERROR
          - python -c "import skimdex.seismic"

about:
  summary: Index, count, pick and skim the events in ROOT files
  license_file: LICENSE
