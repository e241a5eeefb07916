package lsp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/sandbox"
)

// exitTime is how long a server that is on its way out is waited for.
const exitTime = 300 * time.Millisecond

// Setting is where a server runs, and with what rights.
type Setting struct {
	// Root is the workspace.
	Root string
	// Foreign are the folders in which no server is looked for: those whose content the agent or a project decides.
	Foreign []string
	Env     []string
	// Sandbox is nil if the user has switched it off.
	Sandbox *sandbox.Spec
	Limits  proc.Limits
}

// process is a server's program, with its pipes and its sandbox.
type process struct {
	*proc.Process
	box    *sandbox.Sandbox
	input  *os.File
	output *os.File
	stderr *proc.Output
	pumps  sync.WaitGroup
}

// start runs a program and connects it. Call close even if it fails.
func (p *process) start(argv []string, setting Setting, c *conn) error {
	var theirs proc.Files
	var inputErr, outputErr, stderrErr error
	theirs[0], p.input, inputErr = os.Pipe()
	p.output, theirs[1], outputErr = os.Pipe()
	p.stderr, theirs[2], stderrErr = proc.NewOutput()
	for _, file := range theirs {
		defer file.Close()
	}
	if err := errors.Join(inputErr, outputErr, stderrErr); err != nil {
		return err
	}

	runner := proc.Limited{Runner: proc.Unconfined{}, Limits: setting.Limits}
	if setting.Sandbox != nil {
		p.box = sandbox.New(*setting.Sandbox)
		runner.Runner = p.box
	}
	var err error
	p.Process, err = runner.Start(proc.Command{Argv: argv, Dir: setting.Root, Env: setting.Env}, theirs)
	if err != nil {
		return err
	}

	p.pumps.Go(func() { c.write(p.input) })
	p.pumps.Go(func() { c.read(p.output) })
	p.pumps.Go(func() { p.watch(c) })
	return nil
}

// watch ends the connection when the program exits, since a child of its may keep the pipes open.
func (p *process) watch(c *conn) {
	select {
	case <-p.Done():
		c.end(errHungUp)
	case <-c.ctx.Done():
	}
}

// explain replaces the cause of a connection's end with the program's exit, if that is behind it.
func (p *process) explain(c *conn) error {
	cause := context.Cause(c.ctx)
	if !errors.Is(cause, errHungUp) || !p.awaitExit() {
		return cause
	}
	if excess := p.Excess(); excess != nil {
		return excess
	}

	p.stderr.Drain()
	said := strings.TrimSpace(p.stderr.Take())
	if said == "" {
		return fmt.Errorf("it exited with code %d", p.Wait())
	}
	return fmt.Errorf("it exited with code %d: %s", p.Wait(), said)
}

func (p *process) awaitExit() bool {
	select {
	case <-p.Done():
		return true
	case <-time.After(exitTime):
		return false
	}
}

// close ends the program and all that it has started. The connection must have ended.
func (p *process) close() {
	_ = p.input.Close()
	_ = p.output.Close()
	if p.Process != nil {
		p.Stop()
	}
	if p.box != nil {
		p.box.Close()
	}
	if p.stderr != nil {
		p.stderr.Close()
	}
	p.pumps.Wait()
}
