TOOLS := $(CURDIR)/.tools
export PATH := $(TOOLS)/bin:$(PATH)
export CHECKPOINT_DISABLE := 1
export NIGARI_TOFU_MIRROR := off
export AWS_EC2_METADATA_DISABLED := true
# Google's SDK is used over HTTP. This leaves out the seventh of the source that serves its gRPC.
export GOFLAGS := $(shell go env GOFLAGS) -tags=disable_grpc_modules
# The linter's cache holds absolute paths, so one shared between checkouts reports on the wrong files.
export GOLANGCI_LINT_CACHE := $(TOOLS)/lint-cache

.PHONY: test-race docs bench test-server demo soak build test lint tools azurite

build:
	go build -o bin/ ./adapters/cmd/...

# With the race detector these take minutes longer, to compile large SDKs a second time or to
# start hundreds of processes. `make test` runs them without it, and `make test-race` with it.
SLOW := /(adapters/(cmd/.*|provider|runner|runner/temporal|runner/internal/console)|internal/(drivers|soak|demo/cluster))$$

test: tools
	go test -race -timeout 30m $$(go list ./... | grep -Ev '$(SLOW)')
	go test -timeout 30m $$(go list ./... | grep -E '$(SLOW)')

test-race: tools
	go test -race -timeout 30m ./...

# `make test` runs a part of the transcripts through a server, and this all of them.
test-server: tools
	NIGARI_TEST_ALL_SCRIPTS=1 go test -timeout 30m ./adapters/runner -run TestScriptsThroughServer

# The demo needs OpenTofu alone, and fetches it only if it is not at hand.
demo: $(if $(shell PATH="$(PATH)" command -v tofu),,$(TOOLS)/bin/tofu)
	@go run ./internal/demo

.PHONY: demo-cluster soak-cluster bench-cluster

demo-cluster: build tools
	@go run ./internal/demo/cluster

soak-cluster: tools
	go test ./adapters/runner/temporal -v -count 1 -timeout 2h -run TestKillsLoseNothing -rounds 30

bench-cluster: tools
	go test ./adapters/runner/temporal -timeout 1h -run '^$$' -bench . -benchtime 1x

$(TOOLS)/bin/tofu:
	@command -v micromamba >/dev/null || { echo "Install OpenTofu (https://opentofu.org/docs/intro/install/) or micromamba first." >&2; exit 1; }
	micromamba create --quiet --yes --prefix $(TOOLS) --channel conda-forge $$(grep -o 'opentofu=.*' environment.yml)

soak: tools
	go test ./internal/soak -v -count 1 -timeout 1h -kills 200

# Writes the provider's registry pages. A test fails while they are stale.
docs: tools
	go test ./adapters/provider -count 1 -run TestTheRegistryPagesAreCurrent -generate

lint: tools
	go vet ./...
	golangci-lint run ./...

# Without micromamba the tests use what is on PATH, and skip what is not.
tools: $(if $(shell command -v micromamba),$(TOOLS)/installed)

# conda-forge lays providers out for Terraform's host; OpenTofu looks under its own.
$(TOOLS)/installed: environment.yml
	rm -rf $(TOOLS)
	micromamba create --quiet --yes --prefix $(TOOLS) --file environment.yml
	cp -al $(TOOLS)/plugins/registry.terraform.io $(TOOLS)/plugins/registry.opentofu.org
	touch $@

# The emulator of Azure Blob Storage needs Node.js. Its tests are skipped without it.
azurite: tools
	npm install --prefix $(TOOLS)/azurite --no-audit --no-fund --ignore-scripts azurite@3.37.0

# BENCH takes flags, such as BENCH="-sizes 30 -repeats 1". See docs/performance.md.
bench: build tools
	go run ./internal/bench $(BENCH)
