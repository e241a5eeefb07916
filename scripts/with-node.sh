#!/usr/bin/env bash
# Runs a command with Node.js 22 or later on the PATH, after installing the packages of a folder's package.json.
#
#   with-node.sh FOLDER COMMAND [ARGUMENT...]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
folder=$1
shift

if ! node -e 'process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)' 2>/dev/null; then
  node=$(NOT_FROM_PATH=1 "$here/conda-tool.sh" node nodejs=22 --print-path)
  PATH=$(dirname "$node"):$PATH
fi
npm install --prefix "$folder" --no-package-lock --no-audit --no-fund --ignore-scripts >&2
exec "$@"
