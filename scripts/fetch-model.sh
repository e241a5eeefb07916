#!/usr/bin/env bash
# Prints the path of a small open model in GGUF form, downloading it from Hugging Face the first time.
#
#   fetch-model.sh SmolLM2|SmolLM3|embeddings
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/bamboo-dev
hub=${HF_ENDPOINT:-https://huggingface.co}

converter=to_gguf.py
case $1 in
  SmolLM2) repo=HuggingFaceTB/SmolLM2-1.7B-Instruct ;;
  SmolLM3) repo=HuggingFaceTB/SmolLM3-3B ;;
  embeddings) repo=sentence-transformers/all-MiniLM-L6-v2 converter=bert_to_gguf.py ;;
esac

say() { echo "$*" >&2; }
served() { curl --silent --fail --head --location --max-time 60 "$hub/$1/resolve/main/$2" >/dev/null; }

# download REPOSITORY FILE TARGET goes on from where an earlier try stopped.
download() {
  [[ -f $3 ]] && return
  local progress=--no-progress-meter
  [[ -t 2 ]] && progress=--progress-bar
  curl "$progress" --fail --location --retry 3 --speed-limit 1000 --speed-time 300 \
    --continue-at - --output "$3.part" "$hub/$1/resolve/main/$2"
  mv "$3.part" "$3"
}

convert() {
  local repo=$1 target=$2 folder=$2.checkpoint venv=$cache/gguf-venv
  if ! "$venv/bin/python" -c 'import gguf' 2>/dev/null; then
    say "Installing the Python package gguf into $venv"
    python3 -m venv --clear "$venv" ||
      "$("$here/conda-tool.sh" python3.12 python=3.12 --print-path)" -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet gguf==0.19.0 >&2
  fi
  mkdir -p "$folder"
  local weights=model.safetensors index=model.safetensors.index.json
  if served "$repo" "$index"; then
    download "$repo" "$index" "$folder/$index"
    weights=$(grep -oE 'model-[0-9]+-of-[0-9]+\.safetensors' "$folder/$index" | sort -u)
  fi
  for file in config.json tokenizer.json tokenizer_config.json $weights; do
    download "$repo" "$file" "$folder/$file"
  done
  say "Converting it to GGUF"
  "$venv/bin/python" "$here/$converter" "$folder" "$target.part" >&2
  mv "$target.part" "$target"
  rm -r "$folder"
}

target=$cache/models/${repo#*/}.gguf
if [[ ! -f $target ]]; then
  if ! served "$repo" config.json; then
    say "$repo cannot be downloaded from $hub. Check the network, or set a provider's key."
    exit 1
  fi
  say "Downloading $repo from Hugging Face into $cache/models"
  convert "$repo" "$target"
fi
echo "$target"
