//go:build live

package live

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// tmux is a real terminal emulator, so it can say what is on the screen and where the cursor is.
type tmux struct {
	t      *testing.T
	socket string
	env    []string
}

func (tm tmux) run(args ...string) string {
	tm.t.Helper()
	cmd := exec.Command("tmux", append([]string{"-u", "-S", tm.socket}, args...)...)
	cmd.Env = tm.env
	return succeed(tm.t, cmd)
}

// await repeats a query until its answer holds want, and returns that answer.
func (tm tmux) await(want string, query ...string) string {
	tm.t.Helper()
	deadline := time.Now().Add(30 * time.Second)
	for {
		answer := tm.run(query...)
		if strings.Contains(answer, want) {
			return answer
		}
		if time.Now().After(deadline) {
			tm.t.Fatalf("no %q in:\n%s", want, answer)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// awaitText returns the screen and its scrollback, once they hold want.
func (tm tmux) awaitText(want string) string {
	tm.t.Helper()
	return tm.await(want, "capture-pane", "-p", "-S", "-500")
}

func TestREPLInTmux(t *testing.T) {
	const items = 50
	var tallAnswer strings.Builder
	for i := range items {
		fmt.Fprintf(&tallAnswer, "- item %d.\n", i)
	}
	w := newScriptedWorkspace(t, modeltest.Turn{Text: tallAnswer.String()}, modeltest.Turn{Text: "Second answer."})

	tm := tmux{t: t, socket: filepath.Join(t.TempDir(), "tmux"), env: w.env}
	tm.run("new", "-d", "-x", "60", "-y", "15", "-c", w.dir, "echo earlier output; "+binary+"; sleep 60")
	defer tm.run("kill-server")
	tm.awaitText("% context")

	// The cursor follows the prompt, two wide characters and a narrow one.
	tm.run("send-keys", "中文a")
	tm.await("7,", "display", "-p", "#{cursor_x},")
	tm.run("send-keys", "Enter")
	tm.awaitText("item 49.")

	tm.run("resize-window", "-x", "80", "-y", "20")
	tm.run("send-keys", "again", "Enter")
	tm.awaitText("Second answer.")

	tm.run("send-keys", "C-d")
	shown := tm.awaitText("To resume")
	inOrder(t, shown, "earlier output", "› 中文a", "item 0.", "item 49.", "› again", "Second answer.")
	if strings.Count(shown, "• item") != items || strings.Contains(shown, "% context") {
		t.Errorf("the scrollback has lost or kept something:\n%s", shown)
	}
}

func TestNarrowingTheWindowLeavesNoStaleRows(t *testing.T) {
	table := "| Number | A heading that is fairly long | Another one that is fairly long |\n|---|---|---|\n"
	table += strings.Repeat("| a row | some words | some more words |\n", 20)
	w := newScriptedWorkspace(t, modeltest.Turn{Text: table, Stall: true})

	tm := tmux{t: t, socket: filepath.Join(t.TempDir(), "tmux"), env: w.env}
	tm.run("new", "-d", "-x", "90", "-y", "24", "-c", w.dir, "echo earlier output; "+binary+"; sleep 60")
	defer tm.run("kill-server")
	tm.awaitText("% context")
	tm.run("send-keys", "go", "Enter")
	tm.awaitText("20 rows so far")
	tm.run("send-keys", "-l", "START of a draft that is wide enough to be wrapped when the window is narrowed END")
	tm.awaitText("END")

	for _, size := range []struct{ width, lastRow string }{
		{width: "60", lastRow: "\n  the window is narrowed END"},
		{width: "45", lastRow: "\n  be wrapped when the window is narrowed END"},
	} {
		tm.run("resize-window", "-x", size.width)
		shown := tm.awaitText(size.lastRow)
		for _, once := range []string{"earlier output", "› go", "rows so far", "Esc stops", "START"} {
			if strings.Count(shown, once) != 1 {
				t.Fatalf("at %s columns, %q is not shown once:\n%s", size.width, once, shown)
			}
		}
	}
}
