COMMANDS := ./client/cmd/perceptron ./server/cmd/perceptrond
BUF      := go tool -modfile=internal/dev/tools/go.mod buf
RELEASED := internal/dev/tools/released
APIDIFF  := go tool -modfile=internal/dev/tools/go.mod apidiff -m
PYTHON   := .cache/python/bin/python
PIP      := $(PYTHON) -m pip --quiet --disable-pip-version-check
NODE     := client/typescript
PAGE     := client/internal/web
# Extra flags for go test, such as -race.
TESTFLAGS ?=
# Flags for the benchmark, such as -only pocket -seed 7.
BENCHFLAGS ?=

.PHONY: help build install test enumerate interop page packages editable cross lint compatible baseline generate pictures bench load
.DELETE_ON_ERROR:

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build perceptron and perceptrond into bin/
	go build -o bin/ $(COMMANDS)

install: ## Install both commands with go install
	go install $(COMMANDS)

test: ## Run the tests, and those that compare runs again on the other back ends
	go test $(TESTFLAGS) ./...
	GODEBUG=cpu.avx512f=off go test $(TESTFLAGS) -count 1 -run 'Reference|Recorded' ./server ./internal/ml/...
	go test $(TESTFLAGS) -tags purego -run 'Reference|Recorded|Enumeration' ./server ./internal/ml/... ./internal/proof/fewest

enumerate: ## Check the proofs of the fewest errors against enumeration, on 100,000 sets
	go test ./internal/proof/fewest -v -run Enumeration -sets 100000

interop: build .cache/grpcurl ## Test grpcurl, a proxy and killed daemons (needs jq, haproxy, PostgreSQL)
	go test -tags interop -count 1 ./internal/dev/interop

page: build $(PAGE)/node_modules ## Test the page in a browser (needs node, chromium)
	npm --prefix $(PAGE) test

packages: build .cache/python/ready $(NODE)/node_modules ## Install the Python and TypeScript packages elsewhere, and test them (needs node, openssl)
	internal/dev/tools/test-packages

editable: .cache/python/ready ## Install the Python package in .cache/python, from where it lies
	$(PIP) install --root-user-action ignore --no-build-isolation --no-deps --no-index --editable client/python

cross: ## Test arm64 and 32 bits for the same answers (needs qemu-user), and build for macOS and Windows
	CGO_ENABLED=0 GOARCH=arm64 go test -exec qemu-aarch64 -run 'Reference|Recorded|Backend|Summation|LowerBound|WorkedByHand|Seeded|Enumeration' \
		./server ./internal/ml/... ./internal/proof/fewest
	[ $$(go env GOHOSTARCH) != amd64 ] || CGO_ENABLED=0 GOARCH=386 go test ./client/internal/table ./internal/label
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build $(COMMANDS)
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 go build $(COMMANDS)
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 go vet ./client ./client/internal/cli ./client/internal/live

lint: .cache/golangci-lint editable $(NODE)/node_modules $(PAGE)/node_modules ## Check the Go, proto, Python, TypeScript and the page
	go vet -tags interop ./...
	.cache/golangci-lint run --build-tags interop ./...
	cd internal/dev/tools && ../../../.cache/golangci-lint run ./...
	$(BUF) lint
	$(BUF) format --diff --exit-code
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check client internal
	$(PYTHON) -m mypy
	npm --prefix $(NODE) run --silent prepare
	npm --prefix $(NODE) run --silent lint
	npm --prefix $(PAGE) run --silent lint

# A newer format and a new RPC break no program that follows the docs, though apidiff lists them.
compatible: ## Check that the proto and Go APIs keep all that the last release had
	$(BUF) breaking --against $(RELEASED)/proto.binpb
	mkdir -p .cache
	$(APIDIFF) -incompatible $(RELEASED)/go.api $$(go list -m) >.cache/go.changes 2>.cache/go.log || { cat .cache/go.log; false; }
	! grep -Ev 'client\.ModelVersion: value changed|\.PerceptronService(Client|Server)\.\w+: added$$' .cache/go.changes

baseline: ## At a release, record its APIs for `make compatible`
	$(BUF) build --exclude-source-info --output $(RELEASED)/proto.binpb
	GOFLAGS=-trimpath $(APIDIFF) -w $(RELEASED)/go.api $$(go list -m)

generate: ## Write the protobuf code, the API reference and the assembly again
	$(BUF) generate
	go generate ./...

pictures: build $(PAGE)/node_modules ## Draw the README's pictures again
	bin/perceptron train --example iris --positive setosa --features sepal_length,sepal_width --standardize --rate 0.1 \
		--weights=1,1 --bias=-9 --every 1 --plot docs/training.gif >/dev/null
	bin/perceptron capacity --points 2:100:2 --dim 5,25 --trials 400 --plot docs/capacity.png >/dev/null
	node $(PAGE)/test/picture.js docs/playground.png

bench: build editable .cache/text/emails ## Measure the product beside scikit-learn, numpy, scipy and Vowpal Wabbit
	go run ./internal/dev/bench $(BENCHFLAGS)

load: build ## Run 200 streams for a minute, then 1,000 stalled watchers, and check them
	go run ./internal/dev/load

.cache/golangci-lint: internal/dev/tools/golangci/go.mod
	go build -C internal/dev/tools/golangci -o $(CURDIR)/$@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint

.cache/grpcurl:
	GOBIN=$(CURDIR)/.cache go install github.com/fullstorydev/grpcurl/cmd/grpcurl@v1.9.3

.cache/python/ready: internal/dev/tools/python-env
	internal/dev/tools/python-env $(CURDIR)/$(@D)
	touch $@

.cache/text/emails: internal/dev/tools/text-bench
	internal/dev/tools/text-bench $(CURDIR)/$(@D)
	touch $@

%/node_modules: %/package-lock.json
	npm --prefix $* ci --ignore-scripts --no-audit --no-fund
	touch $@
