//go:build unix

package main

import (
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

func TestREPLEditor(t *testing.T) {
	t.Parallel()
	r := newRig(t,
		modeltest.Turn{Text: "# One\n\nA **bold** \x1b]0;x\x07&#27;[2J move"},
		modeltest.Turn{Text: "Two"},
		modeltest.Turn{Text: "Three"},
		modeltest.Turn{Text: "Four"})
	r.env = append(r.env, "EDITOR=echo from the editor >", "NO_COLOR=1")
	r.write("notes.txt", "attached words")

	term := r.terminal()
	term.then("", "% context")
	term.then(pasteStart+"pasted\rlines"+pasteEnd+"\nsee @no\t\r", "A bold ␛]0;x␇␛[2J move")
	includes(t, r.lastRequest(), "user: pasted\nlines\nsee @notes.txt\n", "attached words")
	term.then(ctrlG, "from the editor")
	term.then("\r", "Two")
	term.then("/to\t\r", "code_exec")
	term.then("!echo mi''ne\r", "mine")
	term.then("/nope\r", "unknown command")
	term.leave()

	const (
		setTitle        = "\x1b]0"
		clearScreen     = "\x1b[2J"
		green           = "\x1b[32m"
		alternateScreen = "\x1b[?1049h"
	)
	excludes(t, term.output(), setTitle, clearScreen, green, alternateScreen)

	term = r.terminal("--continue")
	term.then("", "% context")
	term.then(ctrlR+"past\r\r", "Three")
	term.then(arrowUp+" again\r", "Four")
	term.leave()
	includes(t, r.lastRequest(), "assistant: Two\nuser: pasted", "@notes.txt again")
}

func TestREPLSteersStopsAndAsks(t *testing.T) {
	t.Parallel()
	r := newRig(t,
		shell("echo >started; until test -e go; do sleep 0.01; done"),
		shell("trap 'sleep 0.3' TERM; echo up >second; sleep 600"),
		shell("rm -f a"),
		shell("rm -f b"),
		modeltest.Turn{Text: "Done"},
		shell("rm -f a"),
		modeltest.Turn{Text: "Unasked"})
	r.write("a", "") // Outside a repository, undo could not bring them back.
	r.write("b", "")
	term := r.terminal()
	term.then("", "% context")

	// A line that is typed during a turn joins it.
	term.shows("start\r", "until test")
	term.shows("be brief\r", "waiting › be brief")
	r.write("go", "")
	r.await("second")
	includes(t, r.lastRequest(), "result: [no output]\nuser: be brief")

	term.shows(ctrlC+"go on\r", "stopped by the user", "always allow shell(rm -f a)")
	term.shows("a\r", "saved for this workspace: shell(rm -f a)", "always allow shell(rm -f b)")
	term.then("n, keep it\r", "Done")
	includes(t, r.lastRequest(), "user: start", "user: go on\n", "denied by the user: keep it")
	term.leave()

	// "Always" holds for later runs in this workspace, and in no other.
	r.write("a", "")
	includes(t, r.expect(0, "run", "later"), "Unasked")
	elsewhere := t.TempDir()
	writeWithFolders(t, elsewhere+"/a", "")
	includes(t, r.expect(0, "policy", "check", "-C", elsewhere, "shell", `{"command":"rm -f a"}`), "ask ")
}

func TestREPLCommands(t *testing.T) {
	t.Parallel()
	write := fileWrite("a", "new\n")
	write.Thinking = "Mine"
	r := newRig(t,
		write,
		modeltest.Turn{Text: "Written"},
		modeltest.Turn{Text: "Switched"},
		modeltest.Turn{Text: "The summary"},
		modeltest.Turn{Text: "Fresh"})
	term := r.terminal()
	term.then("", "% context")

	term.then("write\r", "Written")
	term.then("/diff\r", "+++ b/a", "+new")
	term.then("/undo\r", "undid turn 1")

	term.then("/model nope/x\r", "unknown provider")
	term.then("/model openai/gpt-6.2-sol\r/thinking high\r/mode ask\r/network on\r",
		"thinking: high", "mode: ask", "network: true")
	term.then("more\r", "Switched")
	includes(t, r.lastRequest(), "model: gpt-6.2-sol", "assistant: Written", "has undone")
	includes(t, string(r.script.Requests()[2].Body), `"effort":"high"`)

	term.then("/compact\r", "compacted from")
	term.then("/cost\r", "tokens in")
	term.then("/clear\rnew\r", "Fresh")
	excludes(t, r.lastRequest(), "write\n")

	term.shows("/resume\r", "▸ new", "open write")
	term.then("/exit\r", "To resume")
	must(t, term.cmd.Wait())
}

func TestREPLOnADumbTerminalWithNoModel(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("rm -f a"), modeltest.Turn{Text: "Done"})
	r.write("a", "")
	r.env = append(r.env, "TERM=dumb", "ANTHROPIC_API_KEY=", "OPENAI_API_KEY=")
	r.write("lab.yaml", `providers: {lab: {base_url: "${URL}/v1"}}`)

	term := r.terminal("--profile", "lab.yaml")
	term.then("", "export ANTHROPIC_API_KEY", "> ")
	term.then("/model lab/scripted\n", "model: lab/scripted", "> ")
	term.then("go\n", "y allow")
	term.then("\n", "y allow")
	term.then("y\n", "allowed once", "✓ shell", "Done", "> ")
	term.then("/rewind\n", "1  1. go", "Type its number")
	term.then("/login\n", "run `bamboo login`")
	term.leave()
	excludes(t, term.output(), "\x1b")
}

func TestBaseURLStaysWithItsProvider(t *testing.T) {
	t.Parallel()
	r := newRig(t, modeltest.Turn{Text: "From the vendor"})
	labScript := &modeltest.Script{Turns: []modeltest.Turn{{Text: "From the lab"}}}
	lab := modeltest.Start(labScript.Next)
	defer lab.Close()

	term := r.terminal("--base-url", lab.URL+"/v1")
	term.then("", "needs a model")
	term.then("/model compat/x\rhi\r", "From the lab")
	term.then("/model openai/gpt-6.2-sol\rhi\r", "From the vendor")
	term.leave()
}
