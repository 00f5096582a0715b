# The Go toolchain alone builds and tests Weir. The other targets install what they need into .tools.

GOLANGCI_VERSION := 2.12.2
NODE_TOOLS := eslint@9.39.1 @eslint/js@9.39.1 typescript@5.9.3
NODE_BIN := .tools/node/node_modules/.bin
PYTHON := .tools/venv/bin/python
LINTER := .tools/linter/bin/golangci-lint
SCRIPTS := $(shell git ls-files '*.py')
CLUSTER := python3 integration/cluster/cluster.py
export PYTHONDONTWRITEBYTECODE := 1
# A shared cache would replay findings under another clone's paths, where their nolint comments cannot be read.
export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache

.PHONY: build dist test race fuzz lint tools generate launcher cluster cluster-stop integration check-search bench-engine bench-search bench-costs bench-flink bench-autopilot bench-moira bench-service bench-synopses bench-learning bench-patterns bench-tables bench-analytics bench-nodes bench-soak

build:
	CGO_ENABLED=0 go build -o bin/weir ./cmd/weir

# Archives for Linux and macOS: make dist VERSION=v1.2.0. By default the version is what git describe says.
DIST := dist
dist:
	go run ./release -version "$(VERSION)" -out "$(DIST)"

test:
	go test ./...

# The detector makes code ten times as slow, so long tests try fewer cases. By default it also waits a second as each process ends.
race:
	GORACE=atexit_sleep_ms=0 CGO_ENABLED=1 go test -race -short -vet=off -timeout 20m ./...

# Runs each fuzz target in turn, and goes on after a failure. ONLY picks some: make fuzz ONLY='syntax|FuzzLoad' FUZZTIME=30s
FUZZTIME := 5m
fuzz:
	@targets=$$(git grep --untracked -o '^func Fuzz[A-Za-z0-9_]*' -- '*_test.go' | sed 's|[^/]*:func |:|' | grep -E -e '$(ONLY).*') || { echo "no fuzz target matches $(ONLY)"; exit 1; }; \
	for target in $$targets; do \
		echo "$$target"; \
		go test "./$${target%:*}" -run '^$$' -fuzz "^$${target#*:}$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 200x || failed="$$failed $$target"; \
	done; \
	test -z "$$failed" || { echo "failed:$$failed"; exit 1; }

lint: tools
	@unformatted=$$(gofmt -l $$(git ls-files '*.go')); test -z "$$unformatted" || { echo "not formatted: $$unformatted"; exit 1; }
	go vet -tags integration ./...
	go mod tidy -diff
	$(LINTER) run ./...
	$(PYTHON) -m ruff check $(SCRIPTS)
	$(PYTHON) -m ruff format --check $(SCRIPTS)
	$(PYTHON) -m mypy --strict $(SCRIPTS)
	$(NODE_BIN)/eslint --max-warnings 0 internal/page
	$(NODE_BIN)/tsc -p internal/page

tools: .tools/venv/installed $(LINTER) $(NODE_BIN)/eslint

$(NODE_BIN)/eslint:
	npm install --silent --no-audit --no-fund --prefix .tools/node $(NODE_TOOLS)

.tools/venv/installed: benchmarks/requirements.txt
	python3 -m venv .tools/venv
	$(PYTHON) -m pip install --quiet --disable-pip-version-check -r $<
	touch $@

# Building it takes minutes, so conda-forge's build comes first.
$(LINTER):
	micromamba create --yes --quiet --prefix $(CURDIR)/.tools/linter --channel conda-forge golangci-lint=$(GOLANGCI_VERSION) || \
		GOBIN=$(CURDIR)/$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_VERSION)

# Refreshes the schemas and the reference pages from the code that they describe, and the linter's rules from the floors.
generate:
	go test ./internal/floors ./internal/workflow ./internal/expr ./internal/platform -run TestManualIsFresh -rewrite

# Kafka, Flink, Spark, a schema registry, an MQTT broker, PostgreSQL and an S3 server on loopback. They need Java 17, Maven, OpenSSL and micromamba.
cluster:
	$(CLUSTER) start

cluster-stop:
	$(CLUSTER) stop

# Compiles the Java that runs a nest on Flink into the jar that the binary embeds. It needs JDK 17, and Flink from make cluster.
launcher:
	go run ./internal/platform/flink/launcher

