#!/usr/bin/env bash
# Runs a command beside llama.cpp's llama-server and SmolLM2, which it sets up if need be.
# The command finds the server in LLAMACPP_BASE_URL and the model in BAMBOO_MODEL.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

server=$("$here/conda-tool.sh" llama-server llama.cpp --print-path)
model=$("$here/fetch-model.sh" SmolLM2)
name=$(basename "$model" .gguf)

log=$(mktemp)
pid=

stop_server() {
  if [[ -n $pid ]]; then
    kill "$pid" 2>/dev/null || true
    wait "$pid" || true
    pid=
  fi
}
trap 'stop_server; rm -f "$log"' EXIT

# A port that nothing listens on is found by letting the server try: it exits if the port is taken.
echo "Starting llama-server with $name" >&2
deadline=$((SECONDS + 300))
for _ in 1 2 3; do
  port=$((20000 + RANDOM % 10000))
  "$server" --model "$model" --alias "$name" --host 127.0.0.1 --port "$port" --ctx-size 8192 --parallel 1 \
    --temp 0 --jinja --chat-template-file "$here/smollm2.jinja" </dev/null >"$log" 2>&1 &
  pid=$!

  while kill -0 "$pid" 2>/dev/null && ((SECONDS < deadline)); do
    if grep -q "is listening on" "$log"; then
      LLAMACPP_BASE_URL=http://127.0.0.1:$port/v1 BAMBOO_MODEL=llamacpp/$name "$@"
      exit
    fi
    sleep 0.2
  done
  stop_server
done
echo "llama-server did not start:" >&2
tail -n 20 "$log" >&2
exit 1
