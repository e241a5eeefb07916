#!/usr/bin/env bash
# `make run`: gives $PROMPT to the configured model or, if there is none, to a small local one.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
bamboo=$here/../bin/bamboo

if [[ -z ${PROMPT:-} ]]; then
  echo "Give a task: make run PROMPT='Read the file LICENSE and tell me which license it is.'" >&2
  exit 2
fi
# Any other fault of the set-up is for the run itself to report.
if [[ $("$bamboo" models --selected "$@" 2>&1 || true) != *"no model is set up"* ]]; then
  exec "$bamboo" run "$@" -- "$PROMPT"
fi

cat >&2 <<TEXT
No model is set up, so this run uses a small local one. It shows the machinery and is too weak for
real work; for that, set ANTHROPIC_API_KEY or OPENAI_API_KEY. The first time, this downloads
Ollama from conda-forge (unless it is on PATH) and a model of 6.2GB from
Hugging Face, into ${XDG_CACHE_HOME:-$HOME/.cache}/bamboo-dev. Ctrl-C stops it.

TEXT
exec "$here/with-ollama.sh" "$bamboo" run --max-iterations 8 --max-tokens 1024 --thinking none "$@" -- "$PROMPT"
