// Package proc starts child processes, confined or not, and makes sure that they end.
package proc

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"
)

// killGrace is how long a process group has between TERM and KILL.
const killGrace = 2 * time.Second

// Command is a program to run. It gets a session of its own, so it has no terminal to prompt on,
// and it and its children can be signalled together.
type Command struct {
	Argv []string
	Dir  string
	Env  []string
}

// Shell returns the arguments that run a command line: in bash, which is what models write, or else sh.
func Shell(line string) []string { return []string{shellPath(), "-c", "--", line} }

var shellPath = sync.OnceValue(func() string {
	for _, name := range []string{"/bin/bash", "bash", "/bin/sh"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return "sh"
})

// Files are a process's standard input, output and error. A nil file is the null device.
type Files [3]*os.File

// FillWithNull opens the null device in place of each nil file, and returns what closes it.
func (f *Files) FillWithNull() (closeNull func(), err error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	for i, file := range f {
		if file == nil {
			f[i] = null
		}
	}
	return func() { _ = null.Close() }, nil
}

// Runner starts processes, confined or not.
type Runner interface {
	Start(Command, Files) (*Process, error)
}

// Unconfined is the [Runner] that gives a process all the rights of bamboo itself.
type Unconfined struct{}

// Start implements [Runner].
func (Unconfined) Start(c Command, files Files) (*Process, error) {
	closeNull, err := files.FillWithNull()
	if err != nil {
		return nil, err
	}
	defer closeNull()

	child, err := os.StartProcess(c.Argv[0], c.Argv, &os.ProcAttr{
		Dir:   c.Dir,
		Env:   c.Env,
		Files: files[:],
		Sys:   OwnSession(),
	})
	if err != nil {
		return nil, fmt.Errorf("cannot start the command: %w", err)
	}

	process, finish := Adopt(child.Pid)
	go func() {
		state, err := child.Wait()
		if err != nil {
			finish(-1)
			return
		}
		finish(exitCode(state))
	}()
	return process, nil
}

// Process is the leader of a running process group.
type Process struct {
	pid  int
	done chan struct{}
	code int
}

// Adopt tracks a process that a [Runner] has started. The runner calls finish once, when the process has exited.
func Adopt(pid int) (p *Process, finish func(code int)) {
	p = &Process{pid: pid, done: make(chan struct{})}
	return p, func(code int) {
		p.code = code
		close(p.done)
	}
}

// PID is the id of the leader, and so of its group.
func (p *Process) PID() int { return p.pid }

// Done is closed when the leader has exited. Others in its group may live on.
func (p *Process) Done() <-chan struct{} { return p.done }

// Exited reports whether the leader has exited.
func (p *Process) Exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait returns the leader's exit code. If a signal killed it, that is 128 plus the signal's number.
func (p *Process) Wait() int {
	<-p.done
	return p.code
}

// Stop ends the whole group: TERM, then KILL for whatever is left after a grace period.
func (p *Process) Stop() {
	if !p.Alive() {
		return
	}
	terminate(p.pid)
	p.waitForGroup(killGrace)
	if p.Alive() {
		kill(p.pid)
	}
}

// waitForGroup returns when nothing is left of the group, or the limit has passed.
func (p *Process) waitForGroup(limit time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()

	select {
	case <-p.done:
	case <-ctx.Done():
	}

	// The leader's children are not ours to wait for, so they can only be polled.
	pause := time.Millisecond
	for p.Alive() && ctx.Err() == nil {
		time.Sleep(pause)
		pause = min(2*pause, 50*time.Millisecond)
	}
}
