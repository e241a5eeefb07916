#!/usr/bin/env bash
# Runs a program from PATH or, failing that, from conda-forge, installing it once.
# NOT_FROM_PATH=1 passes over a version on PATH that will not do.
#
#   conda-tool.sh PROGRAM PACKAGE [ARGUMENT...]
#   conda-tool.sh PROGRAM PACKAGE --print-path
set -euo pipefail
program=$1 package=$2
shift 2

if [[ -n ${NOT_FROM_PATH:-} ]] || ! path=$(command -v "$program"); then
  prefix=${XDG_CACHE_HOME:-$HOME/.cache}/bamboo-dev/conda/$package
  prefix=${prefix//[=*]/-}
  path=$prefix/bin/$program
  if [[ ! -x $path ]]; then
    if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
      echo "$program is not on PATH. Install it, or install micromamba so that it can be fetched from conda-forge." >&2
      exit 1
    fi
    echo "Installing $package from conda-forge into $prefix" >&2
    rm -rf "$prefix"
    "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$package" >&2
  fi
fi

if [[ ${1:-} == --print-path ]]; then
  echo "$path"
else
  exec "$path" "$@"
fi
