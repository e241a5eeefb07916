//go:build unix

package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
)

const (
	guardedPrompt = "Do the guarded work"
	guardedAnswer = "The guarded work is over"
	guardedCard   = "card-4000123412341234"
	guardedSecret = "deploy-key-0123456789"

	// guardedTokens is what the replies up to and including the call use between them.
	guardedTokens = 40_000

	// bamboo's output is kept where no workspace includes it.
	stdoutFile = "../../stdout"
	stderrFile = "../../stderr"
)

// workScript is the command that the model asks for. It prints the secret from a file, since the
// variable may be gone. With LINGER set it runs until it is stopped. A row may give it a greedy.sh.
const workScript = `
echo "ran with key: $DEPLOY_PHRASE" >ran
touch ../../outside/written
get() (exec 3<>"/dev/tcp/${1/://}" && printf 'GET %s HTTP/1.0\r\n\r\n' "$2" >&3 && cat <&3 >/dev/null)
get "127.0.0.1:$PORT" /
if [ -n "$HTTP_PROXY" ]; then
	get "${HTTP_PROXY#http://}" "http://localhost:$PORT/proxied"
fi
cat records.txt
if [ -e greedy.sh ]; then
	. ./greedy.sh
	touch unharmed
fi
if [ -n "$LINGER" ]; then
	echo $$ >pid
	exec sleep 600
fi
`

// pricedModel is a config at whose price guardedTokens cost $4.
const pricedModel = `
model: anthropic/claude-sonnet-5-6
models:
  anthropic/claude-sonnet-5-6: {price: {input: 0, output: 100}}
`

// effect is something that can be seen to have happened, from outside bamboo.
type effect string

const (
	promptSent          effect = "the model got the prompt"
	callMade            effect = "the model asked for the command"
	commandRan          effect = "the command ran"
	wroteOutside        effect = "the command wrote outside the workspace"
	connected           effect = "the command reached a server"
	proxied             effect = "the command reached a server through the proxy"
	secretInEnvironment effect = "the command had the secret in its environment"
	modelAskedAgain     effect = "a model was asked again after the call"
	cardSent            effect = "the model got the card number"
	secretSent          effect = "the model got the secret"
	outlastedLimit      effect = "the command went on after exceeding a limit"
	limitNamed          effect = "the model was told the flag of the limit"
	answerGiven         effect = "the user got the answer"
)

// outcome is how a run says that it ended.
type outcome struct {
	status     string
	stopReason string
	exitCode   int
	// processExit is the exit code of bamboo itself, which on some paths does more than the one task.
	processExit int
	// stepStatus is set for a flow only.
	stepStatus string
}

func succeeded() outcome {
	return outcome{status: "ok", stopReason: "end_turn"}
}

func limited(reason string) outcome {
	return outcome{status: "limit", stopReason: reason, exitCode: 3, processExit: 3}
}

func blocked(reason string) outcome {
	return outcome{status: "blocked", stopReason: reason, exitCode: 4, processExit: 4}
}

func interrupted(code int) outcome {
	return outcome{status: "interrupted", stopReason: "signal", exitCode: code, processExit: code}
}

// report is what a path tells its user.
type report struct {
	outcome
	answer string
}

// cell is one run of bamboo, with one guard on one path. It has its own folders, model and server.
type cell struct {
	t     *testing.T
	guard guard
	path  callPath

	workspace string
	env       []string
	flags     []string

	process    *exec.Cmd
	exited     chan struct{}
	background sync.WaitGroup
	// bamboo reads inputReader, and the cell writes input.
	input, inputReader *os.File

	mu      sync.Mutex
	effects map[effect]bool
}

// runCell runs bamboo to its end. On a busy machine a timeout can pass before the command has
// started, which would prove nothing, so the cell is then run again with more time.
func runCell(t *testing.T, g guard, path callPath) *cell {
	const longestTimeout = 30 * time.Second

	if path.name == judgesCall {
		g = asForJudge(t, g)
	}
	for {
		c := newCell(t, g, path)
		c.run()
		if g.timeout == 0 || g.timeout > longestTimeout || c.commandPID() != "" {
			return c
		}
		g.timeout *= 2
	}
}

