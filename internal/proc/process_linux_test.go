package proc

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// hostVariable makes the test program start the command line that it holds, and wait to be killed.
const hostVariable = "PROC_TEST_HOST"

func TestMain(m *testing.M) {
	line := os.Getenv(hostVariable)
	if line == "" {
		os.Exit(m.Run())
	}
	command := Command{Argv: Shell(line), Env: os.Environ()}
	if _, err := (Unconfined{}).Start(command, Files{nil, os.Stdout, os.Stderr}); err != nil {
		panic(err)
	}
	fmt.Println("started")
	time.Sleep(time.Minute)
}

// witness is a pipe that every process of a command inherits, so its end shows that they have all gone.
type witness struct {
	t      *testing.T
	output *bufio.Reader
}

func newWitness(t *testing.T) (witness, *os.File) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = reader.Close() })
	_ = reader.SetReadDeadline(time.Now().Add(30 * time.Second))
	return witness{t: t, output: bufio.NewReader(reader)}, writer
}

func (w witness) line() string {
	w.t.Helper()
	line, err := w.output.ReadString('\n')
	if err != nil {
		w.t.Fatalf("no line of output: %v", err)
	}
	return strings.TrimSpace(line)
}

func (w witness) pid() int {
	w.t.Helper()
	pid, err := strconv.Atoi(w.line())
	if err != nil {
		w.t.Fatal(err)
	}
	return pid
}

func (w witness) awaitEnd() {
	w.t.Helper()
	if _, err := w.output.WriteTo(&strings.Builder{}); err != nil {
		w.t.Errorf("a process of the command is still running: %v", err)
	}
}

func start(t *testing.T, line string) (*Process, witness) {
	t.Helper()
	w, writer := newWitness(t)
	defer writer.Close()
	command := Command{Argv: Shell(line), Dir: t.TempDir(), Env: os.Environ()}
	process, err := Unconfined{}.Start(command, Files{nil, writer, writer})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(process.Stop)
	return process, w
}

// strays print a line once they are out of the leader's reach. Each ends by itself within a minute.
var strays = map[string]string{
	"timeout":           `timeout 60 sh -c 'echo ready; sleep 60' | cat`,
	"job control":       `set -m; sh -c 'echo ready; sleep 60' & wait`,
	"nohup":             `set -m; nohup sh -c 'echo ready; sleep 60' &`,
	"a double fork":     `perl -e 'fork and exit; setpgrp; fork and exit; $| = 1; print "ready\n"; sleep 60'`,
	"a stopped process": `set -m; sleep 60 & kill -STOP $!; echo ready; sleep 60`,
	"deaf to TERM":      `set -m; sh -c 'trap "" TERM; echo ready; sleep 60' & wait`,
	"a chain of forks, each in a new group": `perl -e '$SIG{TERM} = "IGNORE"; $| = 1; print "ready\n";
		while (time - $^T < 60) { fork and exit; setpgrp; select undef, undef, undef, 0.002 }'`,
	"a process whose first thread has ended": `set -m; python3 -c 'import ctypes, threading, time
threading.Thread(target=lambda: (time.sleep(0.1), print("ready", flush=True), time.sleep(60))).start()
ctypes.CDLL(None).pthread_exit(None)' &`,
}

func TestStopEndsEverything(t *testing.T) {
	t.Parallel()
	for name, line := range strays {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			process, w := start(t, line)
			w.line()

			process.Stop()
			if process.Alive() || !process.Exited() {
				t.Errorf("after Stop the members are %v, and Exited is %t", process.Members(), process.Exited())
			}
			w.awaitEnd()
		})
	}
}

