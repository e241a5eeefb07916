#!/usr/bin/env bash
# Runs every fuzz target in turn, each for the time given (default 30s).
set -uo pipefail
cd "$(dirname "$0")/.."
duration=${1:-30s}

status=0
while IFS=: read -r file target; do
  package=./$(dirname "$file")
  echo "$package $target"
  if ! go test "$package" -run '^$' -fuzz "^$target\$" -fuzztime "$duration" -fuzzminimizetime 2s | tail -n 20; then
    status=1
  fi
done < <(grep -roE --include='*_test.go' '^func Fuzz\w+' internal | sed 's/func //')
exit $status
