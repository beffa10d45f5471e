# Untested: this image has not been built or run with a container engine.
#
#   docker build --build-arg VERSION=1.2.3 -t mcpolyglot .
#   docker run -p 7337:7337 -v "$PWD/config:/config:ro" mcpolyglot
#
# The config is found in /config as in any folder: mcpolyglot.yaml, .cue or .json, else mcpolyglot.config.*.
# It must be readable by user 65532. For another name, add -e MCPOLYGLOT_CONFIG=/config/policy.
# Without state.url, keys, allowances and approvals last only as long as the container: add -v mcpolyglot:/home/nonroot.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /mcpolyglot ./cmd/mcpolyglot

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /mcpolyglot /usr/local/bin/mcpolyglot
USER 65532:65532
WORKDIR /config
EXPOSE 7337
ENTRYPOINT ["mcpolyglot"]
CMD ["serve", "--http", "--host", "0.0.0.0", "--port", "7337"]
