package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/jobfile"
	"github.com/bamboo/bamboo/internal/serve"
)

// This file turns the jobs of a file into the flags of the commands that do them.

// commonArgs are the flags of `bamboo serve` that every job gets before its own.
type commonArgs struct {
	all []string
	// ofTasks are those that only a prompt and a batch take.
	ofTasks []string
}

func (f *serveFlags) commonArgs() commonArgs {
	all := storedArgs(f.task.argsGiven())
	all.addPaths("cwd", f.task.cwd)
	all.addToggle("no-session", f.task.noSession)
	for _, name := range []string{"engine", "jobs", "temporal-address", "temporal-namespace", "task-queue"} {
		if flag := f.task.flags.Lookup(name); flag.Changed {
			all.add(name, flag.Value.String())
		}
	}
	return commonArgs{all: all, ofTasks: f.task.ownArgs()}
}

// jobCommand is a job's parsed flags. Exactly one of flow, batch and task is set.
type jobCommand struct {
	flow  *flowFlags
	batch *batchFlags
	task  *taskFlags

	profile *profileFlags
	engine  *engineFlags
}

func parseJob(job *jobfile.Job, common commonArgs) (*jobCommand, error) {
	flags := newFlagSet()
	flags.SetOutput(io.Discard)
	command := &jobCommand{}
	args := slices.Concat(common.all, common.ofTasks, job.Flags)
	switch {
	case job.Flow != "":
		command.flow = newFlowFlags(flags)
		command.engine = command.flow.engine
		args = slices.Concat(common.all, job.Flags)
	case job.Batch != "":
		command.batch = newBatchFlags(flags)
		command.batch.input = job.Batch
		command.engine = command.batch.engine
	default:
		command.task = newTaskFlags(flags)
		command.engine = newEngineFlags(flags, command.task.profileFlags)
	}
	command.profile = command.engine.profile
	addIdleFlags(flags)

	const advice = `give each flag and each value as an item of its own, as in [--max-cost, "1"]`
	if err := flags.Parse(args); err != nil {
		return nil, fmt.Errorf("flags: %w; %s", err, advice)
	}
	if flags.NArg() > 0 {
		return nil, fmt.Errorf("flags: %q is no flag; %s", flags.Arg(0), advice)
	}
	for _, name := range []string{"continue", "resume", "stdin", "input", "dry-run"} {
		if flags.Changed(name) {
			return nil, fmt.Errorf("flags: a job starts afresh each time, with nobody at hand; leave out --%s", name)
		}
	}
	return command, nil
}

// addIdleFlags defines the rest of the flags of `bamboo run`, so that a job can be copied from a command line. They
// are about a terminal or a pipe, and a job has neither.
func addIdleFlags(flags *pflag.FlagSet) {
	flags.StringP("output", "o", "", "")
	flags.String("color", "", "")
	flags.BoolP("quiet", "q", false, "")
	flags.BoolP("verbose", "v", false, "")
	flags.Bool("stats", false, "")
	flags.Bool("no-stdin", false, "")

	flags.Bool("stdin", false, "")
	flags.String("input", "", "")
	flags.BoolP("continue", "c", false, "")
	if flags.Lookup("resume") == nil {
		flags.StringP("resume", "r", "", "")
	}
}

// jobLoader reads one file of jobs, and does their runs.
type jobLoader struct {
	app    *app
	path   string
	common commonArgs
	// onlyChecks is true if no job will run, and so none needs Temporal.
	onlyChecks bool
}

// load reads the file, and checks all that can be without a key or a server. The paths in the file start from its
// folder, so that becomes the process's.
func (l *jobLoader) load(sink event.Sink) (*serve.Jobs, error) {
	jobs := &serve.Jobs{Content: serve.ReadFile(l.path), Protect: []string{l.path}}
	var err error
	jobs.File, err = jobfile.Load(l.path, time.Now())
	if err != nil {
		return nil, err
	}
	if err := os.Chdir(filepath.Dir(l.path)); err != nil {
		return nil, err
	}

	var faults []error
	var needsBroker bool
	for _, job := range jobs.Jobs {
		command, err := parseJob(job, l.common)
		if err == nil {
			needsBroker = needsBroker || command.engine.name != engineLocal
			err = jobCheck{jobs: jobs, job: job, command: command, sink: sink}.run()
		}
		if err != nil {
			faults = append(faults, jobs.Fault(job.Name, err))
		}
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	if needsBroker && l.app.broker == nil && !l.onlyChecks {
		if _, err := findBroker(); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("a job needs %s, so %w", brokerProgram, serve.ErrHandOver)
	}

	slices.Sort(jobs.Protect)
	jobs.Protect = slices.Compact(jobs.Protect)
	return jobs, nil
}
