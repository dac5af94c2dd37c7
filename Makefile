# CONTRIBUTING.md says what each target is for.

TOOLS := $(CURDIR)/.tools
export PATH := $(TOOLS)/bin:$(PATH)
export CHECKPOINT_DISABLE := 1
export NIGARI_TOFU_MIRROR := off
export AWS_EC2_METADATA_DISABLED := true
# Google's SDK is used over HTTP. This leaves out the tenth of the source that serves its gRPC.
export GOFLAGS := $(shell go env GOFLAGS) -tags=disable_grpc_modules
# The linter's cache holds absolute paths, so one shared between checkouts reports on the wrong files.
export GOLANGCI_LINT_CACHE := $(TOOLS)/lint-cache

.PHONY: build demo demo-cluster demo-git test test-race test-server test-clients lint fuzz soak soak-cluster
.PHONY: bench bench-large bench-cluster docs baseline cross rehearse vulncheck tools azurite

build:
	go build -o bin/ ./adapters/cmd/...

# The demo needs OpenTofu alone, and fetches it only if it is not at hand.
demo: $(if $(shell PATH="$(PATH)" command -v tofu),,$(TOOLS)/bin/tofu)
	@go run ./internal/dev/demo

demo-cluster: build tools
	@go run ./internal/dev/demo/cluster

demo-git: build tools
	@go run ./internal/dev/demo/git

# With the race detector these take minutes longer, to compile large SDKs a second time or to
# start hundreds of processes. `make test` runs them without it, and `make test-race` with it.
SLOW := /(adapters/(cmd/.*|provider|runner|runner/temporal|runner/internal/importer)|tofu/server/internal/console|examples/.*|internal/drivers|internal/dev/(compat|differential|limits|release|soak|demo|demo/cluster))$$

test: tools
	go test -vet=off -race -timeout 30m $$(go list ./... | grep -Ev '$(SLOW)')
	go test -vet=off -timeout 30m $$(go list ./... | grep -E '$(SLOW)')

test-race: tools
	go test -race -shuffle=on -count 1 -timeout 1h ./...

# `make test` runs a part of the transcripts through a server, and this all of them.
test-server: tools
	NIGARI_TEST_ALL_SCRIPTS=1 go test -timeout 30m ./adapters/runner -run TestScriptsThroughServer

# Generates a TypeScript and a Go client of the gateway, and runs both. It needs Node.js.
CLIENTS := $(TOOLS)/clients
test-clients:
	npm install --prefix $(CLIENTS) --no-audit --no-fund --ignore-scripts openapi-typescript@7 openapi-fetch@0 typescript@5
	GOBIN=$(CLIENTS) go install github.com/oapi-codegen/oapi-codegen/v2/cmd/oapi-codegen@v2.5.0
	cd $(CLIENTS) && { test -f go.mod || go mod init clients; } && go get github.com/oapi-codegen/runtime@v1.1.2 github.com/oapi-codegen/nullable@v1.1.0
	go test ./adapters/gateway -count 1 -v -run GeneratedClients -generators $(CLIENTS)

lint: tools
	go vet ./...
	golangci-lint run ./...

FUZZTIME := 2m

# Left to itself, Go spends most of that time on shrinking inputs that found no fault.
fuzz: tools
	git grep -Eo '^func Fuzz\w+' -- '*_test.go' | while IFS=': ' read -r file _ target; do \
		go test ./$$(dirname $$file) -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x </dev/null || exit; done

soak: tools
	go test ./internal/dev/soak -v -count 1 -timeout 1h -kills 200

soak-cluster: tools
	go test ./adapters/runner/temporal -v -count 1 -timeout 2h -run TestKillsLoseNothing -rounds 30

# BENCH takes flags, such as BENCH="-sizes 30 -repeats 1". See docs/performance.md.
bench: build tools
	go run ./internal/dev/bench $(BENCH)

bench-large: build tools
	go run ./internal/dev/bench -large resources,state,value,log,served-log $(BENCH)

bench-cluster: tools
	go test ./adapters/runner/temporal -timeout 1h -run '^$$' -bench . -benchtime 1x

docs: tools
	NIGARI_WRITE=docs go test -count 1 -run ReferenceIsCurrent ./internal/dev/reference ./adapters/runner ./adapters/gateway
	go test ./adapters/provider -count 1 -run TestTheRegistryPagesAreCurrent -generate

baseline:
	NIGARI_WRITE=baseline go test -count 1 -run Baseline ./internal/dev/compat ./tofu/gateway ./adapters/runner ./adapters/gateway ./adapters/provider

# Without optimisation, a platform takes half the time.
QUICKLY := GOGC=400 GOFLAGS="$(GOFLAGS) '-gcflags=all=-N -l -dwarf=false'"
PLATFORMS := linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

cross:
	for platform in $(PLATFORMS); do \
		$(QUICKLY) CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} go build -trimpath ./adapters/cmd/... || exit; \
		echo "$$platform compiled"; done

rehearse: tools
	command -v goreleaser || micromamba install --quiet --yes --prefix $(TOOLS) --channel conda-forge goreleaser
	go mod download
	go test -c -o bin/release.test ./internal/dev/release
	$(QUICKLY) bin/release.test -test.v -test.timeout 3h -rehearse

VULNDB := https://vuln.go.dev

vulncheck: build
	@if curl --silent --fail --max-time 10 --output /dev/null $(VULNDB)/index/db.json; then \
		for program in nigari nigari-gateway terraform-provider-nigari; do \
			go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 -db $(VULNDB) -mode binary bin/$$program || exit; done; \
	else echo "govulncheck did not run: $(VULNDB) cannot be reached." >&2; fi

# Without micromamba the tests use what is on PATH, and skip what is not.
tools: $(if $(shell command -v micromamba),$(TOOLS)/installed $(TOOLS)/bin/gitea)

# conda-forge lays providers out for Terraform's host; OpenTofu looks under its own.
$(TOOLS)/installed: environment.yml environment-oldest.yml
	rm -rf $(TOOLS)
	micromamba create --quiet --yes --prefix $(TOOLS) --file environment.yml
	cp -al $(TOOLS)/plugins/registry.terraform.io $(TOOLS)/plugins/registry.opentofu.org
	micromamba create --quiet --yes --prefix $(TOOLS)/oldest --file environment-oldest.yml
	touch $@

# Gitea has a prefix of its own, so that the git and perl that come with it stay off PATH.
$(TOOLS)/bin/gitea: | $(TOOLS)/installed
	micromamba create --quiet --yes --prefix $(TOOLS)/gitea --channel conda-forge gitea=1.25
	ln -sf ../gitea/bin/gitea $@

$(TOOLS)/bin/tofu:
	@command -v micromamba >/dev/null || { echo "Install OpenTofu (https://opentofu.org/docs/intro/install/) or micromamba first." >&2; exit 1; }
	micromamba create --quiet --yes --prefix $(TOOLS) --channel conda-forge $$(grep -o 'opentofu=.*' environment.yml)

# The emulator of Azure Blob Storage needs Node.js. Its tests are skipped without it.
azurite: tools
	npm install --prefix $(TOOLS)/azurite --no-audit --no-fund --ignore-scripts azurite@3.37.0
