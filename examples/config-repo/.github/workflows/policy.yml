# Checks each pull request, with no database and no secret. One that widens access
# fails until someone gives it the label "widens-access".
name: policy

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: {path: new}
      - uses: actions/checkout@v4
        with: {path: old, ref: "${{ github.base_ref }}"}

      # Set the repository variable to your copy of mcpolyglot.
      - uses: actions/checkout@v4
        with: {path: mcpolyglot, repository: "${{ vars.MCPOLYGLOT_REPOSITORY }}"}
      - uses: actions/setup-go@v5
        with: {go-version-file: mcpolyglot/go.mod, cache-dependency-path: mcpolyglot/go.sum}
      - name: Install
        run: go install ./cmd/mcpolyglot
        working-directory: mcpolyglot

      - name: Validate
        run: mcpolyglot validate -c policy --format github
        working-directory: new
      - name: Show who gains what
        run: mcpolyglot diff old/policy new/policy --format markdown >> "$GITHUB_STEP_SUMMARY"
      - name: Stop unapproved widening
        if: ${{ !contains(github.event.pull_request.labels.*.name, 'widens-access') }}
        run: mcpolyglot diff old/policy new/policy --fail-on-widen
