//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// terminal is bamboo in a pseudo-terminal.
type terminal struct {
	t   testing.TB
	cmd *exec.Cmd
	pty *os.File

	mu   sync.Mutex
	raw  strings.Builder
	seen int // how much of the text has been matched
}

func (r *rig) terminal(args ...string) *terminal {
	term := &terminal{t: r.t, cmd: r.command(args...)}
	var err error
	term.pty, err = pty.StartWithSize(term.cmd, &pty.Winsize{Rows: 24, Cols: 60})
	must(r.t, err)
	r.t.Cleanup(func() { _ = term.pty.Close() })
	go func() {
		for buf := make([]byte, 4096); ; {
			n, err := term.pty.Read(buf)
			term.mu.Lock()
			term.raw.Write(buf[:n])
			if term.mu.Unlock(); err != nil {
				return
			}
		}
	}()
	return term
}

func (term *terminal) output() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.raw.String()
}

// then types keys, and waits for each text to be shown in turn.
func (term *terminal) then(keys string, wants ...string) {
	term.t.Helper()
	fmt.Fprint(term.pty, keys)
	for _, want := range wants {
		if eventually(func() bool { return strings.Contains(ansi.Strip(term.output())[term.seen:], want) }) != nil {
			term.t.Fatalf("after %q, no %q in:\n%s", keys, want, ansi.Strip(term.output())[term.seen:])
		}
		term.seen += strings.Index(ansi.Strip(term.output())[term.seen:], want) + len(want)
	}
}

func (term *terminal) leave() {
	term.t.Helper()
	term.then("\x04", "To resume: bamboo -r ")
	must(term.t, term.cmd.Wait())
}

func (r *rig) lastRequest() string {
	requests := r.script.Requests()
	return requests[len(requests)-1].String()
}

func TestREPLEditor(t *testing.T) {
	t.Parallel()
	r := newRig(t, modeltest.Turn{Text: "# One\n\nA **bold** \x1b]0;x\x07&#27;[2J move"}, modeltest.Turn{Text: "Two"}, modeltest.Turn{Text: "Three"}, modeltest.Turn{Text: "Four"})
	r.env = append(r.env, "EDITOR=echo from the editor >", "NO_COLOR=1")
	must(t, os.WriteFile(r.dir+"/notes.txt", []byte("attached words"), 0o600))
	term := r.terminal()
	term.then("", "% context")
	term.then("\x1b[200~pasted\rlines\x1b[201~\nsee @no\t\r", "A bold ␛]0;x␇␛[2J move")
	includes(t, r.lastRequest(), "user: pasted\nlines\nsee @notes.txt\n", "attached words")
	term.then("\x07", "from the editor")
	term.then("\r", "Two")
	term.then("/to\t\r", "code_exec")
	term.then("!echo mi''ne\r", "mine")
	term.then("/nope\r", "unknown command")
	term.leave()
	if raw := term.output(); strings.Contains(raw, "\x1b]0") || strings.Contains(raw, "\x1b[2J") || strings.Contains(raw, "\x1b[32m") || strings.Contains(raw, "\x1b[?1049h") {
		t.Errorf("the screen was cleared, coloured or retitled: %q", raw)
	}

	term = r.terminal("--continue")
	term.then("", "% context")
	term.then("\x12past\r\r", "Three")
	term.then("\x1b[A again\r", "Four")
	term.leave()
	includes(t, r.lastRequest(), "assistant: Two\nuser: pasted", "@notes.txt again")
}

func TestREPLSteersStopsAndAsks(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("echo >started; until test -e go; do sleep 0.01; done"), shell("trap 'sleep 0.3' TERM; echo up >second; sleep 600"),
		shell("rm -f a"), shell("rm -f b"), modeltest.Turn{Text: "Done"}, shell("rm -f a"), modeltest.Turn{Text: "Unasked"})
	term := r.terminal()
	term.then("", "% context")
	term.then("start\r", "until test")
	term.then("be brief\r", "› be brief")
	must(t, os.WriteFile(r.dir+"/go", nil, 0o600))
	r.await("second")
	includes(t, r.lastRequest(), "result: [no output]\nuser: be brief")
	term.then("\x03go on\r", "stopped by the user", "rm -f a", "always allow shell(rm -f a)")
	time.Sleep(time.Second) // a key answers only after a pause in typing
	term.then("a", "rm -f b", "always allow")
	term.then("n", "Tell the model why")
	term.then("keep it\r", "Done")
	includes(t, r.lastRequest(), "user: start", "user: go on\n", "denied by the user: keep it")
	term.leave()

	includes(t, r.expect(0, "run", "later"), "Unasked")
	includes(t, r.expect(0, "policy", "check", "-C", t.TempDir(), "shell", `{"command":"rm -f a"}`), "ask ")
}

func TestREPLCommands(t *testing.T) {
	t.Parallel()
	r := newRig(t, modeltest.Turn{Thinking: "Mine", Calls: []modeltest.Call{{Name: "file_write", Args: `{"file_path": "a", "content": "new\n"}`}}},
		modeltest.Turn{Text: "Written"}, modeltest.Turn{Text: "Switched"}, modeltest.Turn{Text: "The summary"}, modeltest.Turn{Text: "Fresh"})
	term := r.terminal()
	term.then("", "% context")
	term.then("write\r", "Written")
	term.then("/diff\r", "+++ b/a", "+new")
	term.then("/undo\r", "undid turn 1")
	term.then("/model nope/x\r", "unknown provider")
	term.then("/model openai/gpt-6.2-sol\r/thinking high\r/mode ask\r/network on\r", "thinking: high", "mode: ask", "network: true")
	term.then("more\r", "Switched")
	includes(t, r.lastRequest(), "model: gpt-6.2-sol", "assistant: Written", "has undone")
	includes(t, string(r.script.Requests()[2].Body), `"effort":"high"`)
	term.then("/compact\r", "compacted from")
	term.then("/cost\r", "tokens in")
	term.then("/clear\rnew\r", "Fresh")
	if strings.Contains(r.lastRequest(), "write\n") {
		t.Error("/clear kept the conversation")
	}
	term.then("/resume\r", "  new", "  write")
	term.then("/exit\r", "To resume")
	must(t, term.cmd.Wait())
}

func TestREPLOnADumbTerminalWithNoModel(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("rm -f a"), modeltest.Turn{Text: "Done"})
	r.env = append(r.env, "TERM=dumb", "ANTHROPIC_API_KEY=", "OPENAI_API_KEY=")
	must(t, os.WriteFile(r.dir+"/lab.yaml", []byte(`providers: {lab: {base_url: "${URL}/v1"}}`), 0o600))
	term := r.terminal("--profile", "lab.yaml")
	term.then("", "export ANTHROPIC_API_KEY", "> ")
	term.then("/model lab/scripted\n", "model: lab/scripted", "> ")
	term.then("go\n", "y allow")
	term.then("y\n", "✓ shell", "Done", "> ")
	if term.leave(); strings.Contains(term.output(), "\x1b") {
		t.Errorf("%q", term.output())
	}
}

func TestBaseURLStaysWithItsProvider(t *testing.T) {
	t.Parallel()
	r := newRig(t, modeltest.Turn{Text: "From the vendor"})
	other := modeltest.Start((&modeltest.Script{Turns: []modeltest.Turn{{Text: "From the lab"}}}).Next)
	defer other.Close()
	term := r.terminal("--base-url", other.URL+"/v1")
	term.then("", "needs a model")
	term.then("/model compat/x\rhi\r", "From the lab")
	term.then("/model openai/gpt-6.2-sol\rhi\r", "From the vendor")
	term.leave()
}
