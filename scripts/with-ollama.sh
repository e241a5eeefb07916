#!/usr/bin/env bash
# Runs a command beside an Ollama of its own, with SmolLM3-3B, which it sets up if need be.
# The command finds the server in OLLAMA_HOST and the model in BAMBOO_MODEL.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/bamboo-dev

ollama=$("$here/conda-tool.sh" ollama 'ollama=0.24.0=cpu*' --print-path)
model=$("$here/fetch-model.sh" SmolLM3)
name=$(basename "$model" .gguf | tr '[:upper:]' '[:lower:]')

scratch=$(mktemp -d)
pid=
stop_server() {
  if [[ -n $pid ]]; then
    kill "$pid" 2>/dev/null || true
    wait "$pid" || true
  fi
  rm -r "$scratch"
}
trap stop_server EXIT

# It keeps its key and its models under its home, so the user's own Ollama is left alone. Port 0 is any free one.
echo "Starting Ollama with $name" >&2
mkdir -p "$cache/ollama"
HOME=$cache/ollama OLLAMA_MODELS=$cache/ollama/models OLLAMA_HOST=127.0.0.1:0 OLLAMA_NO_CLOUD=1 \
  OLLAMA_NUM_PARALLEL=1 "$ollama" serve </dev/null >"$scratch/log" 2>&1 &
pid=$!

deadline=$((SECONDS + 60))
until address=$(grep -osE 'Listening on [0-9.]+:[0-9]+' "$scratch/log"); do
  if ! kill -0 "$pid" 2>/dev/null || ((SECONDS > deadline)); then
    echo "Ollama did not start:" >&2
    tail -n 20 "$scratch/log" >&2
    exit 1
  fi
  sleep 0.1
done
export OLLAMA_HOST=http://${address##* }

# Importing reads the whole model, so it is done only when the model or its template is new.
cat >"$scratch/Modelfile" <<MODELFILE
FROM "$model"
PARAMETER stop <|im_end|>
TEMPLATE """$(<"$here/smollm3.gotmpl")
"""
MODELFILE
if ! cmp -s "$scratch/Modelfile" "$cache/ollama/$name.Modelfile"; then
  if ! "$ollama" create "$name" --file "$scratch/Modelfile" >"$scratch/log.create" 2>&1; then
    tail -n 5 "$scratch/log.create" >&2
    exit 1
  fi
  cp "$scratch/Modelfile" "$cache/ollama/$name.Modelfile"
fi

BAMBOO_MODEL=ollama/$name BAMBOO_TEMPERATURE=${BAMBOO_TEMPERATURE:-0} \
  BAMBOO_CONTEXT_WINDOW=${BAMBOO_CONTEXT_WINDOW:-8192} "$@"
