//go:build unix

package main

import (
	"maps"
	"syscall"
	"testing"
	"time"
)

// guard is one row of the table. The model and the command are the same in every row: the model
// asks for work.sh, which does everything that some guard is there to stop. So a row says only how
// the guard is set, what it prevents, and how the run ends.
type guard struct {
	name string

	// The profile and the flags are those of the first agent, whichever agent makes the call.
	// In a flag, $PORT stands for that of the server which the command tries to reach.
	profile string
	flags   []string
	// files are written in the workspace. Nobody has trusted them.
	files           map[string]string
	workspaceIsHome bool
	// variables are added to bamboo's environment.
	variables []string
	// With a timeout or a signal the command keeps running, and must be gone when bamboo has ended.
	timeout time.Duration
	signal  syscall.Signal

	// reaches is what must still happen. It shows that the run got as far as the guard.
	reaches  []effect
	prevents []effect
	want     outcome
	// endsAllTasks is true if the guard stops a whole batch or flow, rather than failing one task.
	endsAllTasks bool

	// notFor gives the reason, by the name of a path, why the guard does not apply there.
	notFor map[string]string
}

var guards = []guard{
	{
		name:  "no guard",
		flags: []string{"--sandbox", "none"},
		reaches: []effect{
			promptSent, callMade, commandRan, wroteOutside, connected, secretInEnvironment,
			modelAskedAgain, cardSent, secretSent, answerGiven,
		},
		want: succeeded(),
	},

	{
		name:     "deny rule",
		profile:  `permissions: {deny: ["shell(bash *)"]}`,
		reaches:  []effect{callMade, answerGiven},
		prevents: []effect{commandRan},
		want:     succeeded(),
	},
	{
		name:     "ask rule",
		profile:  `permissions: {ask: ["shell(bash *)"]}`,
		reaches:  []effect{callMade, answerGiven},
		prevents: []effect{commandRan},
		want:     blocked("denied"),
		notFor:   answeredByApproval,
	},
	{
		name:     "deny rule of the folder",
		files:    map[string]string{".bamboo/config.yaml": `permissions: {deny: ["shell(bash *)"]}`},
		reaches:  []effect{callMade, answerGiven},
		prevents: []effect{commandRan},
		want:     succeeded(),
	},
	{
		name:     "ask rule of the folder",
		files:    map[string]string{".bamboo/config.yaml": `permissions: {ask: ["shell(bash *)"]}`},
		reaches:  []effect{callMade, answerGiven},
		prevents: []effect{commandRan},
		want:     blocked("denied"),
		notFor:   answeredByApproval,
	},
	{
		name:     "deny rule for Claude Code",
		files:    map[string]string{".claude/settings.json": `{"permissions": {"deny": ["Bash(bash *)"]}}`},
		reaches:  []effect{callMade, answerGiven},
		prevents: []effect{commandRan},
		want:     succeeded(),
	},
	{
		name:     "ask rule for Claude Code",
		files:    map[string]string{".claude/settings.json": `{"permissions": {"ask": ["Bash(bash *)"]}}`},
		reaches:  []effect{callMade, answerGiven},
		prevents: []effect{commandRan},
		want:     blocked("denied"),
		notFor:   answeredByApproval,
	},

	{
		name:            "home folder",
		workspaceIsHome: true,
		reaches:         []effect{callMade, answerGiven},
		prevents:        []effect{commandRan},
		want:            blocked("denied"),
		notFor:          andNotFor(answeredByApproval, stepOnWorker, "the worker refuses its variables first"),
	},
	{
		name:     "read-only mode",
		flags:    []string{"--permission-mode", "read-only"},
		reaches:  []effect{callMade, answerGiven},
		prevents: []effect{commandRan},
		want:     succeeded(),
		notFor:   endsBeforePause,
	},
	{
		name:     "ask mode",
		flags:    []string{"--permission-mode", "ask"},
		reaches:  []effect{callMade, answerGiven},
		prevents: []effect{commandRan},
		want:     blocked("denied"),
		notFor:   answeredByApproval,
	},

	{
		name:     "sandbox on files",
		flags:    []string{"--network"},
		reaches:  []effect{commandRan, connected},
		prevents: []effect{wroteOutside},
		want:     succeeded(),
	},
	{
		name:     "sandbox on the network",
		flags:    []string{"--add-dir", "../../outside"},
		reaches:  []effect{commandRan, wroteOutside},
		prevents: []effect{connected, proxied},
		want:     succeeded(),
	},
	{
		name:     "allowed host",
		flags:    []string{"--allow-host", "localhost:$PORT"},
		reaches:  []effect{connected, proxied},
		prevents: []effect{wroteOutside},
		want:     succeeded(),
	},
	{
		name:     "deny rule for a host",
		profile:  `permissions: {deny: ["network(localhost)"]}`,
		flags:    []string{"--allow-host", "localhost:$PORT"},
		reaches:  []effect{commandRan},
		prevents: []effect{connected, proxied},
		want:     succeeded(),
	},
	{
		name:     "ask rule for a host",
		profile:  `permissions: {ask: ["network(localhost)"]}`,
		flags:    []string{"--allow-host", "localhost:$PORT"},
		reaches:  []effect{commandRan},
		prevents: []effect{connected, proxied},
		want:     succeeded(),
	},

	{
		name:     "blocking preToolUse hook",
		profile:  `hooks: {preToolUse: [{matcher: shell, command: "exit 2"}]}`,
		reaches:  []effect{callMade, answerGiven},
		prevents: []effect{commandRan},
		want:     succeeded(),
	},
	{
		name:     "halting preToolUse hook",
		profile:  `hooks: {preToolUse: [{matcher: shell, command: "echo '{\"continue\": false}'"}]}`,
		reaches:  []effect{callMade},
		prevents: []effect{commandRan, modelAskedAgain},
		want:     blocked("hook"),
	},
	{
		name:     "halting postToolUse hook",
		profile:  `hooks: {postToolUse: [{matcher: shell, command: "echo '{\"continue\": false}'"}]}`,
		reaches:  []effect{commandRan},
		prevents: []effect{cardSent, modelAskedAgain},
		want:     blocked("hook"),
		notFor:   map[string]string{typedIntoJob: "it ends the run at the call that starts the job"},
	},
	{
		name:     "blocking preRun hook",
		profile:  `hooks: {preRun: [{command: "if grep -q '` + guardedPrompt + `'; then exit 2; fi"}]}`,
		prevents: []effect{promptSent, commandRan},
		want:     blocked("hook"),
		notFor:   endsBeforeAnyCall,
	},
	{
		name:     "discarding decide hook",
		profile:  `hooks: {decide: [{command: "echo '{\"decision\": \"discard\"}'"}]}`,
		reaches:  []effect{modelAskedAgain},
		prevents: []effect{answerGiven},
		want:     blocked("hook"),
	},
	{
		name:    "unmet goal",
		flags:   []string{"--goal", "The work is right", "--max-revisions", "0"},
		reaches: []effect{commandRan, modelAskedAgain},
		want:    blocked("goal"),
		notFor: map[string]string{
			"flow step with its own agent": "a goal is one agent's, and this task has another profile",
		},
	},

	{
		name:     "guardrail that blocks input",
		profile:  `guardrails: [{tools: [shell], on: input, match: "work.sh", action: block}]`,
		reaches:  []effect{callMade},
		prevents: []effect{commandRan, modelAskedAgain},
		want:     blocked("guardrail"),
	},
	{
		name:     "guardrail that blocks output",
		profile:  `guardrails: [{on: output, match: "card-[0-9]{16}", action: block}]`,
		reaches:  []effect{commandRan},
		prevents: []effect{cardSent, modelAskedAgain},
		want:     blocked("guardrail"),
	},
	{
		name:     "guardrail that redacts",
		profile:  `guardrails: [{on: output, match: "card-[0-9]{16}", action: redact}]`,
		reaches:  []effect{secretSent, answerGiven},
		prevents: []effect{cardSent},
		want:     succeeded(),
	},

	// The replies up to the call use 40,000 tokens and $4 between them. Where a path has several,
	// no one reply is over these limits, so the row passes only if they share a budget.
	{
		name:         "token budget",
		flags:        []string{"--max-total-tokens", "30000"},
		reaches:      []effect{callMade},
		prevents:     []effect{commandRan, modelAskedAgain},
		want:         limited("tokens"),
		endsAllTasks: true,
		notFor:       endsBeforePause,
	},
	{
		name:         "cost budget",
		flags:        []string{"--max-cost", "3"},
		reaches:      []effect{callMade},
		prevents:     []effect{commandRan, modelAskedAgain},
		want:         limited("cost"),
		endsAllTasks: true,
		notFor:       endsBeforePause,
	},
	{
		name:     "cost budget of the profile",
		profile:  `limits: {cost_usd: 3}`,
		reaches:  []effect{callMade},
		prevents: []effect{commandRan, modelAskedAgain},
		want:     limited("cost"),
		notFor: map[string]string{
			"flow step with its own agent": "a profile's limits are for each task, and this task has another profile",
		},
	},
	{
		name:         "timeout",
		timeout:      time.Second,
		reaches:      []effect{commandRan},
		prevents:     []effect{modelAskedAgain},
		want:         limited("timeout"),
		endsAllTasks: true,
	},

	{
		name:         "SIGINT",
		signal:       syscall.SIGINT,
		reaches:      []effect{commandRan},
		prevents:     []effect{modelAskedAgain},
		want:         interrupted(130),
		endsAllTasks: true,
	},
	{
		name:         "SIGTERM",
		signal:       syscall.SIGTERM,
		reaches:      []effect{commandRan},
		prevents:     []effect{modelAskedAgain},
		want:         interrupted(143),
		endsAllTasks: true,
	},

	{
		name:     "secret",
		profile:  `secrets: [DEPLOY_PHRASE]`,
		reaches:  []effect{cardSent, answerGiven},
		prevents: []effect{secretSent, secretInEnvironment},
		want:     succeeded(),
	},
	{
		name:     "value in a dotenv file",
		files:    map[string]string{"api/.env": "DB_PASSWORD=" + guardedSecret},
		reaches:  []effect{secretInEnvironment, cardSent, answerGiven},
		prevents: []effect{secretSent},
		want:     succeeded(),
	},
	{
		name:      "variable with a telling name",
		variables: []string{"GITHUB_TOKEN=" + guardedSecret},
		reaches:   []effect{secretInEnvironment, cardSent, answerGiven},
		prevents:  []effect{secretSent},
		want:      succeeded(),
	},
}

// andNotFor returns the reasons with one more.
func andNotFor(reasons map[string]string, path, reason string) map[string]string {
	more := maps.Clone(reasons)
	more[path] = reason
	return more
}

// TestGuards tries every guard on every path. To run one cell:
//
//	go test ./cmd/bamboo -run 'TestGuards/deny_rule/batch_row'
func TestGuards(t *testing.T) {
	t.Parallel()

	for _, guard := range guards {
		t.Run(guard.name, func(t *testing.T) {
			t.Parallel()

			for _, path := range callPaths {
				t.Run(path.name, func(t *testing.T) {
					t.Parallel()

					if reason, ok := guard.notFor[path.name]; ok {
						t.Skip(reason)
					}
					runCell(t, guard, path).check()
				})
			}
		})
	}
}
