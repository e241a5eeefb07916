# PROMPT reaches bamboo as it was typed: neither make nor the shell expands it.
override PROMPT := $(value PROMPT)
export PROMPT

# `make lint` runs all of go vet, so the tests skip theirs, which would go over every dependency again.
GO_TEST := go test -vet=off
# A test against another program has inputs that go cannot see, so its result is never reused.
GO_TEST_OUTSIDE := $(GO_TEST) -count=1 -timeout 30m -v
PLATFORMS := darwin/arm64 windows/amd64

.PHONY: build run test test-live test-servers test-model test-peers
.PHONY: lint typecheck cross bench score score-local fuzz snapshot generate freeze

build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/...

run: build
	@scripts/run.sh $(ARGS)

test:
	$(GO_TEST) -race -timeout 20m ./...

test-live: test-servers test-model

# The live tests that need a model are named TestModel*. No others wait for one.
test-servers:
	scripts/live-servers.sh $(GO_TEST_OUTSIDE) -tags live -skip '^TestModel' ./test/live ./test/action ./bench/score $(ARGS)

test-model:
	scripts/live-models.sh $(GO_TEST_OUTSIDE) -tags live -run '^TestModel' ./test/live $(ARGS)

test-peers:
	scripts/with-alertmanager.sh $(GO_TEST_OUTSIDE) -tags peers -run '^TestAlerts' ./test/peers $(ARGS)
	scripts/with-node.sh test/peers $(GO_TEST_OUTSIDE) -tags peers -skip '^Test(Alerts|Toolchains)' ./test/peers $(ARGS)
	scripts/with-toolchains.sh $(GO_TEST_OUTSIDE) -tags peers -run '^TestToolchains' ./test/peers $(ARGS)

# golangci-lint caches its findings by content, with the paths at which it found them. A cache that another checkout
# has filled would report that one's files, and miss their nolint comments if it has gone.
lint:
	go vet -tags live,peers ./...
	GOLANGCI_LINT_CACHE="$(CURDIR)/.cache/golangci-lint" scripts/conda-tool.sh golangci-lint golangci-lint=2.12.2 run
	scripts/with-harbor.sh scripts/lint-python.sh
	scripts/lint-action.sh

typecheck:
	go run ./scripts/typecheck $(PLATFORMS)

cross:
	for os in linux darwin windows; do for arch in amd64 arm64; do \
		echo $$os/$$arch; CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath ./... || exit; done; done

bench: build
	rg=$$(scripts/conda-tool.sh rg ripgrep --print-path) && PATH=$${rg%/*}:$$PATH \
		go test ./bench -run "^$$" -bench . -benchtime 1x -timeout 30m

SCORE = go run ./bench/score -set "$(SET:~%=$(HOME)%)" -tasks "$(TASKS)" $(if $(REFERENCE),-reference) $(or $(BAMBOO),bin/bamboo)

score: build
	$(SCORE) $(ARGS)

score-local: build
	scripts/with-ollama.sh $(SCORE) --jobs 1 --profile bench/score/small.yaml $(ARGS)

fuzz:
	scripts/fuzz.sh $(ARGS)

snapshot:
	scripts/conda-tool.sh goreleaser goreleaser release --snapshot --clean $(ARGS)

generate:
	go test ./internal/profile -run TestSchemaFile -update
	scripts/generate-catalog.sh

freeze:
	go test ./test/released -count=1 -freeze
