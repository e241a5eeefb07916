//go:build unix

package main

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// pricedTeam prices a million tokens of input at $1 for the agent and $2 for its helper, and output at nothing.
const pricedTeam = `
model: anthropic/top
models:
  anthropic/top: {price: {input: 1, output: 0}}
  anthropic/helper: {price: {input: 2, output: 0}}
agents:
  helper: {model: anthropic/helper}
`

// reading is a reply that reports so many tokens of input.
func reading(tokens int, reply modeltest.Turn) modeltest.Turn {
	reply.Input = tokens
	return reply
}

// has checks the value at a gjson path in what a command printed.
func has(t *testing.T, output, path, want string) {
	t.Helper()
	if got := gjson.Get(output, path).Raw; got != want {
		t.Errorf("%s is %s, want %s, in %s", path, got, want, output)
	}
}

func TestAKillLosesNoUsage(t *testing.T) {
	t.Parallel()
	delegate := modeltest.Turn{Calls: []modeltest.Call{{Name: "agent", Args: `{"agent":"helper","prompt":"wait"}`}}}
	r := newRig(t,
		reading(10_000, delegate),
		reading(20_000, shell("echo once >ran; sleep 600")),
		reading(3000, modeltest.Turn{Text: "Done"}))
	r.write("team.yaml", pricedTeam)
	flags := []string{"run", "--profile", "team.yaml", "-m", "anthropic/top"}
	cmd := r.start(append(flags, "go")...)
	r.await("ran")
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	r.expect(0, append(flags, "-c")...)

	sessions := r.expect(0, "sessions", "list", "-o", "json")
	helper := gjson.Get(sessions, `#(origin=="agent").id`).String()
	has(t, r.expect(0, "sessions", "show", helper, "-o", "json"), "turns.#.cost_usd", "[0.04]")

	r.expect(0, "sessions", "rm", helper)
	shown := r.expect(0, "sessions", "show", "-o", "json")
	has(t, shown, "turns.#.status", `["unfinished","ok"]`)
	has(t, shown, "turns.#.cost_usd", "[0.05,0.003]")
}
