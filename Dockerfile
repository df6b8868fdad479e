# Two images, both run as a user who is not root, with the embedded cluster:
#   docker build .               the binary alone; --base takes a folder
#   docker build --target ci .   with a shell and git, which GitLab CI and --base GIT-REF need
# Untested: no container engine has built this file.

FROM --platform=$BUILDPLATFORM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -o /out/driftgate \
    -ldflags "-s -w -X github.com/driftgate/driftgate/internal/cli.version=$VERSION" ./cmd/driftgate
# COPY keeps the mode of what is inside a folder, but not of the folder itself.
RUN mkdir -p /rootfs/etc/ssl/certs && mkdir -m 1777 /rootfs/tmp \
    && cp /etc/ssl/certs/ca-certificates.crt /rootfs/etc/ssl/certs/

FROM alpine:3.22 AS ci
# A CI runner makes the checkout as another user, which git would refuse to read.
RUN apk add --no-cache ca-certificates git \
    && git config --system safe.directory '*' \
    && adduser -D -u 65532 driftgate
COPY --from=build /out/driftgate /usr/local/bin/driftgate
USER 65532:65532
WORKDIR /chart
# No entry point: GitLab CI starts a shell here.
CMD ["driftgate", "check"]

FROM scratch
COPY --from=build /rootfs/ /
COPY --from=build /out/driftgate /driftgate
USER 65532:65532
ENV HOME=/tmp
WORKDIR /chart
ENTRYPOINT ["/driftgate"]
CMD ["check"]
