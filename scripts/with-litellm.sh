#!/usr/bin/env bash
# Runs a command after installing LiteLLM's proxy and the vendors' Python SDKs in the environment $LITELLM_VENV.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
packages=('litellm[proxy]==1.108.22' anthropic==2.25.0 openai==3.76.1)

export LITELLM_VENV=${XDG_CACHE_HOME:-$HOME/.cache}/bamboo-dev/litellm-venv
if [[ $(cat "$LITELLM_VENV/installed" 2>/dev/null) != "${packages[*]}" ]]; then
  python=$(NOT_FROM_PATH=1 "$here/conda-tool.sh" python3.12 python=3.12 --print-path)
  "$here/conda-tool.sh" uv uv venv --quiet --clear --python "$python" "$LITELLM_VENV" >&2
  "$here/conda-tool.sh" uv uv pip install --quiet --python "$LITELLM_VENV" "${packages[@]}" >&2
  echo "${packages[*]}" >"$LITELLM_VENV/installed"
fi
exec "$@"
