#!/bin/sh
# Prints the krew manifest of kubectl overlay, for the archives in a file of checksums:
#
#	hack/krew-manifest.sh VERSION HOMEPAGE DOWNLOAD_URL SHA256SUMS
set -eu
version=$1 homepage=$2 downloads=$3 sums=$4

# krew wants a semantic version, and a commit without a tag has none.
case $version in
v[0-9]*.[0-9]*.[0-9]*) semantic=$version ;;
[0-9]*.[0-9]*.[0-9]*) semantic=v$version ;;
*) semantic=v0.0.0-g$version ;;
esac

cat <<EOF
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: overlay
spec:
  version: $semantic
  homepage: $homepage
  shortDescription: Preview and flatten Karpenter NodeOverlays
  description: |
    Shows what NodeOverlays would do to prices and capacity before they are
    applied, and compiles overlays that stack into plain ones for stock Karpenter.
  platforms:
EOF

while read -r sum archive; do
	# A checksum made in binary mode has a star before the name.
	archive=${archive#\*}
	platform=${archive#crdsmith_"$version"_}
	platform=${platform%.tar.gz}
	os=${platform%_*} arch=${platform#*_}
	binary=kubectl-overlay
	if [ "$os" = windows ]; then binary=$binary.exe; fi
	cat <<EOF
    - selector:
        matchLabels: {os: "$os", arch: "$arch"}
      uri: $downloads/$archive
      sha256: "$sum"
      files:
        - {from: $binary, to: .}
        - {from: LICENSE, to: .}
      bin: $binary
EOF
done <"$sums"
