// Package proc starts child processes, confined or not, and makes sure that they end.
package proc

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"
)

// reportWait is how long a stopped command's runner is given to report the exit.
const reportWait = time.Second

// Command is a program to run. It gets a session of its own, so it cannot prompt on this program's terminal,
// and all that it starts can be found again.
type Command struct {
	Argv []string
	Dir  string
	Env  []string
	// Terminal makes its standard input, a device from [OpenTerminal], its controlling terminal.
	Terminal bool
}

// Shell returns the arguments that run a command line: in bash, which is what models write, or else sh.
func Shell(line string) []string { return []string{shellPath(), "-c", "--", line} }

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

// Start implements [Runner]. The command ends with this program at the latest, even if that is killed.
func (Unconfined) Start(c Command, files Files) (*Process, error) {
	keeper.prepare()
	process, err := StartChild(c, files)
	if err != nil {
		return nil, err
	}
	keeper.keep(process.session)
	return process, nil
}

// StartChild starts a command with the rights of the calling thread. Nothing but the caller will stop it.
func StartChild(c Command, files Files) (*Process, error) {
	closeNull, err := files.FillWithNull()
	if err != nil {
		return nil, err
	}
	defer closeNull()

	attr := OwnSession()
	if c.Terminal {
		takeTerminal(attr)
	}
	child, err := os.StartProcess(c.Argv[0], c.Argv, &os.ProcAttr{
		Dir:   c.Dir,
		Env:   c.Env,
		Files: files[:],
		Sys:   attr,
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

// Process is a command: the process that was started, which is its leader, and all the others in its session.
type Process struct {
	session *session
	done    chan struct{}
	code    int
	excess  atomic.Pointer[Excess]
}

// Adopt tracks a process that a [Runner] has just started. The runner calls finish once, when the process has
// exited and been waited for. A runner that has lost sight of the process gives a negative code, which stops it.
func Adopt(pid int) (p *Process, finish func(code int)) {
	p = &Process{session: newSession(pid, time.Now()), done: make(chan struct{})}
	return p, func(code int) {
		if code < 0 {
			p.session.stop()
		}
		p.session.leaderGone.Store(true)
		p.code = code
		close(p.done)
		go p.session.follow()
	}
}

// PID is the id of the leader, and so of its session.
func (p *Process) PID() int { return p.session.id }

// Done is closed when the leader has exited. Others in its session may live on.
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

// Members returns the ids of the command's running processes, which is all that it has started except through
// setsid. On systems other than Linux and macOS it has only the leader's.
func (p *Process) Members() []int { return idsOf(p.session.members()) }

// Alive reports whether anything is left of the command.
func (p *Process) Alive() bool { return p.session.alive() }

// Ended reports whether the command is known to have nothing left. Unlike [Process.Alive] it costs nothing, and
// may be a second behind.
func (p *Process) Ended() bool { return p.session.hasEnded() }

// Stop ends all of the command's processes: TERM, then KILL for whatever is left after a grace period.
func (p *Process) Stop() {
	p.session.stop()
	select {
	case <-p.done:
	case <-time.After(reportWait):
	}
}
