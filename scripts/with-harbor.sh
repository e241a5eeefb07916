#!/usr/bin/env bash
# Runs a command after installing Harbor, and the linters for its adapter, in the environment $HARBOR_VENV.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
packages=(harbor==0.26.0 ruff==0.17.8 mypy==2.5.0)

export HARBOR_VENV=${XDG_CACHE_HOME:-$HOME/.cache}/bamboo-dev/harbor-venv
if [[ $(cat "$HARBOR_VENV/installed" 2>/dev/null) != "${packages[*]}" ]]; then
  python=$(NOT_FROM_PATH=1 "$here/conda-tool.sh" python3.12 python=3.12 --print-path)
  "$here/conda-tool.sh" uv uv venv --quiet --clear --python "$python" "$HARBOR_VENV" >&2
  "$here/conda-tool.sh" uv uv pip install --quiet --python "$HARBOR_VENV" "${packages[@]}" >&2
  echo "${packages[*]}" >"$HARBOR_VENV/installed"
fi
exec "$@"
