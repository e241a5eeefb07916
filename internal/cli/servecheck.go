package cli

import (
	"errors"
	"os"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/jobfile"
	"github.com/bamboo/bamboo/internal/serve"
)

// jobCheck finds what would make each run of a job fail, short of anything that needs a key or a server. It adds what
// it learns of the job to the file's bounds.
type jobCheck struct {
	jobs    *serve.Jobs
	job     *jobfile.Job
	command *jobCommand
	sink    event.Sink
}

func (k jobCheck) run() error {
	if err := k.command.engine.check(); err != nil {
		return err
	}
	source := k.command.profile.source()
	if k.job.Flow != "" {
		source.Protect = []string{k.job.Flow}
	}
	c, err := load(source, k.sink)
	if err != nil {
		return err
	}
	k.jobs.Protect = append(k.jobs.Protect, c.Files()...)

	switch {
	case k.command.flow != nil:
		return k.checkFlow(c)
	case k.command.batch != nil:
		return k.checkBatch(c)
	}
	if k.job.Webhook != nil && !k.job.PromptReadsEvent() {
		k.warn("its prompt does not read {{.event}}, so the model is told nothing of what has happened")
	}
	return k.checkTask(k.command.task, c)
}

func (k jobCheck) warn(message string) {
	k.sink(event.Event{Body: event.Warning{Message: k.job.Name + ": " + message}})
}

func (k jobCheck) checkFlow(c *config.Config) error {
	graph, err := flow.Load(k.job.Flow)
	if err != nil {
		return err
	}
	if err := graph.CheckEventInputs(k.job.EventInputs()); err != nil {
		return err
	}
	f := k.command.flow
	f.addInputs(k.job.WrittenInputs())
	inputs, err := parseNamedValues("--set", f.set, "=")
	if err != nil {
		return err
	}
	if err := flow.NewState(graph, c.Workspace).SetInputs(graph, inputs); err != nil {
		return err
	}

	options := agent.Options{Events: k.sink, NoSession: f.noSession, Launch: &approval.Launch{Args: c.Args}}
	if err := errors.Join(agent.Check(c, options), graph.CheckAgents(c, options)); err != nil {
		return err
	}
	for _, name := range graph.Agents() {
		theirs, err := c.Agent(name)
		if err != nil {
			return err
		}
		k.jobs.Protect = append(k.jobs.Protect, theirs.Files()...)
	}
	if !graph.HasPrompts() {
		k.jobs.Free = append(k.jobs.Free, k.job.Name)
		return nil
	}
	return k.checkPrice(c)
}

func (k jobCheck) checkBatch(c *config.Config) error {
	f := k.command.batch
	if f.input == "-" {
		return errors.New("a job has no standard input; give `batch` a file")
	}
	if _, err := os.Stat(f.input); err != nil {
		k.warn("its rows are not there yet: " + err.Error()) // Another job may write them first.
	}
	if err := errors.Join(f.checkNumbers(f.task.flags), new(flow.Batch).SetPrompt(f.prompt)); err != nil {
		return err
	}
	return k.checkTask(f.task, c)
}

func (k jobCheck) checkTask(f *taskFlags, c *config.Config) error {
	if err := f.check(c, k.sink); err != nil {
		return err
	}
	return k.checkPrice(c)
}

// checkPrice leaves out a job that runs on workers, whose profiles may have prices that this one lacks.
func (k jobCheck) checkPrice(c *config.Config) error {
	limitsCost := k.jobs.DailyCostUSD > 0 || c.Profile.Limits.CostUSD > 0
	if !limitsCost || k.command.engine.name != engineLocal {
		return nil
	}
	return c.CheckPrice()
}
