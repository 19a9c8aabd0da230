COMMANDS := ./client/cmd/perceptron ./server/cmd/perceptrond
BUF      := go tool -modfile=internal/tools/go.mod buf
# Extra flags for go test, such as -race.
TESTFLAGS ?=

.PHONY: help build install test lint generate bench

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build perceptron and perceptrond into bin/
	go build -o bin/ $(COMMANDS)

install: ## Install both commands with go install
	go install $(COMMANDS)

test: ## Run the tests, and those that compare runs again on the other back ends
	go test $(TESTFLAGS) ./...
	GODEBUG=cpu.avx512f=off go test $(TESTFLAGS) -count 1 -run Reference ./server
	go test $(TESTFLAGS) -tags purego -run Reference ./server

lint: .cache/golangci-lint ## Check the Go and the proto files
	go vet ./...
	.cache/golangci-lint run ./...
	cd internal/tools && ../../.cache/golangci-lint run ./...
	$(BUF) lint
	$(BUF) format --diff --exit-code

generate: ## Write the protobuf code and the assembly again
	$(BUF) generate
	go generate ./...

bench: ## Run the benchmarks
	go test -run '^$$' -bench . ./...

.cache/golangci-lint: internal/tools/golangci/go.mod
	go build -C internal/tools/golangci -o $(CURDIR)/$@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint
