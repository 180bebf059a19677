name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Keep the compiled llama.cpp and the converted models
        uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: |
            ~/.cache/stubwright/wheels
            ~/.cache/stubwright/models
          key: ${{ runner.arch }}-${{ hashFiles('requirements/llama.txt', 'scripts/llama*', 'scripts/*.cpp', 'bot/model/pins.py') }}
      - run: bash .ci/run
