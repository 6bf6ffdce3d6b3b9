name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - name: Keep compiled objects and passed lint between runs
        uses: actions/cache@v4
        with:
          path: |
            ~/.cache/skimdex-dev/ccache
            ~/.cache/skimdex-dev/tidy
          key: build-${{ hashFiles('environment.yml') }}-${{ github.sha }}
          restore-keys: build-${{ hashFiles('environment.yml') }}-
      - name: Let tests make namespaces, which xrootd and the mount run in
        run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
      - name: Test and lint
        run: .ci/run
        env:
          # The public ROOT files are not in the repository, so the tests on them are skipped here.
          SKIMDEX_REQUIRE_TEST_DATA: "0"
