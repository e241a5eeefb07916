# For a small model on a CPU, at a few tokens a second: two short replies, and no closing summary.
max_tokens: 200
thinking: none
hooks:
  postIteration:
    - command: if grep -q '"iteration":2'; then echo two steps >&2; exit 2; fi
