//go:build unix

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/bamboo/bamboo/internal/modeltest"
)

func TestSignalsStopChildrenAndAreReported(t *testing.T) {
	if signal.Ignored(syscall.SIGHUP) { // Under nohup, bamboo would inherit that.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(sig.String(), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, shell(`sh -c 'trap "" TERM; echo $$ >child; sleep 600' & wait`))
			var stdout bytes.Buffer
			cmd := r.command("run", "-o", "json", "go")
			cmd.Stdout = &stdout
			must(t, cmd.Start())
			child := r.await("child")

			must(t, cmd.Process.Signal(sig))
			code := awaitExitCode(cmd)

			result := resultIn(t, stdout.Bytes())
			if code != 128+int(sig) || result.Status != "interrupted" || result.StopReason != "signal" {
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
	if err != nil {
		t.Errorf("%v: %s", err, out)
	}
	includes(t, string(out), "stdin was silent", "Hello")
}

func TestSlowPipeIsReadToItsEnd(t *testing.T) {
	t.Parallel()
	cases := []struct {
		name  string
		early string
		flag  string
	}{
		{name: "once begun", early: "early ", flag: "-q"},
		{name: "on request", flag: "--stdin"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, modeltest.Turn{Text: "Hello"})
			cmd := r.command("run", c.flag, "hi")
			stdin, err := cmd.StdinPipe()
			must(t, err)
			must(t, cmd.Start())

			fmt.Fprint(stdin, c.early)
			time.Sleep(6 * time.Second) // This is longer than bamboo waits for a first byte.
			fmt.Fprint(stdin, "late")
			must(t, stdin.Close())
			must(t, cmd.Wait())

			includes(t, r.lastRequest(), c.early+"late")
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
	for {
		if _, err := io.CopyN(&got, stdout, 50_000); err != nil {
			break
		}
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

	lines := bufio.NewScanner(stdout)
	for !strings.Contains(lines.Text(), `"tool_start"`) {
		if !lines.Scan() {
			t.Fatal("no tool_start event")
		}
	}
	must(t, stdout.Close())
	r.write("seen", "")

	if awaitExitCode(cmd) != 1 {
		t.Errorf("ended with %v", cmd.ProcessState)
	}
	must(t, awaitExit(r.await("child")))
}

func TestStepsShareAConnection(t *testing.T) {
	t.Parallel()
	for _, model := range []string{"anthropic/claude-sonnet-5-6", "openai/gpt-6.2-sol"} {
		r := newRig(t, shell("echo 1"), shell("echo 2"), modeltest.Turn{Text: "Done"})
		r.expect(0, "run", "-m", model, "go")
		if n := r.server.Connections.Load(); n != 1 {
			t.Errorf("%s: %d connections", model, n)
		}
	}
}

func TestTerminal(t *testing.T) {
	t.Parallel()
	turns := []modeltest.Turn{
		fileWrite("a.txt", "new\x1b]0;title\a\n"),
		shell("cat /dev/tty; sleep 0.5; exit 1"),
		{Text: "All \x1b[2Jdone"},
	}
	cases := []struct {
		variable string
		want     []string
		banned   []string
	}{
		{
			variable: "NO_COLOR=",
			want: []string{
				"1 +\x1b[m\x1b[32mnew␛]0;title␇", "All ␛[2Jdone", "/dev/tty",
				"[exit code 1]", "s running 1 call", "tokens: ", "$0.0",
			},
			banned: []string{"\x1b]", "\x1b[2J"},
		},
		{
			variable: "NO_COLOR=1",
			want:     []string{"✓ file_write a.txt", "  1 +new"},
			banned:   []string{"\x1b[m", "\x1b[0m"},
		},
		{variable: "TERM=dumb", want: []string{"✗ shell"}, banned: []string{"\x1b"}},
	}
	for _, c := range cases {
		t.Run(c.variable, func(t *testing.T) {
			cmd := newRig(t, turns...).command("run", "go")
			cmd.Env = append(cmd.Env, c.variable)
			tty, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
			must(t, err)
			screen, _ := io.ReadAll(tty) // It ends with EIO.
			must(t, cmd.Wait())
			must(t, tty.Close())

			includes(t, string(screen), c.want...)
			excludes(t, string(screen), c.banned...)
		})
	}
}

func TestApprovalOnATerminal(t *testing.T) {
	t.Parallel()
	r := newRig(t, fileWrite("a.txt", "new\n"), shell("touch b.txt \\\n c.txt"), modeltest.Turn{Text: "Done"})
	cmd := r.command("run", "--permission-mode", "ask", "--color", "never", "go")
	tty, err := pty.Start(cmd)
	must(t, err)
	defer tty.Close()

	screen := bufio.NewReader(tty)
	nextQuestion := func() string {
		var shown strings.Builder
		for !strings.Contains(shown.String(), "Allow? ") {
			word, err := screen.ReadString(' ')
			must(t, err)
			shown.WriteString(word)
		}
		return shown.String()
	}
	includes(t, nextQuestion(), "+new")
	fmt.Fprintln(tty, "y")
	includes(t, nextQuestion(), "c.txt")
	fmt.Fprintln(tty, "n, use make")
	_, _ = io.Copy(io.Discard, screen)
	must(t, cmd.Wait())

	r.await("a.txt")
	if r.exists("b.txt") {
		t.Error("the refused call ran")
	}
	includes(t, r.lastRequest(), "denied by the user: use make")
}
