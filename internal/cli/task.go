package cli

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/schema"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/watchdog"
)

// taskFlags are the flags of every command that gives an agent a task.
type taskFlags struct {
	*profileFlags
	attach    []string
	schema    string
	noSession bool
}

func newTaskFlags(flags *pflag.FlagSet) *taskFlags {
	f := &taskFlags{profileFlags: newProfileFlags(flags)}
	flags.Var((*listFlag)(&f.attach), "attach", "add a text `FILE` or an image to the prompt; repeatable")
	flags.StringVar(&f.schema, "output-schema", "", "the answer must fit the JSON Schema in `FILE`")
	flags.BoolVar(&f.noSession, "no-session", false, "save nothing, and so leave nothing to resume or undo")
	return f
}

// options returns what the flags ask of an agent whose events go to sink.
func (f *taskFlags) options(sink event.Sink) (agent.Options, error) {
	options := agent.Options{Events: sink, NoSession: f.noSession}
	if f.schema == "" {
		return options, nil
	}

	answerSchema, err := schema.Load(f.schema)
	if err != nil {
		return agent.Options{}, usage(err)
	}
	options.Schema = answerSchema
	return options, nil
}

// check reports a mistake in a job's profile or in the files that its flags name, before the job is due.
func (f *taskFlags) check(c *config.Config, sink event.Sink) error {
	options, err := f.options(sink)
	if err != nil {
		return err
	}
	options.Launch = newLaunch(approval.CommandRun, c, options)
	if err := agent.Check(c, options); err != nil {
		return err
	}
	_, err = compose.Attach(f.attach, c.Charset())
	return usage(err)
}

// attachments reads the files of --attach. One may be a pipe that never ends, so ctx's deadline binds the reading.
func (f *taskFlags) attachments(ctx context.Context, charset text.Charset) ([]llm.Part, error) {
	return watchdog.Do(ctx, func() ([]llm.Part, error) {
		attached, err := compose.Attach(f.attach, charset)
		return attached, usage(err)
	})
}

// ownArgs is [sourceArgs] for the flags that this type adds.
func (f *taskFlags) ownArgs() []string {
	var args storedArgs
	args.addPaths("attach", f.attach...)
	args.addPaths("output-schema", f.schema)
	args.addToggle("no-session", f.noSession)
	return args
}
