//go:build unix

package main

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

func TestMenus(t *testing.T) {
	t.Parallel()
	r := newRig(t, finalAnswer)
	r.write("src/deep/parser_test.go", "the tests")
	r.write("out/parser_test.log", "")
	r.write(".gitignore", "out/\n")
	r.write(".claude/commands/ship.md", "---\ndescription: Ships it\n---\nShip.")
	must(t, r.program("git", "init", "-q").Run())
	r.expect(0, "trust")
	term := r.repl()

	term.shows("/", "▸ /model [NAME] choose the model")
	term.shows("shp", "▸ /ship Ships it")
	term.shows(ctrlU+"/cst\r", "› /cost ")
	excludes(t, term.words(), "tokens in") // Enter only spells out a command of which the letters were scattered.
	term.finishes("\r", "tokens in")

	term.shows("/model\r", "Which model?", "in use", "1M context")
	term.finishes("ops5-6\r", "model: anthropic/claude-opus-5-6")
	term.finishes("/model anthropic/claude-opus-56\r", "warning:", "did you mean anthropic/claude-opus-5-6?")

	term.shows("see @prst", "▸ parser_test.go src/deep/")
	excludes(t, term.screen(), "parser_test.log")
	term.shows("\r", "› see @src/deep/parser_test.go ")
	term.finishes("\r", "attached parser_test.go", "Done")
	includes(t, r.lastRequest(), "the tests")
	term.leave()
}

func TestADraggedImageIsAttachedVisibly(t *testing.T) {
	t.Parallel()
	picture, err := os.ReadFile("../../docs/repl.png")
	must(t, err)
	folder := t.TempDir()
	writeWithFolders(t, filepath.Join(folder, "my shot.png"), string(picture))
	writeWithFolders(t, filepath.Join(folder, "broken.png"), "\x89PNG\r\n\x1a\n\x00")
	r := newRig(t, modeltest.Turn{Text: "One"}, modeltest.Turn{Text: "Two"}, modeltest.Turn{Text: "Three"})
	term := r.repl()

	term.shows(paste(folder+`/my\ shot.png `), "› [image 1: my shot.png]")
	term.finishes("what is this?\r", "attached my shot.png", "One")
	term.finishes("typed '"+folder+"/my shot.png'\r", "Two")
	term.finishes("mend "+folder+"/broken.png\r", "not attached", "Three")
	term.leave()

	if images := strings.Count(string(r.script.Requests()[2].Body), `"type":"image"`); images != 2 {
		t.Errorf("the model got %d images", images)
	}
}

func TestEditingHabits(t *testing.T) {
	t.Parallel()
	r := newRig(t, modeltest.Turn{Text: "One"}, modeltest.Turn{Text: "Two"})
	term := r.repl()

	term.shows("see "+paste("a\tb\rc"), "see [text 1: 2 lines]")
	term.hides(backspace, "[text")
	const kittyShiftEnter, xtermShiftEnter = "\x1b[13;2u", "\x1b[27;2;13~"
	term.finishes("this"+kittyShiftEnter+"and"+xtermShiftEnter+"that\r", "One")
	includes(t, r.lastRequest(), "user: see this\nand\nthat")

	term.shows("a long draft "+paste("x\ty")+ctrlC, "brings the draft back")
	term.hides(ctrlL, "One")
	term.finishes(ctrlY+"\r", "Two")
	includes(t, r.lastRequest(), "user: a long draft x\ty")

	term.shows(ctrlZ, "there is no shell to return to")
	term.leave()
}

func TestCtrlZSuspends(t *testing.T) {
	t.Parallel()
	r := newRig(t, finalAnswer)
	cmd := r.program("bash", "--norc", "-i")
	cmd.Env = append(cmd.Env, "BAMBOO="+r.command().Path)
	term := r.inTerminal(cmd)

	term.shows("$BAMBOO\n", "% context")
	term.shows("my draft"+ctrlZ, "Stopped")
	excludes(t, term.words(), "my draft")
	term.shows("fg\n", "› my draft")
	term.finishes("\r", "Done")
	term.shows(ctrlD, "To resume")
	term.shows("exit\n")
	must(t, cmd.Wait())
}

