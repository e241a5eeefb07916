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

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newShell(t *testing.T) (*Shell, func(args) string) {
	s := &Shell{
		Workspace: t.TempDir(), Env: Environ(append(os.Environ(), "EDITOR=vi", "PAGER=less"), []string{"EXTRA=yes"}),
		Timeout: time.Minute, MaxTimeout: time.Minute,
	}
	t.Cleanup(s.Close)
	return s, func(a args) string {
		action, err := s.Tool().Prepare(llm.JSON(a))
		var result tools.Result
		if err == nil {
			result, err = action.Run(t.Context(), tools.Permit{Unconfined: true})
		}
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

func alive(pid string) bool {
	state, _ := exec.Command("ps", "-o", "state=", "-p", strings.Fields(pid)[0]).Output()
	return len(state) > 0 && state[0] != 'Z'
}

func TestCommands(t *testing.T) {
	t.Parallel()
	_, run := newShell(t)
	for a, want := range map[args]string{
		{Command: "echo out; echo err >&2; printf end; exit 3"}:                "out\nerr\nend\n[exit code 3]",
		{Command: "cat; read -r x || echo no input"}:                           "no input",
		{Command: "{ : </dev/tty; } 2>/dev/null || echo no terminal"}:          "no terminal",
		{Command: "echo $EDITOR $GIT_EDITOR $PAGER $EXTRA"}:                    "false false cat yes",
		{Command: "kill -KILL $$"}:                                             "[exit code 137]",
		{Command: "pwd", Cwd: "/"}:                                             "/\n",
		{Command: "pwd", Cwd: "missing"}:                                       "is not a folder",
		{Command: "--version"}:                                                 "not found",
		{Command: "trap 'echo TERM; exit' TERM; sleep 600 & wait", Timeout: 1}: "TERM\n[timed out after 1s",
		{Command: strings.Repeat("x", 200_000)}:                                "over the limit",
		{}:                                                                     "command is required",
		{Job: 9}:                                                               "no job 9",
	} {
		contains(t, run(a), want)
	}
}

func TestChildrenDoNotHoldUpTheCall(t *testing.T) {
	t.Parallel()
	s, run := newShell(t)
	child := run(args{Command: "sleep 600 & echo $!"})
	service := run(args{Command: "set -m; sleep 600 & echo $!"})
	defer func() { _ = exec.Command("kill", strings.TrimSpace(service)).Run() }()
	if !alive(child) {
		t.Error("the child did not outlive its call")
	}
	if s.Close(); alive(child) || !alive(service) {
		t.Errorf("after Close, the child is alive: %t; the service in its own group: %t", alive(child), alive(service))
	}
}

func TestTimeoutKillsWhatIgnoresTERM(t *testing.T) {
	t.Parallel()
	_, run := newShell(t)
	if out := run(args{Command: `trap "" TERM; sleep 600 & echo $!; wait`, Timeout: 1}); alive(out) {
		t.Errorf("still alive: %s", out)
	}
}

func TestEndlessOutputIsBounded(t *testing.T) {
	t.Parallel()
	_, run := newShell(t)
	out := run(args{Command: "echo first; yes 中文 | tr -d '\\n' | head -c 300000000; echo last"})
	if len(out) > 2*proc.KeptBytes+100 || !utf8.ValidString(out) || !strings.HasPrefix(out, "first\n") || !strings.HasSuffix(out, "last\n") {
		t.Errorf("%d bytes: %q", len(out), text.Abridge(out, 200))
	}
	contains(t, out, "[296 MB of output not kept]")
	contains(t, run(args{Command: "yes", Timeout: 0.5}), "y\n[timed out")
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil || peakBytes(&usage) > 280e6 {
		t.Errorf("peak memory %d, %v", peakBytes(&usage), err)
	}
}

func peakBytes(usage *syscall.Rusage) int64 {
	if runtime.GOOS == "darwin" {
		return usage.Maxrss
	}
	return usage.Maxrss << 10
}

func TestBackgroundJobs(t *testing.T) {
	t.Parallel()
	_, run := newShell(t)
	contains(t, run(args{Command: "until test -e go; do sleep 0.01; done; echo later; exit 4", Background: true}), "[job 1 is running")
	run(args{Command: "touch go"})
	contains(t, run(args{Job: 1, Timeout: 30}), "later\n[job 1 ended with exit code 4]")
	if again := run(args{Job: 1}); strings.Contains(again, "later") {
		t.Errorf("output came twice: %q", again)
	}
	run(args{Command: "echo $$ >pid; sleep 600", Background: true})
	pid := run(args{Command: "until test -s pid; do sleep 0.01; done; cat pid"})
	if contains(t, run(args{Job: 2, Stop: true}), "[job 2 stopped]"); alive(pid) {
		t.Error("the job is alive")
	}
}
