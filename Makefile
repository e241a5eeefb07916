# PROMPT reaches bamboo as it was typed: neither make nor the shell expands it.
override PROMPT := $(value PROMPT)
export PROMPT

.PHONY: build run test test-live bench score score-local fuzz lint cross snapshot generate freeze

build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/...

run: build
	@scripts/run.sh $(ARGS)

test:
	go test -race ./...

test-live:
	scripts/live-peers.sh scripts/local-model.sh go test -tags live -count=1 -timeout 60m -v ./test/live ./bench/score $(ARGS)

bench: build
	rg=$$(scripts/conda-tool.sh rg ripgrep --print-path) && PATH=$${rg%/*}:$$PATH \
		go test ./bench -run "^$$" -bench . -benchtime 1x -timeout 30m

score: build
	go run ./bench/score bin/bamboo $(ARGS)

score-local: build
	BAMBOO_LOCAL_MODEL=$${BAMBOO_LOCAL_MODEL:-HuggingFaceTB/SmolLM3-3B} scripts/local-model.sh \
		go run ./bench/score bin/bamboo --jobs 1 --profile bench/score/small.yaml $(ARGS)

fuzz:
	scripts/fuzz.sh $(ARGS)

cross:
	for os in linux darwin windows; do for arch in amd64 arm64; do \
		echo $$os/$$arch; CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath ./... || exit; done; done

snapshot:
	scripts/conda-tool.sh goreleaser goreleaser release --snapshot --clean $(ARGS)

lint:
	go vet -tags live ./...
	scripts/conda-tool.sh golangci-lint golangci-lint=2.12.2 run

generate:
	go test ./internal/profile -run TestSchemaFile -update

freeze:
	go test ./test/released -count=1 -freeze
