VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
FUZZTIME ?= 20s
SCHEDULES ?= 10000
SEQUENCES ?= 5000
SEED ?= 0

# .ci/tools installs into .tools. `build` and `test` need none of it.
CDK_MODULES := $(CURDIR)/.tools/cdk/node_modules
WITH_TOOLS := PATH="$(CURDIR)/.tools/bin:$(CDK_MODULES)/.bin:$$PATH" NODE_PATH="$(CDK_MODULES)" SPLITTER_PYTHON=sam-python

.PHONY: build test integration lint generate vulncheck bench soak differential fuzz dist tools

build:
	CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.release=$(VERSION)" -o bin/splitter$(shell go env GOEXE) ./cmd/splitter

test:
	go test ./...

# Needs cfn-lint, the AWS CLI, moto, the CDK CLI, aws-sam-translator, the Serverless Framework, Chromium and pdftotext: see `make tools`.
integration:
	$(WITH_TOOLS) go test -tags integration -run '^TestIntegration' ./...

# A cache shared with another checkout reports that checkout's paths, and misses nolint comments.
lint:
	.ci/tools golangci-lint deadcode
	$(WITH_TOOLS) GOLANGCI_LINT_CACHE="$(CURDIR)/.tools/lint-cache" golangci-lint run --allow-parallel-runners ./...
	$(WITH_TOOLS) .ci/deadcode

generate:
	$(WITH_TOOLS) go generate ./...

vulncheck:
	.ci/tools govulncheck
	$(WITH_TOOLS) govulncheck ./...

# For example: make bench BENCH="-rows offline,scaling", or BENCH=-write
bench:
	$(WITH_TOOLS) go run ./internal/bench $(BENCH)

soak:
	go test -tags soak -run TestSoak -timeout 0 -v ./e2e/recovery -schedules $(SCHEDULES) -seed $(SEED)

# For one sequence: make differential SEED=17 SEQUENCES=1
differential:
	go test -run TestSequences -timeout 0 -v ./e2e/differential -sequences $(SEQUENCES) -seed $(SEED)

# Go fuzzes one target at a time.
fuzz:
	@set -e; for package in $$(go list ./...); do \
		targets=$$(go test -list '^Fuzz' $$package); \
		for target in $$(echo "$$targets" | grep '^Fuzz'); do \
			echo "$$package $$target"; \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x $$package; \
		done; \
	done

dist:
	.ci/tools goreleaser
	$(WITH_TOOLS) VERSION=$(VERSION) goreleaser release --snapshot --clean

tools:
	.ci/tools
