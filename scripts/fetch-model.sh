#!/usr/bin/env bash
# Prints the path of a small open model in GGUF form, downloading it from Hugging Face the first time.
# BAMBOO_LOCAL_MODEL picks one of the candidates below; otherwise the first that can be had is used.
# With --embeddings it is an embedding model.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/bamboo-dev
hub=${HF_ENDPOINT:-https://huggingface.co}

# Repository, size of its checkpoint, and its publisher's own GGUF if there is one.
# The 135M model comes last because it is too small to call a tool.
candidates=(
  "Qwen/Qwen3-0.6B                      1.5GB  Qwen3-0.6B-Q8_0.gguf"
  "Qwen/Qwen2.5-0.5B-Instruct           1.0GB  qwen2.5-0.5b-instruct-q8_0.gguf"
  "HuggingFaceTB/SmolLM2-1.7B-Instruct  3.4GB"
  "HuggingFaceTB/SmolLM2-135M-Instruct  0.3GB"
)
wanted=${BAMBOO_LOCAL_MODEL:-}
if [[ -n $wanted ]]; then
  candidates+=("HuggingFaceTB/SmolLM3-3B 6.2GB") # It is too slow on a CPU to get unasked.
fi

converter=to_gguf.py
if [[ ${1:-} == --embeddings ]]; then
  candidates=("sentence-transformers/all-MiniLM-L6-v2 0.1GB")
  converter=bert_to_gguf.py
  wanted=
fi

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

is_wanted() { [[ -z $wanted || $1 == "$wanted" ]]; }
path_of() { echo "$cache/models/${1#*/}.gguf"; }

# One that is here already is preferred to a better one that would have to be downloaded.
for candidate in "${candidates[@]}"; do
  read -r repo _ <<<"$candidate"
  if is_wanted "$repo" && [[ -f $(path_of "$repo") ]]; then
    path_of "$repo"
    exit
  fi
done

mkdir -p "$cache/models"
for candidate in "${candidates[@]}"; do
  read -r repo size gguf <<<"$candidate"
  is_wanted "$repo" || continue
  target=$(path_of "$repo")

  if [[ -n $gguf ]] && served "$repo-GGUF" "$gguf"; then
    say "Downloading $repo-GGUF (under 1GB) from Hugging Face into $cache/models"
    download "$repo-GGUF" "$gguf" "$target"
  elif served "$repo" config.json; then
    say "Downloading $repo ($size) from Hugging Face into $cache/models"
    convert "$repo" "$target"
  else
    say "$repo cannot be downloaded here"
    continue
  fi
  echo "$target"
  exit
done
say "No model could be downloaded from $hub. Check the network and BAMBOO_LOCAL_MODEL, or set a provider's key."
exit 1
