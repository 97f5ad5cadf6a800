#!/bin/sh
# Makes the karpenter module require this module at a commit (default: HEAD).
# Its replace line does not reach its users, so the commit must be published,
# and recent enough for the adapter. `make e2e` checks the latter.
set -eu
cd "$(dirname "$0")/.."

commit=$(git rev-parse --verify "${1:-HEAD}^{commit}")
if ! version=$(git describe --tags --exact-match --match 'v*' "$commit" 2>/dev/null); then
	version=v0.0.0-$(TZ=UTC git show -s --date=format-local:%Y%m%d%H%M%S --format=%cd "$commit")-$(printf %.12s "$commit")
fi
go mod edit -require="$(go list -m)@$version" karpenter/go.mod
echo "$version"
