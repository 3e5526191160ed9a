name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  simulator:
    name: Without a GPU
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      # With micromamba at hand, scripts/setup takes nvcc and actionlint from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get update && sudo apt-get install -y clang-format-14 clang-tidy-14
      - run: .ci/run
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: simulator-results
          path: results/local/

  gpu:
    name: On a GPU, under compute-sanitizer
    # Needs a runner with a GPU and the CUDA 13 toolkit. Set the repository variable GPU_RUNNER to
    # its label. Pull requests never run on it, since they may hold anyone's code.
    if: vars.GPU_RUNNER != '' && github.event_name != 'pull_request'
    runs-on: ${{ vars.GPU_RUNNER }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: make
      - run: build/bin/scanbench check --device gpu --out results/local/check.json
      - run: build/bin/scanbench race --require-sanitizer --out results/local/race.json
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: gpu-results
          path: results/local/
