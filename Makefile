GO ?= go
GOLANGCI_LINT ?= golangci-lint
# Each folder that holds a go.mod. Tests, lint and build cover all of them.
MODULES := $(patsubst %/,%,$(dir $(wildcard go.mod */go.mod examples/*/go.mod)))
each_module = for m in $(MODULES); do (cd $$m && $(1)) || exit 1; done

.DEFAULT_GOAL := help
.PHONY: help bin/crdsmith generate verify controlplane test race e2e e2e-long fuzz mutate build lint
.PHONY: conversions
.PHONY: corpus bench-generate bench-check bench-validate bench-overlay dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-16s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

bin/crdsmith:
	$(GO) build -o $@ ./cmd/crdsmith

generate: bin/crdsmith ## Write every generated file
	bin/crdsmith generate
	cd examples/operator && ../../bin/crdsmith generate
	$(GO) generate ./gen/internal/rules/all

verify: bin/crdsmith ## Fail if a generated file is missing, stale or left over
	bin/crdsmith generate --verify
	cd examples/operator && ../../bin/crdsmith generate --verify

controlplane: bin/crdsmith ## Find kube-apiserver and etcd, or build them once
	bin/crdsmith controlplane

# make lint has vet's checks, so the tests need not analyse every dependency for them.
test: controlplane ## Run the tests of every module, on a real apiserver
	$(call each_module,$(GO) test -vet=off -timeout 30m ./...)

race: controlplane ## Run all concurrent code under the race detector, which needs a C compiler
	hack/race.sh

e2e: controlplane ## Run the slow tests, which download public APIs and install releases
	$(call each_module,$(GO) test -vet=off -timeout 45m -tags e2e -run '^TestE2E' ./...)

e2e-long: controlplane ## Run the tests that each compile Kubernetes' libraries anew, which CI has no time for
	$(call each_module,$(GO) test -vet=off -timeout 45m -tags e2e -run '^TestLong' ./...)

conversions: controlplane ## Check the conversions of Kueue and Cluster API, and confirm each finding on a server
	$(GO) test -vet=off -timeout 45m -tags e2e -v -run '^TestPublicConversions$$' ./gen/internal/command/check

fuzz: bin/crdsmith ## Run each blind tester for FUZZTIME (1m) on each Kubernetes release in RELEASES
	hack/fuzz.sh

mutate: bin/crdsmith ## Check that the validation suite notices each small change to a schema
	bin/crdsmith mutate

build: ## Type-check every module
	$(call each_module,$(GO) build ./...)

lint: ## Run golangci-lint on every module
	$(call each_module,$(GOLANGCI_LINT) run --config $(CURDIR)/.golangci.yml ./...)

corpus: $(if $(GENERATE_ONLY),,controlplane) ## Run on public APIs beside controller-gen (APIS="kueue ...", GENERATE_ONLY=1, RUNS=3, KEEP=DIR)
	@$(GO) run ./hack/corpus -runs $(or $(RUNS),3) -keep '$(KEEP)' $(if $(GENERATE_ONLY),-generate-only) $(APIS)

bench-generate: ## Time generate beside the stock generators
	@$(GO) run ./hack/benchgenerate

bench-check: ## Time check on our API, and on APIs of 500 and 5,000 leaves
	$(GO) test -run '^$$' -bench '^BenchmarkCheck$$' -benchtime 3x -timeout 30m ./gen/internal/command/check

bench-validate: ## Time validate on 10,000 and 100,000 objects, and the start of a validating fake
	$(GO) test -run '^$$' -bench '^BenchmarkValidate$$' -benchtime 1x ./gen/internal/cli
	$(GO) test -run '^$$' -bench '^BenchmarkReady$$' -benchtime 1x -count 3 ./crdfake

bench-overlay: ## Time the overlay adapter beside Karpenter's, on one core (CATALOG=FILE for a real one)
	cd karpenter && CATALOG='$(if $(CATALOG),$(abspath $(CATALOG)))' $(GO) test -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x -cpu 1 .
	$(GO) test -run '^$$' -bench '$(or $(BENCH),.)' -cpu 1 ./overlay

dist: ## Build release archives in dist/, for Linux, macOS and Windows, or for PLATFORMS="linux/arm64 ..."
	hack/dist.sh
