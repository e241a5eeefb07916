#!/usr/bin/env bash
# Runs a command with the servers and clients that the live tests talk to, apart from models. It installs those that
# need no root. PostgreSQL, MariaDB, sshd, tmux, pdftotext and the keyring are the system's, as .ci/run shows.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/bamboo-dev

MCP_PYTHON=$cache/mcp-venv/bin/python
if ! "$MCP_PYTHON" -c 'import mcp' 2>/dev/null; then
  python3 -m venv --clear "$cache/mcp-venv"
  "$MCP_PYTHON" -m pip install --quiet mcp==2.4.1 >&2
fi
TEMPORAL=$("$here/conda-tool.sh" temporal temporalio-cli --print-path)
GOPLS=$("$here/conda-tool.sh" gopls gopls --print-path)
BWRAP=$("$here/conda-tool.sh" bwrap bubblewrap --print-path)
KUBECTL=$(NOT_FROM_PATH=1 "$here/conda-tool.sh" kubectl kubernetes-client --print-path)
export MCP_PYTHON TEMPORAL GOPLS BWRAP KUBECTL

# Debian keeps its database servers off the PATH.
for dir in /usr/lib/postgresql/*/bin /usr/sbin; do
  PATH=$PATH:$dir
done
exec "$here/with-harbor.sh" "$here/with-litellm.sh" "$here/with-node.sh" "$here/../test/live" "$@"
