#!/usr/bin/env bash
# Runs every fuzz target in turn, each for the time given (default 30s).
set -uo pipefail
cd "$(dirname "$0")/.."
status=0
while IFS=: read -r file target; do
  echo "$(dirname "$file") $target"
  go test "./$(dirname "$file")" -run '^$' -fuzz "^$target\$" -fuzztime "${1:-30s}" -fuzzminimizetime 2s | tail -n 20 || status=1
done < <(grep -roE --include='*_test.go' '^func Fuzz\w+' internal | sed 's/func //')
exit $status
