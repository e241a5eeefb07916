#!/usr/bin/env bash
# Runs a command with the models that the live tests use, which it downloads if need be. The chat model is served, as
# with-llamacpp.sh describes. The test that uses the embedding model starts a server for it.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

LLAMA_SERVER=$("$here/conda-tool.sh" llama-server llama.cpp --print-path)
EMBEDDING_MODEL=$("$here/fetch-model.sh" embeddings)
export LLAMA_SERVER EMBEDDING_MODEL
exec "$here/with-llamacpp.sh" "$@"
