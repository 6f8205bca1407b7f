LINT_VERSION := v2.15.0
LINT := .tools/$(LINT_VERSION)/golangci-lint
AGENTS := e2e/agents/node_modules/.package-lock.json

.PHONY: build test vet lint

build:
	CGO_ENABLED=0 go build -trimpath -o bin/drover ./cmd/drover

# The end-to-end tests build the binary themselves, which the test cache cannot see.
test: $(AGENTS)
	go test -race -count=1 -timeout 15m ./...

vet:
	go vet ./...
	GOOS=darwin go vet ./...

lint: $(LINT)
	$(LINT) run ./...

$(AGENTS): e2e/agents/package-lock.json
	cd e2e/agents && npm ci --ignore-scripts

$(LINT):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
