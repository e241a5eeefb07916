#!/usr/bin/env bash
# Builds bamboo from the action's own checkout, and puts it, and nothing else, on the PATH of the job's later steps.
set -euo pipefail
# shellcheck source=log.sh
source "$GITHUB_ACTION_PATH/packaging/action/log.sh"

fail() {
  annotate error "$1"
  exit 1
}

if [[ ${RUNNER_OS:-} == Windows ]]; then
  fail "bamboo has no sandbox on Windows; use a Linux runner."
fi
if ! command -v jq >/dev/null; then
  fail "jq is not on the PATH; install it in an earlier step."
fi

# Each version of the action that a job uses has its own checkout, and so its own folder here.
read -r checkout_id _ < <(cksum <<<"$GITHUB_ACTION_PATH")
folder=$RUNNER_TEMP/bamboo-$checkout_id

# A second use in one job must not build again, because the first agent could write Go's caches.
if [[ ! -x $folder/bamboo ]]; then
  if ! command -v go >/dev/null; then
    fail "Go is not on the PATH; add actions/setup-go as an earlier step. Any version from 1.21 on will do."
  fi

  # An older Go fetches the one that go.mod names, for this command alone. What the job has set for its own builds,
  # such as another platform or its C compiler, is overridden.
  if ! env -u GOROOT -u GOOS -u GOARCH -u GOEXPERIMENT \
    CGO_ENABLED=0 GOTOOLCHAIN=auto GOWORK=off GOFLAGS='-buildvcs=false -trimpath' \
    go build -C "$GITHUB_ACTION_PATH" -o "$folder/bamboo" ./cmd/bamboo; then
    fail "bamboo could not be built; it needs Go 1.21 or later, and a way to Go's module proxy."
  fi
fi

echo "$folder" >>"$GITHUB_PATH"
echo "program=$folder/bamboo" >>"$GITHUB_OUTPUT"