func TestCommandsEndWithAProgramThatIsKilled(t *testing.T) {
	t.Parallel()
	for name, line := range strays {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, writer := newWitness(t)
			host := exec.CommandContext(t.Context(), os.Args[0])
			host.Env = append(os.Environ(), hostVariable+"="+line)
			host.Stdout = writer
			if err := host.Start(); err != nil {
				t.Fatal(err)
			}
			_ = writer.Close()
			w.line() // The host and the command each print one.
			w.line()

			_ = host.Process.Kill()
			_ = host.Wait()
			w.awaitEnd()
		})
	}
}

func TestTermComesFirstInEveryGroup(t *testing.T) {
	process, w := start(t, `set -m; sh -c 'trap "echo tidied; exit" TERM; echo ready; sleep 60 & wait' & wait`)
	w.line()
	process.Stop()
	if got := w.line(); got != "tidied" {
		t.Errorf("the command printed %q, want tidied", got)
	}
}

func TestSetsidLeavesAService(t *testing.T) {
	process, w := start(t, `setsid sh -c 'echo $$; exec sleep 60' & wait`)
	service := w.pid()
	defer func() { _ = syscall.Kill(service, syscall.SIGKILL) }()

	process.Stop()
	if status, err := readStatus(service); err != nil || !status.running {
		t.Errorf("the service has been stopped: %+v, %v", status, err)
	}
}

func TestMembers(t *testing.T) {
	const threaded = `python3 -c 'import os, threading, time
threading.Thread(target=time.sleep, args=[60]).start()
if os.fork() == 0: os._exit(0)
os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
print(os.getpid(), flush=True)'`
	process, w := start(t, `set -m; sleep 60 & echo $!; exec `+threaded+` 2>/dev/null`)
	want := []int{w.pid(), w.pid()}
	slices.Sort(want)

	// Neither the thread nor the child that has exited counts, whichever way the members are found.
	for _, started := range []time.Time{time.Now().Add(time.Hour), {}} {
		got := idsOf(newSession(process.PID(), started).members())
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Errorf("the members are %v, want %v", got, want)
		}
	}
}

func TestAnOrdinaryCommandLeavesNothing(t *testing.T) {
	process, _ := start(t, "echo a | cat; exit 3")
	if code := process.Wait(); code != 3 || process.Alive() {
		t.Errorf("the exit code is %d and the members are %v, want 3 and none", code, process.Members())
	}
}

// A stranger's session stands in for one that has been given the id of a finished command.
func TestAnIDThatHasPassedToAStrangerIsLeftAlone(t *testing.T) {
	t.Run("its leader is running", func(t *testing.T) {
		stranger, _ := start(t, "exec sleep 60")
		finished, finish := Adopt(stranger.PID())
		finish(0)
		finished.Stop()
		if !stranger.Alive() {
			t.Error("the stranger was stopped")
		}
	})

	t.Run("it came and lost its leader while we were suspended", func(t *testing.T) {
		stranger, _ := start(t, "sleep 60 &")
		stranger.Wait()
		ours := newSession(stranger.PID(), time.Time{})
		ours.leaderGone.Store(true)
		ours.seen = []int{os.Getpid()}
		ours.seenAt = time.Now().Add(-time.Hour)
		ours.stop()
		if !stranger.Alive() {
			t.Error("the stranger was stopped")
		}
	})
}

func TestCaptureStopsAllOfACommandWhenItsContextEnds(t *testing.T) {
	marker := filepath.Join(t.TempDir(), "started")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		pollWhile(func() bool { _, err := os.Stat(marker); return err != nil }, time.Minute)
	}()

	line := `timeout 60 sh -c 'echo $$; touch "$0"; exec sleep 60' ` + marker + `; true`
	command := Command{Argv: Shell(line), Env: os.Environ()}
	captured, err := Capture(ctx, command, nil, time.Minute)
	pid, _ := strconv.Atoi(strings.TrimSpace(captured.Stdout))
	if status, _ := readStatus(pid); err == nil || pid == 0 || status.running {
		t.Errorf("Capture gave %+v and %v, and the process is %+v", captured, err, status)
	}
}
