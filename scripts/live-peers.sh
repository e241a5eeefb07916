#!/usr/bin/env bash
# Runs a command with the programs that the live tests talk to, which it installs if need be.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/bamboo-dev

# The MCP conformance runner needs Node.js 22.
if ! node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)' 2>/dev/null; then
  node=$(NOT_FROM_PATH=1 "$here/conda-tool.sh" node nodejs=22 --print-path)
  PATH=$(dirname "$node"):$PATH
fi
npm install --prefix "$here/../test/live" --no-package-lock --no-audit --no-fund --ignore-scripts >&2

export MCP_PYTHON=$cache/mcp-venv/bin/python
if ! "$MCP_PYTHON" -c 'import mcp' 2>/dev/null; then
  python3 -m venv --clear "$cache/mcp-venv"
  "$MCP_PYTHON" -m pip install --quiet mcp==2.4.1 >&2
fi

LLAMA_SERVER=$("$here/conda-tool.sh" llama-server llama.cpp --print-path)
EMBEDDING_MODEL=$("$here/fetch-model.sh" --embeddings)
TEMPORAL=$("$here/conda-tool.sh" temporal temporalio-cli --print-path)
export TEMPORAL LLAMA_SERVER EMBEDDING_MODEL

# Debian keeps its database servers off the PATH.
for dir in /usr/lib/postgresql/*/bin /usr/sbin; do
  PATH=$PATH:$dir
done
exec "$@"