func TestCommandsThatReport(t *testing.T) {
	t.Parallel()
	r := newRig(t, fileWrite("AGENTS.md", "# Notes\n"), modeltest.Turn{Text: "It is **written**"},
		modeltest.Turn{Text: "The summary"})
	r.write("p.yaml", "mcp_servers: {fake: {command: fake-mcp}}")
	term := r.repl("--profile", "p.yaml")

	term.finishes("/init\r", "It is written")
	includes(t, r.lastRequest(), "Write an AGENTS.md")
	term.finishes("/status\r", "model anthropic/", "mode auto", "sandbox ", "spent ")
	term.finishes("/context\r", "instructions ", "free ")
	term.finishes("/mcp\r", "fake ", " tools, ")
	term.finishes("/help\r", "/rewind", "Ctrl-O")

	term.finishes("/copy\r", "copied the last answer")
	term.emits("\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte("It is **written**")))

	term.finishes("/compact keep the names of files\r", "compacted from")
	includes(t, r.lastRequest(), "keep the names of files")
	term.leave()
}

func TestAUsersCommandKeepsANameThatTheREPLHasTakenSince(t *testing.T) {
	t.Parallel()
	r := newRig(t, finalAnswer)
	r.write(".claude/commands/status.md", "Report on the project.")
	r.expect(0, "trust")
	term := r.repl()
	term.finishes("/status\r", "Done")
	includes(t, r.lastRequest(), "Report on the project.")
	term.leave()
}

func TestOutputOfOnesOwnCommandGoesToTheModelIfAsked(t *testing.T) {
	t.Parallel()
	r := newRig(t, finalAnswer)
	r.env = append(r.env, "DEPLOY_TOKEN=a-very-secret-token")
	term := r.repl()
	term.finishes("!echo priv''ate\r", "private")
	term.finishes("!!echo sha''red $DEPLOY_TOKEN; exit 2\r", "exit code 2", "the model gets this")
	elsewhere := filepath.Join(t.TempDir(), ".env")
	writeWithFolders(t, elsewhere, "DB_PASSWORD=Zq8xK2mP9vL4nR7t\n")
	term.finishes("!!cat "+elsewhere+"\r", "Zq8xK2mP9vL4nR7t the model gets this")
	term.finishes("why?\r", "Done")
	includes(t, r.lastRequest(), "user: why?", "shared", "exit code was 2")
	excludes(t, r.lastRequest(), "private", "a-very-secret-token", "Zq8xK2mP9vL4nR7t")
	term.leave()
}

func TestARequestOnTheCommandLine(t *testing.T) {
	t.Parallel()
	r := newRig(t, finalAnswer, finalAnswer)
	term := r.repl("fix the bug")
	term.finishes("", "› fix the bug Done")
	term.leave()

	term = r.repl("修复错误")
	term.finishes("", "Done")
	term.leave()

	for _, args := range [][]string{{"sesions"}, {"sesions", "list"}, {"refactor"}} {
		term = r.terminal(args...)
		term.shows("", "unknown command")
		if code := awaitExitCode(term.cmd); code != 2 {
			t.Errorf("%q exits with %d", args, code)
		}
	}
	includes(t, r.expect(2, "-r"), "`bamboo sessions list`")
	includes(t, r.expect(0, "--help"), "Give it work:\n  batch", "-m, --model", "-c, --continue")
}

func TestSessionIDsComplete(t *testing.T) {
	t.Parallel()
	r := newRig(t, finalAnswer)
	session := resultIn(t, []byte(r.expect(0, "run", "-o", "json", "about apples"))).Session
	for _, command := range []string{"-r", "run --resume", "sessions show", "sessions fork", "undo", "replay"} {
		args := strings.Fields("__complete " + command + " " + session[:2])
		includes(t, r.expect(0, args...), session+"\tabout apples")
	}
	excludes(t, r.expect(0, "__complete", "flow", "run", "--resume", ""), session)
}
