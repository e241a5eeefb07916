# Fixes the failing tests of a branch for about a dollar at most, and proposes the fix as a pull request.
#
# The agent works on a copy. Its changes are taken only if none is to a test, and the tests then pass in the original.
# For another language, change the three variables below, the --deny rules and the steps that set up Go.
name: Fix the tests
on: workflow_dispatch
permissions: {}
env:
  TEST_COMMAND: go test -count=1 ./...
  # Regular expressions for paths. Only sources may change, and of those, no test.
  SOURCES: \.go$
  TESTS: _test\.go$|(^|/)testdata/

jobs:
  fix:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      # The agent can write Go's caches, so they are not saved for other runs.
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache: false

      - name: Download the dependencies, since the sandbox has no network
        run: go mod download

      - name: Make the agent's copy
        run: git clone --quiet --no-hardlinks . "$RUNNER_TEMP/copy"

      - uses: bamboo/bamboo@main
        id: bamboo
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        with:
          working-directory: ${{ runner.temp }}/copy
          prompt: >-
            `${{ env.TEST_COMMAND }}` fails. Fix the cause in the source code.
            Do not add, change, delete or skip a test. If a test is wrong, give up and say why.
          args: |
            --max-cost 1.00 --timeout 20m
            --verify "${{ env.TEST_COMMAND }}"
            --deny 'edit(*_test.go)' --deny 'edit(**/testdata/**)'

      # A script gets past a rule, and can alter the copy's .git. So the original's .git says what has changed.
      - name: Take the changes, unless one is to a test
        run: |
          git --work-tree="$RUNNER_TEMP/copy" add --all
          git diff --cached --no-renames --name-only -z >"$RUNNER_TEMP/changed"
          git diff --cached --no-renames --binary >"$RUNNER_TEMP/fix.patch"
          git reset --quiet
          while IFS= read -r -d '' path; do
            if [[ ! $path =~ $SOURCES || $path =~ $TESTS ]]; then
              echo "::error::The agent changed ${path@Q}, which is a test or is no source. Nothing was taken."
              exit 1
            fi
          done <"$RUNNER_TEMP/changed"
          if [[ ! -s $RUNNER_TEMP/fix.patch ]]; then
            echo "::error::The agent changed nothing, so there is no fix to propose."
            exit 1
          fi
          git apply "$RUNNER_TEMP/fix.patch"

      # The code is now the agent's, so it runs in the sandbox, and what it prints stays inside JSON.
      - name: Run the original tests
        run: |
          call=$(jq -cn '{command: env.TEST_COMMAND, timeout: 600}')
          if ! TMPDIR=$(mktemp -d) bamboo tools call shell "$call" --output json >"$RUNNER_TEMP/tests.json"; then
            echo "::error::The original tests fail with the fix: $(jq .output "$RUNNER_TEMP/tests.json")"
            exit 1
          fi

      - uses: actions/upload-artifact@v4
        with:
          name: fix
          path: ${{ runner.temp }}/fix.patch

  # Only this job can write, and it runs none of the agent's code.
  propose:
    needs: fix
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5

      - uses: actions/download-artifact@v5
        with:
          name: fix
          path: ${{ runner.temp }}

      - name: Open a pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          branch=bamboo/fix-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT
          git switch --create "$branch"
          git apply --index "$RUNNER_TEMP/fix.patch"
          git -c user.name=bamboo -c user.email=bamboo@example.invalid commit --message "Fix the failing tests"
          git push origin "$branch"
          gh pr create --base "$GITHUB_REF_NAME" --head "$branch" --title "Fix the failing tests" \
            --body "A model wrote this change. The tests pass and are untouched, but read it before you merge it."
