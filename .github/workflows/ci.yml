name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 60
    strategy:
      matrix:
        command:
          - .ci/run
          - make clang CMAKE_FLAGS=-DCMAKE_COMPILE_WARNING_AS_ERROR=ON
          - >-
            make test-sanitizers SANITIZERS=address,undefined
            AREA="unit binaries/test_inspect.py containers/test_formats.py ort"
    steps:
      - run: apt-get update && apt-get install -y git make
      - uses: actions/checkout@v4
      # The checkout belongs to the runner's user, and the container runs as root.
      - run: git config --global safe.directory "$GITHUB_WORKSPACE"
      - run: ${{ matrix.command }}

  workflows:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: make lint-workflows

  dist:
    if: startsWith(github.ref, 'refs/tags/')
    needs: test
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: make dist
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist/
