//go:build unix

package main

import (
	"os"
	"path/filepath"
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
	includes(t, r.expect(0, "usage"), "$0.0500", "2 sessions still running")
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	has(t, r.expect(0, "sessions", "list", "--origin", "user", "-o", "json"), "#.cost_usd", "[0.05]")
	r.expect(0, append(flags, "-c")...)
	has(t, r.expect(0, "usage", "--by", "folder", "-o", "json"), "#.cost_usd", "[0.053]")

	sessions := r.expect(0, "sessions", "list", "-o", "json")
	helper := gjson.Get(sessions, `#(origin=="agent").id`).String()
	has(t, r.expect(0, "sessions", "show", helper, "-o", "json"), "turns.#.cost_usd", "[0.04]")

	r.expect(0, "sessions", "rm", helper)
	shown := r.expect(0, "sessions", "show", "-o", "json")
	has(t, shown, "turns.#.status", `["unfinished","ok"]`)
	has(t, shown, "turns.#.cost_usd", "[0.05,0.003]")
}

// The files under testdata/usage-v1 have the first form of usage records and totals, and must never be regenerated.
// They are a session with a sub-agent, a killed turn and a turn with no price, and the session of a cron job.
func TestUsageVersion1StillCounts(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	must(t, os.CopyFS(r.useDataFolder(), os.DirFS("../../testdata/usage-v1")))

	byModel := r.expect(0, "usage", "--by", "model", "-o", "json")
	has(t, byModel, "#.key", `["anthropic/top","anthropic/helper","anthropic/odd"]`)
	has(t, byModel, "#.runs", "[3,1,1]")
	has(t, byModel, "#.cost_usd", "[0.014,0.004,null]")
	byJob := r.expect(0, "usage", "--by", "job", "-o", "json")
	has(t, byJob, "#.key", `["","morning"]`)
	has(t, byJob, "#.known_cost_usd", "[0.012,0.006]")

	// The replies came soon after 07:00 UTC.
	r.env = append(r.env, "TZ=Pacific/Honolulu")
	has(t, r.expect(0, "usage", "-o", "json"), "#.key", `["2026-12-30"]`)
}

func TestOlderJournalsCountAsFarAsTheyCan(t *testing.T) {
	t.Parallel()
	r := newRig(t, reading(1000, modeltest.Turn{Text: "Done"}))
	r.write("team.yaml", pricedTeam)
	data := r.useDataFolder()
	must(t, os.CopyFS(data, os.DirFS("../../testdata/data-v1")))

	// Two turns ended, and the third was killed.
	includes(t, r.expect(0, "usage"), "$0.0164", "1 session counted without a killed turn")
	has(t, r.expect(0, "sessions", "list", "-o", "json"), "#.cost_usd", "[0.016376]")

	r.expect(0, "run", "-r", "v1", "--profile", "team.yaml", "go on")
	includes(t, r.expect(0, "usage"), "$0.0174", "1 session counted without a killed turn")
	has(t, r.expect(0, "sessions", "list", "-o", "json"), "#.cost_usd", "[0.017376]")

	// Only cron's own log says which job this session was for.
	must(t, os.CopyFS(data, os.DirFS("../../testdata/ops-v1")))
	const ofAJob = `{"type":"session","version":1,"origin":"cron"}
{"type":"turn"}
{"type":"end","status":"ok","usage":{"input_tokens":7},"cost_usd":2}
`
	must(t, os.WriteFile(filepath.Join(data, "sessions", "1910def2f22ebb0b.jsonl"), []byte(ofAJob), 0o600))
	has(t, r.expect(0, "sessions", "list", "--origin", "cron", "-o", "json"), "#.job", `["morning"]`)
	has(t, r.expect(0, "usage", "--by", "job", "-o", "json"), `#(key=="morning").cost_usd`, "2")
}

func TestREPLCountsACompactionAndNamesAnotherProfile(t *testing.T) {
	t.Parallel()
	r := newRig(t,
		reading(1000, shell("echo seen")),
		reading(2000, modeltest.Turn{Text: "Reviewed"}),
		reading(4000, modeltest.Turn{Text: "The summary"}))
	result := resultIn(t, []byte(r.expect(0, "run", "--profile", "reviewer", "-o", "json", "look")))

	term := r.terminal()
	term.then("", "% context")
	term.then("/resume "+result.Session+"\r", "profile reviewer", "resumed session")
	term.then("/compact\r", "compacted from")
	term.then("/exit\r", "To resume")
	must(t, term.cmd.Wait())
	has(t, r.expect(0, "usage", "--by", "model", "-o", "json"), "#.usage.input_tokens", "[7000]")
}
