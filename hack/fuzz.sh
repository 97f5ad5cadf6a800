#!/usr/bin/env bash
# Runs each blind tester for FUZZTIME on each Kubernetes release in RELEASES. FUZZSEED repeats one round.
# "newest" is the control plane that crdsmith builds; the others come from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/.."

export FUZZTIME=${FUZZTIME:-1m}
releases=${RELEASES:-1.30.3 1.33.4 1.34.3 newest}
testers=${TESTERS:-TestBlindProofs TestBlindDiff TestBlindInstall TestBlindTypes}

package_of() {
  local file
  file=$(grep -rl --include='*_test.go' "^func $1(" gen internal crdfake) || { echo "no test is named $1" >&2; return 1; }
  echo "./$(dirname "$file")"
}

# Look for all of them before the first one runs.
for tester in $testers; do package_of "$tester" >/dev/null; done

newest=$(bin/crdsmith controlplane)
log=$(mktemp)
trap 'rm -f "$log"' EXIT
for release in $releases; do
  assets=$newest
  if [ "$release" != newest ]; then
    assets=$(hack/conda-tools.sh "kubernetes-server=$release")
    ln -sf "$newest/etcd" "$assets/etcd"
  fi
  for tester in $testers; do
    echo "== $tester on $release"
    KUBEBUILDER_ASSETS=$assets go test -vet=off -count=1 -timeout 0 -v -run "^$tester\$" "$(package_of "$tester")" | tee "$log"
    grep -q -- "^--- PASS: $tester " "$log" || { echo "$tester did not run" >&2; exit 1; }
  done
done
