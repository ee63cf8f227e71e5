# Rescores the entry in a pull request to the results repo. docs/leaderboard.md has the set-up.
name: Verify an entry

on:
  workflow_dispatch:
    inputs:
      pull_request:
        description: The pull request's number or URL
        required: true
      record:
        description: Mark the entry as verified if it passes
        type: boolean
        default: true

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - run: make install
      - name: Rescore every answer
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
          PLUM_RESULTS_REPO: ${{ vars.PLUM_RESULTS_REPO }}
          # Through the environment, so that the shell never reads the input as code.
          ENTRY: ${{ inputs.pull_request }}
          RECORD: ${{ inputs.record && 'yes' || '' }}
        run: .venv/bin/plum verify ${RECORD:+--record} -- "$ENTRY"
