package cli

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/ui"
)

// The values of --engine.
const (
	engineLocal    = "local"
	engineTemporal = "temporal"
)

// engineFlags say where the tasks of a batch or a flow run, how many at once, and within what budget.
type engineFlags struct {
	name    string
	queue   *queueFlags
	profile *profileFlags
	// takenOver is set if the run is one that has paused, and that an answer has set going again.
	takenOver *flow.Pauses
}

func newEngineFlags(flags *pflag.FlagSet, profileFlags *profileFlags) *engineFlags {
	f := &engineFlags{queue: newQueueFlags(flags), profile: profileFlags}
	flags.StringVar(&f.name, "engine", engineLocal, "where tasks run: `local`, or temporal to send them to workers")
	return f
}

// splitOverrides parts the limits that bind all tasks together from the overrides that each task gets.
func (f *engineFlags) splitOverrides() (wholeRun, eachTask []profile.Override) {
	for _, override := range f.profile.overrides() {
		switch override.Key {
		case "limits.cost_usd", "limits.total_tokens", "limits.timeout":
			wholeRun = append(wholeRun, override)
		default:
			eachTask = append(eachTask, override)
		}
	}
	return wholeRun, eachTask
}

// taskSource says what to load for the tasks.
func (f *engineFlags) taskSource() config.Source {
	_, eachTask := f.splitOverrides()
	return f.profile.sourceWith(eachTask, f.profile.baseURL())
}

// newLaunch returns how a flow or a batch was started. MoreArgs are the flags that only that command has.
func (f *engineFlags) newLaunch(c *config.Config, command approval.Command, moreArgs ...string) *approval.Launch {
	args := storedArgs(f.profile.source().Args)
	args.add("jobs", strconv.Itoa(f.queue.jobs))
	if f.name != engineLocal {
		queue := f.temporalQueue()
		args.add("engine", f.name)
		args.add("temporal-address", queue.Address)
		args.add("temporal-namespace", queue.Namespace)
		args.add("task-queue", queue.Name)
	}
	return &approval.Launch{Command: command, Workspace: c.Workspace, Args: append(args, moreArgs...)}
}

// temporalQueue returns the way to Temporal. Its credentials are never stored, so they come from the variables even
// for a run that goes on with its stored flags.
func (f *engineFlags) temporalQueue() flow.Queue {
	variables := viper.New()
	bindVariables(variables)
	fromVariables := readQueue(variables)

	queue := readQueue(f.profile.viper())
	queue.APIKey = fromVariables.APIKey
	queue.ClientCertPath = fromVariables.ClientCertPath
	queue.ClientKeyPath = fromVariables.ClientKeyPath
	return queue
}

// warnOfLeftBehind names the settings that no worker will get, each with its flag if it has one.
func warnOfLeftBehind(whose string, keys []string, warn func(string)) {
	var names []string
	for _, key := range keys {
		index := slices.IndexFunc(settings, func(s setting) bool { return s.key == key })
		if index >= 0 {
			key += " (--" + settings[index].flag + ")"
		}
		names = append(names, key)
	}
	if len(names) > 0 {
		warn(whose + " do not travel, so each worker uses those of its own profile: " + strings.Join(names, ", "))
	}
}

func (f *engineFlags) check() error {
	if err := f.queue.check(); err != nil {
		return err
	}
	return usage(oneOf("--engine", f.name, engineLocal, engineTemporal))
}

// requireEngine checks the flags, and hands over to bamboo-temporal if that is needed. So it must come before
// anything is read.
func (a *app) requireEngine(f *engineFlags) error {
	if err := f.check(); err != nil {
		return err
	}
	if f.name == engineLocal {
		return nil
	}
	return a.requireBroker()
}

// requireEngineOf is [app.requireEngine] for a run that has paused.
func (a *app) requireEngineOf(launch approval.Launch) error {
	if slices.Contains(launch.Args, "--engine="+engineTemporal) {
		return a.requireBroker()
	}
	return nil
}

// engineRun is the run of a flow or a batch, with what shows its progress.
type engineRun struct {
	runner  *flow.Runner
	tracker *ui.Tracker
}

// startEngine readies the engine for the tasks of a configuration. Close the run when done.
func (a *app) startEngine(
	ctx context.Context, f *engineFlags, c *config.Config, options agent.Options,
) (*engineRun, error) {
	overrides, _ := f.splitOverrides()
	wholeRun, err := profile.FromOverrides(overrides)
	if err != nil {
		return nil, usage(err)
	}
	limits := wholeRun.Limits
	budget := &loop.Budget{MaxCost: limits.CostUSD, MaxTokens: limits.TotalTokens, Daily: a.served.daily()}
	a.served.apply(&options)
	tracker := &ui.Tracker{Printer: a.ui(), Budget: budget}

	var engine flow.Engine
	if f.name == engineLocal {
		options.Budget = budget
		options.Events = tracker.Event
		engine = flow.NewLocal(c, options)
	} else {
		engine, err = a.broker.Dial(ctx, f.temporalQueue(), c, budget, tracker.Warn)
		if err != nil {
			return nil, err
		}
		warnOfLeftBehind("these settings", flow.LeftBehind(c), tracker.Warn)
	}

	runner := &flow.Runner{
		Engine:   engine,
		Budget:   budget,
		Jobs:     f.queue.jobs,
		Observer: tracker,
		Traced:   c.IsTraced(),
	}
	if f.takenOver != nil {
		runner.Pauses = f.takenOver
		runner.Pauses.Restore(budget)
	}
	return &engineRun{runner: runner, tracker: tracker}, nil
}

// findPauses lets the run's tasks pause, and finds those that an earlier run of its group has left paused. Only the
// local engine's can.
func (r *engineRun) findPauses(f *engineFlags, c *config.Config, group string) (err error) {
	if f.name != engineLocal || r.runner.Pauses != nil {
		return nil
	}
	r.runner.Pauses, err = flow.OpenPauses(group, r.tracker.Warn)
	if err != nil || !agent.WantsToPause(c) {
		return err
	}
	return r.runner.Pauses.Hold()
}

func (r *engineRun) close() {
	r.runner.Engine.Close()
	r.runner.Pauses.Close()
	r.runner.Host.Close()
}
