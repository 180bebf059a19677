name: Stubwright benchmark

on:
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: stubwright-benchmark
  cancel-in-progress: false

env:
  SUITE: builtin # or repo, issues, humaneval, mbpp, or a .jsonl file in the repository
  TIME_LIMIT: 120
  ROWS: stubwright-rows/${{ github.run_id }}

jobs:
  shard:
    name: Shard ${{ matrix.shard }}
    runs-on: ubuntu-latest
    timeout-minutes: 350
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: OWNER/stubwright@v1 # OWNER is the account that hosts your copy of Stubwright
        with:
          suite: ${{ env.SUITE }}
          time-limit: ${{ env.TIME_LIMIT }}
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: rows-${{ matrix.shard }}
          path: ${{ env.ROWS }}
          overwrite: true

  compare:
    name: Compare with the baseline
    needs: shard
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: write # to propose a baseline on a branch
      issues: write # to report a regression
      pull-requests: write # to propose a baseline
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: rows-*
          path: ${{ env.ROWS }}
          merge-multiple: true
      - uses: OWNER/stubwright@v1
        with:
          suite: ${{ env.SUITE }}
          time-limit: ${{ env.TIME_LIMIT }}