# It needs what make cluster does, and curl, Chromium, Prometheus and QEMU. Packages take turns, since some kill the servers that all of them share.
integration:
	$(CLUSTER) run go test -tags integration -timeout 20m -count 1 -p 1 ./integration/...

# Checks every plan, cost, bound and proof of `weir solve` against the known optima.
check-search: build .tools/venv/installed
	for tier in small full medium; do $(PYTHON) ../shared/placement/race.py bin/weir ../shared/placement/corpus/$$tier || exit; done

# The benchmarks start from a store of their own, and leave the user's alone.
bench-engine bench-search bench-flink bench-moira: export WEIR_HOME := $(CURDIR)/benchmarks/data/home

bench-engine: build .tools/venv/installed
	rm -rf "$$WEIR_HOME"
	go build -o bin/generate ./examples/ships/generate
	$(PYTHON) benchmarks/engine.py bin/weir bin/generate benchmarks/data

# FLAGS may pick parts or another fresh seed: make bench-search FLAGS="--only large kdl --seed 8"
bench-search: build .tools/venv/installed
	rm -rf "$$WEIR_HOME"
	$(PYTHON) benchmarks/search.py bin/weir ../shared/placement benchmarks/data/placement $(FLAGS)

# FLAGS may pick parts: make bench-costs FLAGS="--only predictions choices"
bench-costs: build .tools/venv/installed
	go build -o bin/generate ./examples/ships/generate
	go build -o bin/plans ./benchmarks/costs/plans
	$(PYTHON) benchmarks/costs/costs.py bin ../shared/data benchmarks/data/costs $(FLAGS)

# FLAGS may pick a part: make bench-flink FLAGS=engines. The other, link, needs root, iproute2, vde2 and Mosquitto.
bench-flink: build .tools/venv/installed
	rm -rf "$$WEIR_HOME"
	go build -o bin/generate ./examples/ships/generate
	$(PYTHON) benchmarks/platforms.py bin/weir bin/generate benchmarks/data $(FLAGS)

# FLAGS may show one trace's decisions, and leave out the peer's tuning: make bench-autopilot FLAGS="-alone -decisions taxi"
bench-autopilot:
	go run ./benchmarks/autopilot $(FLAGS) ../shared/data/load

# FLAGS may shorten each phase of the load: make bench-moira FLAGS="--phase 40"
bench-moira: build .tools/venv/installed
	rm -rf "$$WEIR_HOME"
	$(PYTHON) benchmarks/moira.py bin/weir benchmarks/data/moira $(FLAGS)

# FLAGS may shorten the load: make bench-service FLAGS="-for 1m"
bench-service: build
	go run ./benchmarks/service $(FLAGS) bin/weir examples/ships/workflow.yaml

# FLAGS may pick a part, or another seed: make bench-synopses FLAGS="-only pairs -seed 2"
bench-synopses:
	go run ./benchmarks/synopses $(FLAGS)

# FLAGS may pick a part: make bench-learning FLAGS="-only river". The others are lasso and kernels.
bench-learning: .tools/venv/installed
	go run ./benchmarks/learning -python $(PYTHON) $(FLAGS)

# FLAGS may pick a part: make bench-patterns FLAGS="-only bytes". The others are flink and forecast.
bench-patterns: build
	go run ./benchmarks/patterns $(FLAGS)

# FLAGS may pick a part, or leave out the generated table: make bench-tables FLAGS="-only mixed -rows 0". The others are radius and tiers.
bench-tables: .tools/venv/installed
	go run ./benchmarks/tables -python $(PYTHON) $(FLAGS)

# FLAGS may pick a part: make bench-analytics FLAGS="-only skab"
bench-analytics: build .tools/venv/installed
	go run ./benchmarks/analytics -python $(PYTHON) $(FLAGS)

# It starts the cluster's three PostgreSQL servers, and leaves them running. FLAGS may pick a part: make bench-nodes FLAGS="-only move"
bench-nodes:
	$(CLUSTER) start postgres postgres2 postgres3
	go run ./benchmarks/nodes $(FLAGS)

# It starts the cluster's Kafka, kills it twice, and leaves it running. FLAGS may shorten the run, or add a leak: make bench-soak FLAGS="-for 4m -leak"
bench-soak: build
	$(CLUSTER) start kafka
	go run ./benchmarks/soak $(FLAGS) bin/weir benchmarks/data
