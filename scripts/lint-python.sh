#!/usr/bin/env bash
# Checks the Harbor adapter, and the Python of the live tests. Run it through with-harbor.sh.
set -euo pipefail
cd "$(dirname "$0")/.."
config=bench/harbor/pyproject.toml
export RUFF_CACHE_DIR=.cache/ruff MYPY_CACHE_DIR=.cache/mypy

"$HARBOR_VENV/bin/ruff" check --config "$config" bench/harbor test/live/harbor test/live/sdktypes
"$HARBOR_VENV/bin/ruff" format --diff --config "$config" bench/harbor test/live/harbor test/live/sdktypes
"$HARBOR_VENV/bin/mypy" --config-file "$config" bench/harbor
