//go:build unix

package shell

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"go.uber.org/goleak"

	"github.com/bamboo/bamboo/internal/gateway"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// newShell returns a shell, and a function that calls its tool unconfined. That returns the tool's
// output, or its error after "error: ".
func newShell(t *testing.T) (*Shell, func(args) string) {
	shell := &Shell{
		Workspace:  t.TempDir(),
		Env:        Environ(append(os.Environ(), "EDITOR=vi", "PAGER=less"), []string{"EXTRA=yes"}),
		Timeout:    time.Minute,
		MaxTimeout: time.Minute,
		Gateway:    gateway.New(gateway.Options{}),
	}
	t.Cleanup(shell.Close)

	return shell, func(a args) string {
		action, err := shell.Tool().Prepare(llm.JSON(a))
		if err != nil {
			return "error: " + err.Error()
		}
		result, err := action.Run(t.Context(), tools.Permit{Unconfined: true})
		if err != nil {
			return "error: " + err.Error()
		}
		return result.Text
	}
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want %q in it", text.Abridge(got, 500), want)
	}
}

// alive reports whether the process whose id starts output is running.
func alive(output string) bool {
	pid := strings.Fields(output)[0]
	state, _ := exec.Command("ps", "-o", "state=", "-p", pid).Output()
	return len(state) > 0 && state[0] != 'Z'
}

func TestCommands(t *testing.T) {
	t.Parallel()
	tests := []struct {
		args args
		want string
	}{
		{args{Command: "echo out; echo err >&2; printf end; exit 3"}, "out\nerr\nend\n[exit code 3]"},
		{args{Command: "cat; read -r x || echo no input"}, "no input"},
		{args{Command: "{ : </dev/tty; } 2>/dev/null || echo no terminal"}, "no terminal"},
		{args{Command: "echo $EDITOR $GIT_EDITOR $PAGER $EXTRA"}, "false true cat yes"},
		{args{Command: "kill -KILL $$"}, "[exit code 137]"},
		{args{Command: "pwd", Cwd: "/"}, "/\n"},
		{args{Command: "pwd", Cwd: "missing"}, "is not a folder"},
		{args{Command: "--version"}, "not found"},
		{args{Command: "trap 'echo TERM; exit' TERM; sleep 600 & wait", Timeout: 1}, "TERM\n[timed out after 1s"},
		{args{Command: strings.Repeat("x", 200_000)}, "over the limit"},
		{args{}, "command is required"},
		{args{Job: 9}, "no job 9"},
	}

	_, run := newShell(t)
	for _, test := range tests {
		contains(t, run(test.args), test.want)
	}
}

func TestChildrenDoNotHoldUpTheCall(t *testing.T) {
	t.Parallel()
	shell, run := newShell(t)

	child := run(args{Command: "set -m; sleep 600 & echo $!"})
	// The service says who it is once it has left the session, and the command ends when it has.
	service := run(args{Command: `(perl -MPOSIX -e 'setsid; print "$$\n"; close STDOUT; sleep 600' 2>&- &) | cat`})
	defer func() { _ = exec.Command("kill", strings.TrimSpace(service)).Run() }()
	if !alive(child) {
		t.Error("the child did not outlive its call")
	}

	shell.Close()
	if alive(child) {
		t.Error("the child outlived Close")
	}
	if !alive(service) {
		t.Error("Close ended a service that has a session of its own")
	}
}

func TestTimeoutKillsWhatIgnoresTERM(t *testing.T) {
	t.Parallel()
	_, run := newShell(t)

	output := run(args{Command: `trap "" TERM; sleep 600 & echo $!; wait`, Timeout: 1})
	if alive(output) {
		t.Errorf("still alive: %s", output)
	}
}

func TestEndlessOutputIsBounded(t *testing.T) {
	t.Parallel()
	_, run := newShell(t)

	output := run(args{Command: "echo first; yes 中文 | tr -d '\\n' | head -c 300000000; echo last"})
	if len(output) > 2*proc.KeptBytes+100 {
		t.Errorf("%d bytes were kept", len(output))
	}
	if !utf8.ValidString(output) {
		t.Error("the output was cut inside a character")
	}
	if !strings.HasPrefix(output, "first\n") || !strings.HasSuffix(output, "last\n") {
		t.Errorf("an end is missing: %q", text.Abridge(output, 200))
	}
	contains(t, output, "[296 MB of output not kept]")

	contains(t, run(args{Command: "yes", Timeout: 0.5}), "y\n[timed out")
	if peak := peakMemory(t); peak > 280e6 {
		t.Errorf("the peak memory is %d bytes", peak)
	}
}

// peakMemory returns the largest resident size that this process has had, in bytes.
func peakMemory(t *testing.T) int64 {
	t.Helper()
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		t.Fatal(err)
	}
	if runtime.GOOS == "darwin" {
		return usage.Maxrss
	}
	return usage.Maxrss * 1024
}

func TestBackgroundJobs(t *testing.T) {
	t.Parallel()
	_, run := newShell(t)

	started := run(args{Command: "until test -e go; do sleep 0.01; done; echo later; exit 4", Background: true})
	contains(t, started, "[job 1 is running")
	run(args{Command: "touch go"})
	contains(t, run(args{Job: 1, Timeout: 30}), "later\n[job 1 ended with exit code 4]")
	if again := run(args{Job: 1}); strings.Contains(again, "later") {
		t.Errorf("output came twice: %q", again)
	}

	run(args{Command: "echo $$ >pid; sleep 600", Background: true})
	pid := run(args{Command: "until test -s pid; do sleep 0.01; done; cat pid"})
	contains(t, run(args{Job: 2, Stop: true}), "[job 2 stopped]")
	if alive(pid) {
		t.Error("the job is alive")
	}
}
