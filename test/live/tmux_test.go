//go:build live

package live

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// tmux is a real terminal emulator, so it can say what is on the screen and where the cursor is.
func TestREPLInTmux(t *testing.T) {
	var tall strings.Builder
	for i := range 50 {
		fmt.Fprintf(&tall, "- item %d.\n", i)
	}
	socket, env := t.TempDir()+"/tmux", scripted(t, modeltest.Turn{Text: tall.String()}, modeltest.Turn{Text: "Second answer."})
	tmux := func(args ...string) string {
		t.Helper()
		cmd := exec.Command("tmux", append([]string{"-u", "-S", socket}, args...)...)
		cmd.Env = env
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("tmux %q: %v: %s", args, err, out)
		}
		return string(out)
	}
	await := func(want string, query ...string) (got string) {
		t.Helper()
		for start := time.Now(); !strings.Contains(got, want); time.Sleep(20 * time.Millisecond) {
			if got = tmux(query...); time.Since(start) > 30*time.Second {
				t.Fatalf("no %q in:\n%s", want, got)
			}
		}
		return got
	}
	screen := []string{"capture-pane", "-p", "-S", "-500"}
	tmux("new", "-d", "-x", "60", "-y", "15", "-c", t.TempDir(), "echo earlier output; "+binary+"; sleep 60")
	defer tmux("kill-server")
	await("% context", screen...)
	tmux("send-keys", "中文a")
	await("7,", "display", "-p", "#{cursor_x},") // the prompt, two wide characters and a narrow one
	tmux("send-keys", "Enter")
	await("item 49.", screen...)
	tmux("resize-window", "-x", "80", "-y", "20")
	tmux("send-keys", "again", "Enter")
	await("Second answer.", screen...)
	tmux("send-keys", "C-d")
	all := await("To resume", screen...)
	inOrder(t, all, "earlier output", "› 中文a", "item 0.", "item 49.", "› again", "Second answer.")
	if strings.Count(all, "• item") != 50 || strings.Contains(all, "% context") {
		t.Errorf("the scrollback has lost or kept something:\n%s", all)
	}
}
