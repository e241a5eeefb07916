package mcp

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/text"
)

// exitGrace is how long a program has to exit once its input is closed, and to finish its output once it has exited.
const exitGrace = 200 * time.Millisecond

// process is a server's program, with whatever that starts. A nil one is a remote server's.
type process struct {
	*proc.Process
	stdin, stdout *os.File
	stderr        *proc.Output
}

func (s *Server) start() (*process, error) {
	command := proc.Command{Argv: []string{string(s.Command)}, Dir: paths.Abs(s.Workspace, s.Cwd)}
	for _, arg := range s.Args {
		command.Argv = append(command.Argv, string(arg))
	}
	command.Env = slices.DeleteFunc(s.Secrets.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, replaced := s.Env[name]
		return replaced
	})
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		command.Env = append(command.Env, name+"="+string(s.Env[name]))
	}
	program := command.Argv[0]
	if filepath.Base(program) != program {
		program = paths.Abs(command.Dir, program)
	}
	var err error
	if command.Argv[0], err = exec.LookPath(program); err != nil {
		return nil, fmt.Errorf("cannot run %q: %w; install it, or name it by its path and give its arguments under args", s.Command, paths.Cause(errors.Unwrap(err)))
	}
	return spawn(command)
}

func spawn(command proc.Command) (*process, error) {
	var p process
	var theirs proc.Files
	var errs [3]error
	theirs[0], p.stdin, errs[0] = os.Pipe()
	p.stdout, theirs[1], errs[1] = os.Pipe()
	p.stderr, theirs[2], errs[2] = proc.NewOutput()
	err := errors.Join(errs[:]...)
	if err == nil {
		p.Process, err = proc.Unconfined{}.Start(command, theirs)
	}
	for _, f := range theirs {
		_ = f.Close() // the child has its own copies
	}
	if err != nil {
		return nil, errors.Join(err, p.stdin.Close(), p.stdout.Close())
	}
	go func() { // a grandchild may keep the pipe open
		<-p.Done()
		_ = p.stdout.SetReadDeadline(time.Now().Add(exitGrace))
	}()
	return &p, nil
}

func (p *process) transport() sdk.Transport {
	return &sdk.IOTransport{Writer: p.stdin, MaxLineLength: -1, Reader: mapLines(p.stdout, func(line []byte) []byte {
		if _, err := jsonrpc.DecodeMessage(line); err != nil && !strings.HasPrefix(string(line), `[{"`) {
			_, _ = p.stderr.Write(append(line, '\n')) // a log line in the wrong place
			return nil
		}
		return keepExact(line)
	})}
}

func (p *process) exited() bool { return p != nil && p.Exited() }

func (p *process) awaitExit() bool {
	select {
	case <-p.Done():
		return true
	case <-time.After(exitGrace):
		return false
	}
}

func (p *process) stop() {
	if p == nil {
		return
	}
	_ = p.stdin.Close()
	p.awaitExit()
	p.Stop()
	_ = p.stdout.Close()
	p.stderr.Close()
}

// explain adds the program's fate and last words to an error that is not its own answer.
func (p *process) explain(err error) error {
	if _, answered := errors.AsType[*jsonrpc.Error](err); p == nil || answered && !p.Exited() {
		return err
	}
	if p.awaitExit() {
		p.stderr.Drain()
		err = fmt.Errorf("it exited with code %d", p.Wait())
	}
	return p.withLastWords(err)
}

func (p *process) withLastWords(err error) error {
	if p == nil {
		return err
	}
	if said := strings.TrimSpace(text.TailWords(text.Valid(p.stderr.Take()), 600)); said != "" {
		return fmt.Errorf("%w; it last printed: %s", err, said)
	}
	return err
}
