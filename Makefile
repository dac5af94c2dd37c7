TOOLS := $(CURDIR)/.tools
export PATH := $(TOOLS)/bin:$(PATH)
export CHECKPOINT_DISABLE := 1
export AWS_EC2_METADATA_DISABLED := true

.PHONY: build test lint tools azurite

build:
	CGO_ENABLED=0 go build -o bin/ ./adapters/cmd/...

test: tools
	go test -race -timeout 15m ./...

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
