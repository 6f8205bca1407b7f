LINT_VERSION := 2.12.2
LINT_HOME := $(CURDIR)/.tools/$(LINT_VERSION)
LINT := .tools/$(LINT_VERSION)/bin/golangci-lint
NFPM_VERSION := 2.48.0
NFPM := $(CURDIR)/.tools/nfpm-$(NFPM_VERSION)/nfpm
AGENTS := e2e/agents/node_modules/.package-lock.json
DESCRIPTIONS := e2e/githubapi/descriptions/node_modules/.package-lock.json
PEER_TOOLS := $(CURDIR)/.tools/bench/bin
PEER := e2e/bench/peer/node_modules/.package-lock.json

# npm may be among the programs that were installed here.
export PATH := $(PATH):$(CURDIR)/.tools/conda/bin

FUZZTIME := 3m
BENCH := .
STEADY := 1h
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

.PHONY: build dist bench steady test test-tools programs soak fuzz vet lint

# The binary has no cgo. With the same setting, these share what they compile.
build dist bench steady vet lint: export CGO_ENABLED = 0

build:
	go build -o bin/drover ./cmd/drover

dist: $(NFPM)
	rm -rf dist
	go test -count=1 ./internal/ops/dist -nfpm "$(NFPM)"
	go run ./internal/ops/dist/mkdist dist "$(NFPM)" $(PLATFORMS)

# Much of a first run goes to compiling, which is quicker without debug information and with less garbage collection.
# These targets share their flags, so that they share what they compile. The race detector checks unsafe pointers only
# in drover's own code. It does not watch SQLite, which keeps its memory outside Go's.
LIBRARY := -dwarf=false -d=checkptr=0
test vet lint: export GOGC = 400
test vet lint: export GOFLAGS += '-gcflags=all=$(LIBRARY)' '-gcflags=modernc.org/sqlite/lib=$(LIBRARY) -race=false' \
	-gcflags=github.com/drover-sh/drover/...=-dwarf=false
# With so little collection the linter would grow past 5 GB, beside the tests.
lint: export GOMEMLIMIT = 3GiB

# These packages and their tests start no goroutine, so the race detector would only slow them down.
# The end-to-end tests have it in the binary that they drive.
NO_RACE := ./e2e ./internal/audit ./internal/engine/problem ./internal/policy/credentials ./internal/rules/... \
	./internal/notify/chat ./internal/notify/notice ./internal/report/recap ./internal/report/render \
	./internal/review/diff ./internal/review/findings ./internal/review/prompt ./internal/review/reviewrules \
	./internal/schedule/moment ./internal/schedule/schedulerules ./internal/task/taskrules ./internal/task/issue/issuerules
# The end-to-end tests build the binary themselves, which the test cache cannot see.
# Many tests wait for a server or a poll, so more run at once than a small machine has cores.
TEST := go test -count=1 -timeout 30m -vet=off -parallel 4

test: test-tools
	CGO_ENABLED=0 DROVER_E2E_RACE=1 $(TEST) $(NO_RACE)
	GORACE=atexit_sleep_ms=0 $(TEST) -race -p 4 $$(go list ./... | grep -vxF "$$(go list $(NO_RACE))")
	@[ "$$(id -u)" -eq 0 ] || echo "Skipped, since it takes root: PostgreSQL started by root inside a sandbox."

test-tools: programs $(AGENTS) $(DESCRIPTIONS)

programs:
	@e2e/install-tools .tools

soak: export THOROUGH = 1
soak: test
	go test -count=1 -timeout 1h -v ./e2e -run '^TestCrashes|^TestFleetLoses|^TestALandingOutlives' -fleet-rounds 9 -landing-rounds 12 -kills 1000 -real-kills 50 -seed $(or $(SEED),1)

MEASURE := go test ./e2e/bench -run '^$$' -benchtime 1x -timeout 0 -drover "$(CURDIR)/bin/drover"

bench: build $(AGENTS) $(PEER)
	$(MEASURE) -bench '$(BENCH)' -peer-tools "$(PEER_TOOLS)"

steady: build
	$(MEASURE) -bench SteadyLoad -steady $(STEADY)

fuzz:
	@set -e; git grep -Eo '^func Fuzz[A-Za-z]+' -- '*_test.go' | while IFS=' ' read -r file target; do \
		echo "$$target"; go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME); \
	done

vet:
	go vet ./...
	go run ./internal/ops/dist/typecheck

# The linter's cache names files by their full paths, so one that checkouts share reports on files of another.
lint: export GOLANGCI_LINT_CACHE = $(LINT_HOME)/cache
lint: $(LINT)
	$(LINT) run ./...

# These lock files lack the native builds for some platforms, which `npm ci` refuses.
INSTALL_LOCKED := npm install --ignore-scripts --no-save && touch node_modules/.package-lock.json

$(AGENTS): e2e/agents/package-lock.json | programs
	cd e2e/agents && $(INSTALL_LOCKED)

$(DESCRIPTIONS): e2e/githubapi/descriptions/package-lock.json | programs
	cd e2e/githubapi/descriptions && npm ci --ignore-scripts

$(PEER): e2e/bench/peer/package-lock.json | programs
	test -x "$(PEER_TOOLS)/node" || micromamba create -qy -p "$(dir $(PEER_TOOLS))" --override-channels -c conda-forge nodejs=22 bubblewrap socat ripgrep
	cd e2e/bench/peer && $(INSTALL_LOCKED)

$(NFPM):
	GOBIN="$(@D)" go install github.com/goreleaser/nfpm/v2/cmd/nfpm@v$(NFPM_VERSION)

# Building the linter takes minutes, so conda-forge's build is used where it can be had.
$(LINT):
	{ command -v micromamba && micromamba create -qy -p "$(LINT_HOME)" --override-channels -c conda-forge golangci-lint=$(LINT_VERSION); } || \
		GOBIN="$(LINT_HOME)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)
