name: Ask bamboo
on:
  workflow_dispatch:
    inputs:
      question:
        required: true
permissions:
  contents: read
jobs:
  ask:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: bamboo/bamboo@main
        id: bamboo
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        with:
          prompt: ${{ inputs.question }}
          args: --max-cost 0.50 --timeout 10m
      - name: Use the answer
        env:
          ANSWER: ${{ steps.bamboo.outputs.answer }}
        run: printf '%s\n' "$ANSWER" >answer.md
