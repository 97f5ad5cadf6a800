#!/bin/sh
# Builds dist/crdsmith_VERSION_OS_ARCH.tar.gz for each of $PLATFORMS, such as
# "linux/amd64 darwin/arm64", and dist/SHA256SUMS. The default is the commonest
# platform of Linux, macOS and Windows, and this machine.
# dist/overlay.yaml is the krew manifest, for archives published at $DOWNLOAD_URL.
set -eu
cd "$(dirname "$0")/.."

version=${VERSION:-$(git describe --tags --match 'v*' --always --dirty)}
platforms=${PLATFORMS:-$(printf '%s\n' linux/amd64 darwin/arm64 windows/amd64 \
	"$(go env GOHOSTOS)/$(go env GOHOSTARCH)" | sort -u)}
dist=${DIST:-dist}
module=$(go list -m)
downloads=${DOWNLOAD_URL:-https://$module/releases/download/$version}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$dist"

for platform in $platforms; do
	os=${platform%/*} arch=${platform#*/}
	name=crdsmith_${version}_${os}_${arch}
	echo "Building $dist/$name.tar.gz" >&2
	mkdir "$stage/$name"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath \
		-ldflags "-s -w -X $module/internal/version.release=$version" \
		-o "$stage/$name/" ./cmd/crdsmith ./cmd/kubectl-overlay
	cp LICENSE README.md "$stage/$name/"
	(cd "$stage/$name" && tar -czf "../$name.tar.gz" -- *)
done

cd "$stage"
if command -v sha256sum >/dev/null; then sha256sum -- *.tar.gz; else shasum -a 256 -- *.tar.gz; fi >SHA256SUMS
cd "$OLDPWD"
hack/krew-manifest.sh "$version" "https://$module" "$downloads" "$stage/SHA256SUMS" >"$stage/overlay.yaml"
mv "$stage"/*.tar.gz "$stage/SHA256SUMS" "$stage/overlay.yaml" "$dist/"
