package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/ui"
)

// queueFlags are the flags of the commands that do many tasks at once, and may use Temporal.
type queueFlags struct {
	jobs  int
	queue flow.Queue
}

func newQueueFlags(flags *pflag.FlagSet) *queueFlags {
	f := &queueFlags{}
	flags.IntVarP(&f.jobs, "jobs", "j", 4, "do `N` tasks at once")
	flags.StringVar(&f.queue.Address, "temporal-address", cmp.Or(os.Getenv("TEMPORAL_ADDRESS"), "localhost:7233"), "Temporal's `HOST:PORT`")
	flags.StringVar(&f.queue.Namespace, "temporal-namespace", cmp.Or(os.Getenv("TEMPORAL_NAMESPACE"), "default"), "its `NAMESPACE`")
	flags.StringVar(&f.queue.Name, "task-queue", cmp.Or(os.Getenv("TEMPORAL_TASK_QUEUE"), "bamboo"), "the `QUEUE` that workers take tasks from")
	return f
}

func (f *queueFlags) check() error {
	if f.jobs < 1 || f.jobs > flow.MaxJobs {
		return usage(fmt.Errorf("--jobs must be from 1 to %d", flow.MaxJobs))
	}
	return nil
}

// manyFlags are those of batch and of flow run.
type manyFlags struct {
	*queueFlags
	engine string
}

func newManyFlags(flags *pflag.FlagSet, settings *profileFlags) *manyFlags {
	f := &manyFlags{queueFlags: newQueueFlags(flags)}
	flags.StringVar(&f.engine, "engine", "local", "where tasks run: `local`, or temporal to send them to workers")
	settings.withheld = []string{"limits.cost_usd", "limits.total_tokens", "limits.timeout"} // they are for the whole run
	return f
}

// choose checks the flags, and hands over to bamboo-temporal if that is needed. It comes before anything is read.
func (a *app) choose(f *manyFlags) error {
	if err := cmp.Or(f.check(), usage(oneOf("--engine", f.engine, "local", "temporal"))); err != nil || f.engine == "local" {
		return err
	}
	return a.needBroker()
}

// many is a flow's or a batch's run.
type many struct {
	flow.Runner
	*ui.Tracker
	ctx  context.Context // with the run's time limit
	stop context.CancelFunc
}

// startMany readies the engine for the tasks of a configuration. Close it when done.
func (a *app) startMany(ctx context.Context, f *manyFlags, settings *profileFlags, c *config.Config, options agent.Options) (_ *many, err error) {
	whole, err := profile.Only(slices.DeleteFunc(settings.overrides(), func(o profile.Override) bool { return !slices.Contains(settings.withheld, o.Key) }))
	if err != nil {
		return nil, usage(err)
	}
	budget := &loop.Budget{MaxCost: whole.Limits.CostUSD, MaxTokens: whole.Limits.TotalTokens}
	m := &many{Tracker: &ui.Tracker{Printer: a.ui(), Budget: budget}}
	m.Runner = flow.Runner{Budget: budget, Jobs: f.jobs, Observer: m.Tracker}
	options.Budget = budget
	options.Events = m.Event
	if f.engine == "local" {
		m.Engine = flow.NewLocal(c, options)
	} else if m.Engine, err = a.broker.Dial(ctx, f.queue, c, budget, m.Warn); err != nil {
		return nil, err
	}
	m.ctx, m.stop = loop.WithTimeout(ctx, time.Duration(whole.Limits.Timeout))
	return m, nil
}

func (m *many) release() {
	m.stop()
	m.Engine.Close()
}
