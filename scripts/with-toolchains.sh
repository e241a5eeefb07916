#!/usr/bin/env bash
# Runs a command with the package tools that test/peers tries on the PATH, after installing them once.
# They are put outside the home folder, because the tests also run them as another user.
# Go, a JDK, Maven, Node.js and a C compiler are the machine's own.
#
#   with-toolchains.sh COMMAND [ARGUMENT...]
set -euo pipefail
umask 022
tools=${BAMBOO_PEER_TOOLS:-/var/tmp/bamboo-peer-tools-$UID}

mkdir -p "$tools/bin"
if [[ -L $tools || ! -O $tools ]]; then
  echo "$tools is not yours. Name another folder in BAMBOO_PEER_TOOLS." >&2
  exit 1
fi

# from_conda FOLDER ARGUMENT...
from_conda() {
  local prefix=$tools/$1 conda
  shift
  if [[ -e $prefix/.installed ]]; then
    return
  fi
  if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "Install micromamba, so that the package tools can be fetched from conda-forge." >&2
    exit 1
  fi
  echo "Installing $* from conda-forge into $prefix" >&2
  rm -rf "$prefix"
  "$conda" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
  touch "$prefix/.installed"
}

# from_npm FOLDER PACKAGE
from_npm() {
  local prefix=$tools/$1
  if [[ -e $prefix/.installed ]]; then
    return
  fi
  echo "Installing $2 with npm into $prefix" >&2
  npm install --global --prefix "$prefix" --no-audit --no-fund "$2" >&2
  touch "$prefix/.installed"
}

# expose PROGRAM [NAME] puts one program on the PATH, without the rest of its folder.
expose() {
  ln -sfn "$tools/$1" "$tools/bin/${2:-${1##*/}}"
}

from_conda python python=3.12 pip uv pre-commit
from_conda gradle --no-deps gradle=9
from_conda maven --no-deps maven=3.9
from_conda rust rust
from_npm pnpm pnpm@10
from_npm pnpm-latest pnpm@12
from_npm yarn yarn@1
from_npm yarn-berry @yarnpkg/cli-dist@4

for program in python/bin/{python3,pip3,uv,uvx,pre-commit} rust/bin/{cargo,rustc,rustdoc} gradle/bin/gradle; do
  expose "$program"
done
expose maven/bin/mvn mvn-3.9
expose pnpm/bin/pnpm pnpm-10
expose pnpm-latest/bin/pnpm
expose yarn/bin/yarn
expose yarn-berry/bin/yarn yarn-berry

PATH=$tools/bin:$PATH exec "$@"
