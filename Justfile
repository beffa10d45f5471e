set positional-arguments

export CGO_ENABLED := "0"

# List the recipes
default:
    @just --list

# Build bin/mcpolyglot
build:
    go build -o bin/ ./cmd/mcpolyglot

# Serve the sample shop
demo:
    go run ./cmd/mcpolyglot demo

# Install missing servers and run the tests; arguments go to `go test`
test *args:
    scripts/test "$@"

# Check formatting, go vet and staticcheck
lint:
    scripts/lint

# Run what CI runs
ci:
    .ci/run

# Measure the gateway beside its peers; `just bench -h` lists the flags
bench *args:
    -scripts/install postgres15 mysql mariadb mongodb redis node
    go run ./cmd/bench "$@"

# Break the guard in several places, and check that the twin test notices each
mutate *args:
    scripts/mutate "$@"

# Show that the twin test finds the leaks of the first release by itself
rediscover:
    scripts/rediscover

# Build dist/: archives for Linux, macOS and Windows, with checksums
release *version:
    scripts/release "$@"

# Hold 1,000 agents and 256 calls in flight through database crashes and reloads
soak duration="10m":
    go test -count=1 -timeout 0 -v ./tests/soak -soak "$1"
