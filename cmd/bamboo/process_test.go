//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/modeltest"
)

// rig runs bamboo in a workspace of its own, against a script, for tests that need the process itself.
type rig struct {
	t      testing.TB
	dir    string
	env    []string
	script *modeltest.Script
	server *modeltest.Server
}

func newRig(t testing.TB, turns ...modeltest.Turn) *rig {
	r := &rig{t: t, dir: t.TempDir(), script: &modeltest.Script{Turns: turns}}
	r.env = append(isolated(t), "PATH="+os.Getenv("PATH"), "TERM=xterm")
	r.serve(r.script.Next)
	return r
}

// serve points later commands at a new server.
func (r *rig) serve(script func(*modeltest.Request) (modeltest.Turn, error)) {
	server := modeltest.Start(script)
	r.server, r.env = server, append(r.env, pointedAt(server)...)
	r.t.Cleanup(func() {
		server.Close()
		if violations := server.Violations(); len(violations) > 0 {
			r.t.Errorf("invalid requests: %q", violations)
		}
	})
}

func (r *rig) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.t.Context(), "bamboo", args...)
	cmd.Dir, cmd.Env = r.dir, r.env
	return cmd
}

// await returns the content of a file in the workspace, once it has some.
func (r *rig) await(name string) (content string) {
	r.t.Helper()
	must(r.t, eventually(func() bool {
		data, _ := os.ReadFile(filepath.Join(r.dir, name))
		content = strings.TrimSpace(string(data))
		return content != ""
	}))
	return content
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func shell(command string) modeltest.Turn {
	return modeltest.Turn{Calls: []modeltest.Call{{Name: "shell", Args: `{"command":` + strconv.Quote(command) + `}`}}}
}

func resultIn(t testing.TB, output []byte) (r event.Result) {
	t.Helper()
	if err := json.Unmarshal(output, &r); err != nil {
		t.Fatalf("%v in %q", err, output)
	}
	return r
}

func TestSignalsStopChildrenAndAreReported(t *testing.T) {
	if signal.Ignored(syscall.SIGHUP) { // under nohup, which children would inherit
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, shell(`sh -c 'trap "" TERM; echo $$ >child; sleep 600' & wait`))
			cmd := r.command("run", "-o", "json", "go")
			var out bytes.Buffer
			cmd.Stdout = &out
			must(t, cmd.Start())
			child := r.await("child")
			must(t, cmd.Process.Signal(signal))
			_ = cmd.Wait()
			result := resultIn(t, out.Bytes())
			if code := cmd.ProcessState.ExitCode(); code != 128+int(signal) || result.Status != "interrupted" || result.StopReason != "signal" {
				t.Errorf("exit code %d, result %+v", code, result)
			}
			must(t, awaitExit(child))
		})
	}
}

func TestSilentPipeIsSkipped(t *testing.T) {
	t.Parallel()
	cmd := newRig(t, modeltest.Turn{Text: "Hello"}).command("run", "hi")
	stdin, err := cmd.StdinPipe()
	must(t, err)
	defer stdin.Close()
	out, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "stdin was silent") || !strings.Contains(string(out), "Hello") {
		t.Errorf("%v: %s", err, out)
	}
}

func TestSlowPipeIsReadToItsEnd(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ early, flag string }{"once begun": {"early ", "-q"}, "on request": {"", "--stdin"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, modeltest.Turn{Text: "Hello"})
			cmd := r.command("run", c.flag, "hi")
			stdin, err := cmd.StdinPipe()
			must(t, err)
			must(t, cmd.Start())
			fmt.Fprint(stdin, c.early)
			time.Sleep(6 * time.Second) // past the wait for a first byte
			fmt.Fprint(stdin, "late")
			must(t, stdin.Close())
			must(t, cmd.Wait())
			if sent := r.script.Requests()[0].String(); !strings.Contains(sent, c.early+"late") {
				t.Error(sent)
			}
		})
	}
}

func TestLargeAnswerReachesSlowReader(t *testing.T) {
	t.Parallel()
	answer := strings.Repeat("0123456789", 100_000)
	cmd := newRig(t, modeltest.Turn{Text: answer}).command("run", "hi")
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	var got bytes.Buffer
	for err == nil {
		_, err = io.CopyN(&got, stdout, 50_000)
		time.Sleep(10 * time.Millisecond)
	}
	must(t, cmd.Wait())
	if got.String() != answer+"\n" {
		t.Errorf("got %d bytes of %d", got.Len(), len(answer)+1)
	}
}

