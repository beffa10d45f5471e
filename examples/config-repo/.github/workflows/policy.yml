# Checks each pull request, with no secret and no way into production. One that widens access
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
    services:
      # An empty database for the migrations. Use production's major version.
      postgres:
        image: postgres:17
        env: {POSTGRES_HOST_AUTH_METHOD: trust}
        ports: ["5432:5432"]
        options: --health-cmd pg_isready --health-interval 2s --health-retries 30
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0}

      # Set the repository variable to your copy of mcpolyglot.
      - uses: actions/checkout@v4
        with: {path: .mcpolyglot, repository: "${{ vars.MCPOLYGLOT_REPOSITORY }}"}
      - uses: actions/setup-go@v5
        with: {go-version-file: .mcpolyglot/go.mod, cache-dependency-path: .mcpolyglot/go.sum}
      - name: Install
        run: go install ./cmd/mcpolyglot
        working-directory: .mcpolyglot

      # A migration must come with its policy/mcpolyglot.lock, which `mcpolyglot snapshot -c policy` writes.
      - name: Hold the lock to the migrations
        if: ${{ hashFiles('migrations/*.sql') != '' }}
        env: {SHOP_URL: "postgres://postgres@localhost/postgres"}
        run: |
          for file in migrations/*.sql; do psql "$SHOP_URL" --quiet --set ON_ERROR_STOP=1 --file "$file"; done
          mcpolyglot snapshot -c policy --check

      - name: Validate
        run: mcpolyglot validate -c policy --strict --format github

      # To see which past calls would break, first add a step that fetches recent audit logs into audit/.
      # Everyone who can read the summary will see their statements, which hold no values.
      - name: Show who gains what
        run: |
          logs=()
          for file in audit/*; do if [ -f "$file" ]; then logs+=(--audit "$file"); fi; done
          mcpolyglot diff --git "origin/$GITHUB_BASE_REF" -c policy --allow-token-rotation "${logs[@]}" --format markdown >> "$GITHUB_STEP_SUMMARY"

      - name: Stop unapproved widening
        if: ${{ !contains(github.event.pull_request.labels.*.name, 'widens-access') }}
        run: mcpolyglot diff --git "origin/$GITHUB_BASE_REF" -c policy --allow-token-rotation --fail-on-widen
