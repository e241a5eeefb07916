#!/usr/bin/env bash
# Rewrites the table of models from the latest LiteLLM. Its wheel is only downloaded and read, never run.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

python3 -m pip download --quiet --no-deps --only-binary :all: --dest "$scratch" litellm
go run ./scripts/catalog "$scratch"/litellm-*.whl >"$scratch/table.go"
cp "$scratch/table.go" internal/provider/catalog_table.go
