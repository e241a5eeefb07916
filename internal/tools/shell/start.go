package shell

import (
	"context"
	"os"
	"time"

	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/standin"
	"github.com/bamboo/bamboo/internal/trace"
)

// start starts a program with its output and errors together. It takes only its span from ctx, and may outlive that.
func (s *Shell) start(ctx context.Context, program Program) (*job, error) {
	started := &job{
		line:     program.Line,
		dir:      program.Dir,
		terminal: program.terminal,
		command:  program.command,
		started:  time.Now(),
		stopped:  make(chan struct{}),
	}
	connect := connectPipes
	if program.terminal {
		connect = s.connectTerminal
	}
	files, err := connect(started, program)
	if err != nil {
		return nil, err
	}
	// The child has its own copies, and its output has no end while ours are open.
	defer files[0].Close()
	defer files[1].Close()

	var runner proc.Runner = proc.Unconfined{}
	if !program.Unconfined {
		started.confined = s.Gateway.NewCommand(program.Line)
		runner = started.confined
	}
	call := standin.Call{
		Line:     program.Line,
		Dir:      program.Dir,
		Approved: program.Approved,
		ByUser:   program.ByUser,
		OnlyLook: program.Planning,
		Span:     trace.SpanOf(ctx),
	}
	started.caller = s.Broker.NewCaller(call, runner)
	command := proc.Command{
		Argv:     program.Argv,
		Dir:      program.Dir,
		Env:      trace.Environ(ctx, s.Env),
		Terminal: program.terminal,
	}
	started.Process, err = s.limited(started.caller).Start(command, files)
	if err != nil {
		started.leaveGateway()
		started.keyboard.close()
		started.output.Close()
		return nil, err
	}
	return started, nil
}

// connectPipes gives a job its output and, if it is to have any, its input. It returns the command's ends of them.
func connectPipes(job *job, program Program) (proc.Files, error) {
	var stdin *os.File
	if program.openInput || program.input != "" {
		reader, writer, err := os.Pipe()
		if err != nil {
			return proc.Files{}, err
		}
		stdin = reader
		job.keyboard = &keyboard{file: writer}
	}

	output, stdout, err := proc.NewOutput()
	if err != nil {
		_ = stdin.Close()
		job.keyboard.close()
		return proc.Files{}, err
	}
	job.output = output
	return proc.Files{stdin, stdout, stdout}, nil
}

// connectTerminal is [connectPipes] for a job that has a terminal of its own.
func (s *Shell) connectTerminal(job *job, program Program) (proc.Files, error) {
	open := proc.OpenTerminal
	if !program.Unconfined {
		open = s.Sandbox.OpenTerminal
	}
	controller, device, err := open()
	if err != nil {
		return proc.Files{}, err
	}
	controller, err = proc.Interruptible(controller)
	if err != nil {
		_ = device.Close()
		return proc.Files{}, err
	}
	job.output = proc.Collect(controller)
	job.keyboard = &keyboard{file: controller, terminal: true}
	return proc.Files{device, device, device}, nil
}
