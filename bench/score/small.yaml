# For a small model on a CPU, at a few tokens a second.
temperature: 0
max_tokens: 500
thinking: none
limits: {iterations: 8, timeout: 4m}
tools: {max_output_bytes: 3000}
