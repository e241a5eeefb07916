package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	// discoverTimeout is how long a program has to answer the stateless protocol's first request.
	// Some that know only the handshake ignore it.
	discoverTimeout = 3 * time.Second
	// exitGrace is how long a program has to exit once its input is closed, and to finish its output once it has
	// exited.
	exitGrace = 200 * time.Millisecond
	// maxQuotedStderr is how much of the end of a program's standard error is added to an error.
	maxQuotedStderr = 600
)

// launch starts the program, and a second time if the first suggests another way of greeting it.
func (s *Server) launch(ctx context.Context) (*connection, error) {
	var discoverTimedOut atomic.Bool
	client := s.newClient()
	client.AddSendingMiddleware(limitDiscover(&discoverTimedOut))

	conn, err := s.launchWith(ctx, client, newestRevision)
	if err == nil || ctx.Err() != nil {
		return conn, err
	}
	if discoverTimedOut.Load() {
		// It may be stateless, and slow to start.
		return s.launchWith(ctx, s.newClient(), newestRevision)
	}
	// It may have crashed on a request that it does not know.
	return s.launchWith(ctx, s.newClient(), handshakeRevision)
}

// limitDiscover applies discoverTimeout, and records whether it ran out.
func limitDiscover(timedOut *atomic.Bool) sdk.Middleware {
	return func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			if method != "server/discover" {
				return next(ctx, method, req)
			}

			ctx, cancel := context.WithTimeout(ctx, discoverTimeout)
			defer cancel()
			result, err := next(ctx, method, req)
			timedOut.Store(ctx.Err() != nil)
			return result, err
		}
	}
}

func (s *Server) launchWith(ctx context.Context, client *sdk.Client, revision string) (*connection, error) {
	command, err := s.command()
	if err != nil {
		return nil, err
	}
	started, err := startProcess(command)
	if err != nil {
		return nil, err
	}

	conn := &connection{process: started}
	if err := conn.greet(ctx, client, started.transport(), revision); err != nil {
		return nil, err
	}
	return conn, nil
}

// command finds the server's program.
func (s *Server) command() (proc.Command, error) {
	dir := paths.Abs(s.Workspace, s.Cwd)
	program, err := s.findProgram(dir)
	if err != nil {
		return proc.Command{}, fmt.Errorf(
			"cannot run %q: %w; install it, or name it by its path and give its arguments under args",
			s.Command, paths.Cause(errors.Unwrap(err)))
	}

	argv := []string{program}
	for _, arg := range s.Args {
		argv = append(argv, string(arg))
	}
	return proc.Command{Argv: argv, Dir: dir, Env: s.environment()}, nil
}

// findProgram looks up a bare name in the server's own PATH, and then in bamboo's. A path starts from dir.
func (s *Server) findProgram(dir string) (string, error) {
	program := string(s.Command)
	if filepath.Base(program) != program {
		return exec.LookPath(paths.Abs(dir, program))
	}
	for _, folder := range filepath.SplitList(string(s.Env["PATH"])) {
		if found, err := exec.LookPath(filepath.Join(paths.Abs(dir, folder), program)); err == nil {
			return found, nil
		}
	}
	return exec.LookPath(program)
}

// environment is bamboo's own without its secrets, and with the server's variables in place of any of the same name.
func (s *Server) environment() []string {
	env := slices.DeleteFunc(s.Secrets.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, replaced := s.Env[name]
		return replaced
	})
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		env = append(env, name+"="+string(s.Env[name]))
	}
	return env
}

// process is a server's program, with whatever that starts.
type process struct {
	*proc.Process
	stdin  *os.File
	stdout *os.File
	stderr *proc.Output
}

func startProcess(command proc.Command) (*process, error) {
	// The child has its own copies of its ends of the pipes, so they are closed here whether or not it starts.
	childStdin, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childStdin.Close()

	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer childStdout.Close()

	stderr, childStderr, err := proc.NewOutput()
	if err != nil {
		return nil, errors.Join(err, stdin.Close(), stdout.Close())
	}
	defer childStderr.Close()

	child, err := proc.Unconfined{}.Start(command, proc.Files{childStdin, childStdout, childStderr})
	if err != nil {
		return nil, errors.Join(err, stdin.Close(), stdout.Close())
	}

	// A grandchild may keep the pipe open, so reading must stop soon after the program has exited.
	go func() {
		<-child.Done()
		_ = stdout.SetReadDeadline(time.Now().Add(exitGrace))
	}()

	return &process{
		Process: child,
		stdin:   stdin,
		stdout:  stdout,
		stderr:  stderr,
	}, nil
}

func (p *process) transport() sdk.Transport {
	return &sdk.IOTransport{
		Reader:        mapLines(p.stdout, p.filterLine),
		Writer:        p.stdin,
		MaxLineLength: -1, // mapLines has the limit.
	}
}

// filterLine passes on a message or a batch of them. Any other line is a log line in the wrong place, and is moved to
// standard error.
func (p *process) filterLine(line []byte) []byte {
	message := keepExact(line)
	_, err := jsonrpc.DecodeMessage(message)
	isBatch := bytes.HasPrefix(line, []byte(`[{"`))
	if err != nil && !isBatch {
		_, _ = p.stderr.Write(append(line, '\n'))
		return nil
	}
	return message
}

// awaitExit reports whether the program exits within exitGrace.
func (p *process) awaitExit() bool {
	select {
	case <-p.Done():
		return true
	case <-time.After(exitGrace):
		return false
	}
}

// stop gives the program a chance to exit by itself, and then ends it and all that it has started.
func (p *process) stop() {
	_ = p.stdin.Close()
	p.awaitExit()
	p.Stop()
	_ = p.stdout.Close()
	p.stderr.Close()
}

// explain adds the program's exit code and last output to an error, unless the error is the program's own answer.
func (p *process) explain(err error) error {
	_, isAnswer := errors.AsType[*jsonrpc.Error](err)
	if isAnswer && !p.Exited() {
		return err
	}

	if p.awaitExit() {
		p.stderr.Drain()
		err = fmt.Errorf("it exited with code %d", p.Wait())
	}
	return p.withStderr(err)
}

// withStderr adds to an error what the program last wrote to its standard error.
func (p *process) withStderr(err error) error {
	output := text.Valid(p.stderr.Take())
	tail := strings.TrimSpace(text.TailWords(output, maxQuotedStderr))
	if tail == "" {
		return err
	}
	return fmt.Errorf("%w; it last printed: %s", err, tail)
}
