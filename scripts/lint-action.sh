#!/usr/bin/env bash
# Checks the GitHub Action's scripts with shellcheck, and the workflows in examples/ci with actionlint.
set -euo pipefail
cd "$(dirname "$0")/.."

shellcheck=$(scripts/conda-tool.sh shellcheck shellcheck=0.11.0 --print-path)
actionlint=$(scripts/conda-tool.sh actionlint actionlint=1.7.12 --print-path)
"$shellcheck" --external-sources --source-path=SCRIPTDIR packaging/action/*.sh

# actionlint reads action.yml, and checks inputs and outputs against it, only for an action in the same repository.
# So it gets a repository in which the workflows name this one as ./
repository=$(mktemp -d)
trap 'rm -rf "$repository"' EXIT
mkdir -p "$repository/.git" "$repository/.github/workflows"
cp action.yml "$repository"
module=$(go list -m)
for workflow in examples/ci/*.yml; do
  if [[ $workflow != */gitlab-ci.yml ]]; then
    sed "s|uses: ${module#github.com/}@main|uses: ./|" "$workflow" >"$repository/.github/workflows/${workflow##*/}"
  fi
done
cd "$repository"
"$actionlint" -shellcheck "$shellcheck"

# That proves something only if each workflow now fails without the input that they all use.
sed 's/^  prompt:/  renamed:/' "$OLDPWD/action.yml" >action.yml
for workflow in .github/workflows/*; do
  if [[ $("$actionlint" "$workflow") != *'input "prompt" is not defined'* ]]; then
    echo "actionlint does not check ${workflow##*/} against action.yml; it must use ${module#github.com/}@main" >&2
    exit 1
  fi
done