// The command can end only after the test has read its event, so events are not held back. The
// reader then leaves, which must fail the run and still stop its job.
func TestEventsFlowAndAClosedPipeEndsTheRun(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell(`sleep 600 & echo $! >child; until test -e seen; do sleep 0.01; done`))
	cmd := r.command("run", "-o", "stream-json", "go")
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	for lines := bufio.NewScanner(stdout); !strings.Contains(lines.Text(), `"tool_start"`); {
		if !lines.Scan() {
			t.Fatal("no tool_start event")
		}
	}
	must(t, stdout.Close())
	must(t, os.WriteFile(filepath.Join(r.dir, "seen"), nil, 0o600))
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("ended with %v", cmd.ProcessState)
	}
	must(t, awaitExit(r.await("child")))
}

func TestStepsShareAConnection(t *testing.T) {
	t.Parallel()
	for _, model := range []string{"anthropic/claude-sonnet-5-6", "openai/gpt-6.2-sol"} {
		r := newRig(t, shell("echo 1"), shell("echo 2"), modeltest.Turn{Text: "Done"})
		must(t, r.command("run", "-m", model, "go").Run())
		if n := r.server.Connections.Load(); n != 1 {
			t.Errorf("%s: %d connections", model, n)
		}
	}
}

func TestTerminal(t *testing.T) {
	t.Parallel()
	turns := []modeltest.Turn{
		{Calls: []modeltest.Call{{Name: "file_write", Args: `{"file_path": "a.txt", "content": "new\u001b]0;title\u0007\n"}`}}},
		shell("cat /dev/tty; sleep 0.5; exit 1"),
		{Text: "All \x1b[2Jdone"},
	}
	for _, c := range []struct {
		env          string
		want, banned []string
	}{
		{"NO_COLOR=", []string{"\x1b[32m+new␛]0;title␇", "All ␛[2Jdone", "/dev/tty", "[exit code 1]", "s shell cat", "tokens: ", "$0.0"}, []string{"\x1b]", "\x1b[2J"}},
		{"NO_COLOR=1", []string{"✓ file_write a.txt", "  +new"}, []string{"\x1b[m"}},
		{"TERM=dumb", []string{"✗ shell"}, []string{"\x1b"}},
	} {
		cmd := newRig(t, turns...).command("run", "go")
		cmd.Env = append(cmd.Env, c.env)
		terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
		must(t, err)
		screen, _ := io.ReadAll(terminal) // ends with EIO
		must(t, cmd.Wait())
		must(t, terminal.Close())
		for _, want := range c.want {
			if !bytes.Contains(screen, []byte(want)) {
				t.Errorf("%s: no %q in %q", c.env, want, screen)
			}
		}
		for _, banned := range c.banned {
			if bytes.Contains(screen, []byte(banned)) {
				t.Errorf("%s: %q in %q", c.env, banned, screen)
			}
		}
	}
}

func TestApprovalOnATerminal(t *testing.T) {
	t.Parallel()
	r := newRig(t,
		modeltest.Turn{Calls: []modeltest.Call{{Name: "file_write", Args: `{"file_path": "a.txt", "content": "new\n"}`}}},
		shell("touch b.txt \\\n c.txt"), modeltest.Turn{Text: "Done"})
	cmd := r.command("run", "--permission-mode", "ask", "--color", "never", "go")
	terminal, err := pty.Start(cmd)
	must(t, err)
	defer terminal.Close()
	screen := bufio.NewReader(terminal)
	for _, step := range [][2]string{{"+new", "y"}, {"c.txt", "n, use make"}} {
		var shown string
		for !strings.Contains(shown, "Allow? ") {
			more, err := screen.ReadString(' ')
			must(t, err)
			shown += more
		}
		if !strings.Contains(shown, step[0]) {
			t.Errorf("no %q in %q", step[0], shown)
		}
		fmt.Fprintln(terminal, step[1])
	}
	_, _ = io.Copy(io.Discard, screen)
	must(t, cmd.Wait())
	r.await("a.txt")
	if _, err := os.Stat(r.dir + "/b.txt"); err == nil || !strings.Contains(r.script.Requests()[2].String(), "denied by the user: use make") {
		t.Error("the refusal did not hold, or its reason did not reach the model")
	}
}