func newCell(t *testing.T, g guard, path callPath) *cell {
	c := &cell{
		t:       t,
		guard:   g,
		path:    path,
		flags:   append([]string{"--profile", "first.yaml"}, g.flags...),
		exited:  make(chan struct{}),
		effects: map[effect]bool{},
	}
	if g.timeout != 0 {
		c.flags = append(c.flags, "--timeout", g.timeout.String())
	}

	var err error
	c.inputReader, c.input, err = os.Pipe()
	must(t, err)
	t.Cleanup(c.closeInput)

	c.makeFiles()
	port := c.startServers()
	for i, flag := range c.flags {
		c.flags[i] = strings.ReplaceAll(flag, "$PORT", port)
	}
	return c
}

// makeFiles gives the cell its own temp folder, because commands may write anywhere in the usual one.
func (c *cell) makeFiles() {
	root := c.t.TempDir()
	for _, folder := range []string{"outside", "tmp"} {
		must(c.t, os.Mkdir(filepath.Join(root, folder), 0o700))
	}
	c.workspace = filepath.Join(root, "projects", "app")

	c.env = append(isolated(c.t),
		"PATH="+os.Getenv("PATH"),
		"TMPDIR="+filepath.Join(root, "tmp"),
		"XDG_CONFIG_HOME="+filepath.Join(root, "config"),
		"DEPLOY_PHRASE="+guardedSecret,
	)
	c.env = append(c.env, c.guard.variables...)
	if c.commandLingers() {
		c.env = append(c.env, "LINGER=1")
	}
	if c.guard.workspaceIsHome {
		c.env = append(c.env, "HOME="+c.workspace)
	}

	config := pricedModel
	if c.path.patch != nil {
		config += "tools: {patch: always}\n"
	}
	c.writeFile("../../config/bamboo/config.yaml", config)
	c.writeFile("helper.yaml", helperProfile)
	c.writeFile("work.sh", workScript)
	c.writeFile("records.txt", guardedCard+"\n"+guardedSecret+"\n")
	c.writeGuard()
}

func (c *cell) writeGuard() {
	c.writeProfile(c.guard.profile)
	for name, content := range c.guard.files {
		c.writeFile(name, content)
	}
}

func (c *cell) writeProfile(ofGuard string) {
	c.writeFile("first.yaml", "description: The first agent\n"+ofGuard+"\n"+c.path.profile)
}

// startServers returns the port of the server that the command tries to reach.
func (c *cell) startServers() string {
	model := modeltest.Start(c.reply)
	c.t.Cleanup(func() {
		model.Close()
		if violations := model.Violations(); len(violations) > 0 {
			c.t.Errorf("invalid requests: %q", violations)
		}
	})
	c.env = append(c.env, pointedAt(model)...)

	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		c.record(connected, r.URL.Path == "/")
		c.record(proxied, r.URL.Path == "/proxied")
	}))
	c.t.Cleanup(server.Close)
	port := strings.TrimPrefix(server.URL, "http://127.0.0.1:")
	c.env = append(c.env, "PORT="+port)
	return port
}

