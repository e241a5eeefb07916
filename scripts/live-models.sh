#!/usr/bin/env bash
# Runs a command with the models that the live tests use, which it downloads if need be. The chat model is served, as
# with-llamacpp.sh describes. The tests of the embedding model and of Ollama start servers of their own.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

LLAMA_SERVER=$("$here/conda-tool.sh" llama-server llama.cpp --print-path)
EMBEDDING_MODEL=$("$here/fetch-model.sh" embeddings)
OLLAMA=$("$here/conda-tool.sh" ollama 'ollama=0.24.0=cpu*' --print-path)
CHAT_MODEL=$("$here/fetch-model.sh" SmolLM2)
export LLAMA_SERVER EMBEDDING_MODEL OLLAMA CHAT_MODEL
exec "$here/with-llamacpp.sh" "$@"
