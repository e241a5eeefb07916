# For a small model on a CPU, at a few tokens a second.
max_tokens: 500
thinking: none
limits: {iterations: 8, timeout: 4m}
