#!/usr/bin/env bash
# Runs every package that starts a goroutine, or shares state between goroutines, under the race detector.
set -euo pipefail
cd "$(dirname "$0")/.."

race_test() { go test -race -vet=off -timeout 30m "$@"; }

# The generator's goroutines meet only in a whole run, so these are whole runs: the
# emitters, the rules, the probe and the suite's cases, and then the mutants.
go build -race -o bin/crdsmith-race ./cmd/crdsmith
bin/crdsmith-race generate --verify
(cd examples/operator && ../../bin/crdsmith-race mutate)
bin/crdsmith-race validate -f examples/overlays

race_test \
	./overlay/... ./tolerant/... ./conversion ./crdfake ./examples/operator/validation-tests \
	./internal/manifest ./internal/memo ./internal/patience ./internal/process/... \
	./internal/nodeoverlay/plugin ./internal/nodeoverlay/plugin/input \
	./gen/internal/command/scan ./gen/internal/command/generate/cache ./gen/internal/report/progress
(cd karpenter && race_test .)
