# The image of overlay-controller: docker build -t overlay-controller .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
    -ldflags "-s -w -X github.com/crdsmith/crdsmith/internal/version.release=$VERSION" \
    -o /overlay-controller ./cmd/overlay-controller

# The binary is static, and takes its certificates from the service account.
FROM scratch
COPY --from=build /overlay-controller /overlay-controller
USER 65532:65532
ENTRYPOINT ["/overlay-controller"]