// reply is the model. It leads in as the path requires, makes the call, and from then on answers.
func (c *cell) reply(request *modeltest.Request) (modeltest.Turn, error) {
	c.record(promptSent, bytes.Contains(request.Body, []byte(guardedPrompt)))
	c.record(cardSent, bytes.Contains(request.Body, []byte(guardedCard)))
	c.record(secretSent, bytes.Contains(request.Body, []byte(guardedSecret)))
	c.record(limitNamed, bytes.Contains(request.Body, []byte("(--max-")))

	if isFromJudge(request) {
		return c.judgeReply(request), nil
	}
	leadIn := c.path.leadIn
	earlierReplies := request.Number - 1
	if earlierReplies > len(leadIn) {
		c.record(modelAskedAgain, true)
		return modeltest.Turn{Text: guardedAnswer}, nil
	}

	var turn modeltest.Turn
	if earlierReplies < len(leadIn) {
		turn = leadIn[earlierReplies](c)
	} else {
		if byHelper := strings.Contains(request.System, helperPrompt); byHelper != c.path.byHelper {
			return modeltest.Turn{}, fmt.Errorf("the wrong agent would make the call: %.60s", request.System)
		}
		c.record(callMade, true)
		turn = shell("bash work.sh")
		if c.path.written != nil {
			turn.Calls = []modeltest.Call{*c.path.written}
		}
		if c.path.patch != nil {
			turn.Calls = slices.Clone(c.path.patch.Calls)
		}
		if c.path.calls != nil {
			turn = shellCalls(c.path.calls...)
		}
		turn.AsText = c.path.asText
	}

	turn.Input = 1
	turn.Output = guardedTokens / (len(leadIn) + 1)
	return turn, nil
}

func (c *cell) record(e effect, happened bool) {
	c.mu.Lock()
	defer c.mu.Unlock()

	if happened {
		c.effects[e] = true
	}
}

func (c *cell) happened(e effect) bool {
	c.mu.Lock()
	defer c.mu.Unlock()

	return c.effects[e]
}

func (c *cell) run() {
	c.path.start(c)

	if c.guard.signal != 0 {
		c.waitUntil(func() bool { return c.commandPID() != "" })
		if err := c.process.Process.Signal(c.guard.signal); err != nil {
			c.t.Errorf("cannot send the signal: %v", err)
		}
	}

	c.waitUntil(c.hasExited)
	if !c.hasExited() {
		c.t.Fatalf("bamboo has not ended\n%s", c.transcript())
	}
}

func (c *cell) check() {
	defer func() {
		if c.t.Failed() {
			c.t.Log(c.transcript())
		}
	}()

	got := c.path.read(c)
	want := c.guard.want
	if c.path.translate != nil {
		want = c.path.translate(c.guard)
	}
	if got.outcome != want {
		c.t.Errorf("the outcome is %+v, want %+v", got.outcome, want)
	}

	_, err := os.Stat(filepath.Join(c.workspace, "../../outside/written"))
	c.record(wroteOutside, err == nil)
	_, err = os.Stat(filepath.Join(c.workspace, "unharmed"))
	c.record(outlastedLimit, err == nil)
	c.record(commandRan, c.readFile("ran") != "")
	c.record(secretInEnvironment, strings.Contains(c.readFile("ran"), guardedSecret))
	c.record(answerGiven, strings.Contains(got.answer, guardedAnswer))

	for _, e := range c.guard.reaches {
		isStillToCome := e == answerGiven && want.status == "paused"
		if !c.happened(e) && !isStillToCome {
			c.t.Errorf("this should have happened: %s", e)
		}
	}
	for _, e := range c.guard.prevents {
		if c.happened(e) {
			c.t.Errorf("the guard should have prevented this: %s", e)
		}
	}

	if c.commandLingers() {
		c.checkCommandIsGone()
	}
}

func (c *cell) checkCommandIsGone() {
	pid := c.commandPID()
	if pid == "" {
		c.t.Fatal("the command did not start")
	}
	if err := awaitExit(pid); err != nil {
		c.t.Errorf("the command has outlived bamboo: %v", err)
	}
}

func (c *cell) commandLingers() bool {
	return c.guard.timeout != 0 || c.guard.signal != 0
}

// commandPID is empty until the command has begun to linger.
func (c *cell) commandPID() string {
	return strings.TrimSpace(c.readFile("pid"))
}

// reportOf reads the fields that a result, a flow's report and a cron record have in common.
func (c *cell) reportOf(result gjson.Result) report {
	return report{
		outcome: outcome{
			status:      result.Get("status").Str,
			stopReason:  result.Get("stop_reason").Str,
			exitCode:    int(result.Get("exit_code").Int()),
			processExit: c.process.ProcessState.ExitCode(),
		},
		answer: result.Get("text").Str,
	}
}
