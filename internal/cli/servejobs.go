package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/jobfile"
	"github.com/bamboo/bamboo/internal/serve"
)

// This file turns the jobs of a file into the flags of the commands that do them, and checks those.

// commonArgs are the flags of `bamboo serve` that every job gets before its own.
type commonArgs struct {
	all []string
	// exceptFlows are those that `flow run` does not have.
	exceptFlows []string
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
	return commonArgs{all: all, exceptFlows: f.task.ownArgs()}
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
	args := slices.Concat(common.all, common.exceptFlows, job.Flags)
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
		if err != nil {
			faults = append(faults, jobs.Fault(job.Name, err))
			continue
		}
		files, err := command.check(job, sink)
		if err != nil {
			faults = append(faults, jobs.Fault(job.Name, err))
		}
		jobs.Protect = append(jobs.Protect, files...)
		needsBroker = needsBroker || command.engine.name != engineLocal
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

// check reports what would make each run of the job fail, and returns the files that configure it.
func (j *jobCommand) check(job *jobfile.Job, sink event.Sink) ([]string, error) {
	if err := j.engine.check(); err != nil {
		return nil, err
	}
	source := j.profile.source()
	if job.Flow != "" {
		source.Protect = []string{job.Flow}
	}
	c, err := load(source, sink)
	if err != nil {
		return nil, err
	}

	switch {
	case j.flow != nil:
		return j.checkFlow(job, c, sink)
	case j.batch != nil:
		return c.Files(), j.checkBatch(c, sink)
	default:
		return c.Files(), checkTask(j.task, c, sink)
	}
}

func (j *jobCommand) checkFlow(job *jobfile.Job, c *config.Config, sink event.Sink) ([]string, error) {
	graph, err := flow.Load(job.Flow)
	if err != nil {
		return nil, err
	}
	if err := graph.CheckEventInputs(job.EventInputs()); err != nil {
		return nil, err
	}
	j.flow.addInputs(job.WrittenInputs())
	inputs, err := parseNamedValues("--set", j.flow.set, "=")
	if err != nil {
		return nil, err
	}
	if err := flow.NewState(graph, c.Workspace).SetInputs(graph, inputs); err != nil {
		return nil, err
	}
	options := agent.Options{Events: sink}
	if err := errors.Join(agent.Check(c, options), graph.CheckAgents(c, options)); err != nil {
		return nil, err
	}

	files := c.Files()
	for _, name := range graph.Agents() {
		theirs, err := c.Agent(name)
		if err != nil {
			return nil, err
		}
		files = append(files, theirs.Files()...)
	}
	return files, nil
}

func (j *jobCommand) checkBatch(c *config.Config, sink event.Sink) error {
	f := j.batch
	if strings.TrimSpace(f.input) == "-" {
		return errors.New("a job has no standard input; give `batch` a file")
	}
	if _, err := os.Stat(f.input); err != nil {
		// Another job may write it before this one runs.
		sink(event.Event{Body: event.Warning{Message: "the rows of a batch are not there yet: " + err.Error()}})
	}
	if err := errors.Join(f.checkNumbers(f.task.flags), new(flow.Batch).SetPrompt(f.prompt)); err != nil {
		return err
	}
	return checkTask(f.task, c, sink)
}

// checkTask reports a mistake in a task's profile, or in the files that its flags name.
func checkTask(f *taskFlags, c *config.Config, sink event.Sink) error {
	options, err := f.options(sink)
	if err != nil {
		return err
	}
	if err := agent.Check(c, options); err != nil {
		return err
	}
	_, err = compose.Attach(f.attach, c.Charset())
	return usage(err)
}
