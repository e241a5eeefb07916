description: Reviews what has changed since a commit, from several angles at once
inputs:
  base: {description: The commit to compare with, default: HEAD}
  angles: {default: [wrong results and lost data, security, missing tests]}
steps:
  - id: diff
    run: git diff --no-ext-diff --end-of-options {{.inputs.base}} --

  - id: review
    needs: [diff]
    if: .steps.diff.text
    for_each: "{{.inputs.angles}}"
    agent: reviewer
    timeout: 15m
    prompt: |
      Review this change for {{.item}}, and for nothing else.

      {{.steps.diff.text}}

  - id: report
    needs: [review]
    agent: chat
    prompt: |
      Merge these reviews of one change into one list, worst first. Give each finding once, with its file and its fix.

      {{.steps.review.text}}
