package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/watchdog"
)

func (a *app) flowCommand() *cobra.Command {
	const example = `  bamboo flow check review.yaml
  bamboo flow run review.yaml --set base=main`
	return group("flow", "Run a graph of agent and shell steps", example,
		a.flowRunCommand(),
		a.flowCheckCommand(),
		a.flowGraphCommand(),
		a.flowListCommand(),
		a.flowShowCommand(),
	)
}

func (a *app) flowGraphCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "graph FILE",
		Short:   "Print a flow as a Mermaid chart",
		Example: "  bamboo flow graph review.yaml",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			graph, err := flow.Load(args[0])
			if err != nil {
				return usage(err)
			}
			chart := graph.Mermaid()
			return a.report(map[string]string{"mermaid": chart}, chart)
		},
	}
}

func (a *app) flowCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Find cycles, unknown steps and bad references; the exit code is 2 if there are any",
		Long: `Find cycles, unknown steps and bad references; the exit code is 2 if there are any.
It also warns of a step that can never run, and of a command of several lines without "strict".`,
		Example: "  bamboo flow check review.yaml",
		Args:    cobra.ExactArgs(1),
	}
	f := newProfileFlags(cmd.Flags())
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return a.checkFlow(f, args[0])
	}
	return cmd
}

// checkedFlow is what `flow check` prints as JSON.
type checkedFlow struct {
	Status   string   `json:"status"`
	Steps    []string `json:"steps"`
	Warnings []string `json:"warnings"`
}

func (a *app) checkFlow(f *profileFlags, path string) error {
	graph, err := flow.Load(path)
	if err != nil {
		return usage(err)
	}
	c, err := f.load(a.warnings)
	if err != nil {
		return err
	}
	if err := graph.CheckAgents(c, agent.Options{Events: a.warnings}); err != nil {
		return usage(err)
	}

	steps := graph.IDs()
	plain := fmt.Sprintf("%s: ok, %s", path, text.Count(len(steps), "step"))
	warnings := append([]string{}, graph.Warnings()...)
	for _, warning := range warnings {
		a.ui().Warn(warning)
	}
	if len(warnings) > 0 {
		plain += ", " + text.Count(len(warnings), "warning")
	}
	return a.report(checkedFlow{Status: "ok", Steps: steps, Warnings: warnings}, plain)
}

type flowFlags struct {
	profile   *profileFlags
	engine    *engineFlags
	set       []string
	resume    string
	noSession bool
	// fromEvent is no flag. It names the inputs that the event of a served job has set.
	fromEvent []string
}

func (f *flowFlags) addInputs(inputs map[string]string) {
	for name, value := range inputs {
		f.set = append(f.set, name+"="+value)
	}
}

func newFlowFlags(flags *pflag.FlagSet) *flowFlags {
	f := &flowFlags{}
	flags.Var((*listFlag)(&f.set), "set", "give an input a value, as `NAME=VALUE`; repeatable")
	flags.StringVarP(&f.resume, "resume", "r", "", "go on with the run that has this `ID`, redoing only what is not ok")
	flags.BoolVar(&f.noSession, "no-session", false, "save no conversation of its agents")
	f.profile = newProfileFlags(flags)
	f.engine = newEngineFlags(flags, f.profile)
	return f
}

func (a *app) flowRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run FILE",
		Short: "Run a flow",
		Long: `Run a flow's steps, each as soon as those that it needs have ended, and print the text of the last ones.
--max-cost, --max-total-tokens and --timeout are for all steps together.
Steps with "when: always" run even after those, or after a signal; a second signal ends them.

Exit codes: 0 no step failed; 1 one did; 2 the flow or the flags are wrong; 3 the budget ran out;
6 a step waits for an approval.`,
		Example: `  bamboo flow run review.yaml --set base=main --jobs 3
  bamboo flow run review.yaml --resume 3f2a`,
		Args: cobra.MaximumNArgs(1),
	}

	f := newFlowFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var path string
		if len(args) > 0 {
			path = args[0]
		}
		return a.runFlow(cmd.Context(), f, path)
	}
	return cmd
}

func (a *app) runFlow(ctx context.Context, f *flowFlags, path string) error {
	if err := a.requireEngine(f.engine); err != nil {
		return err
	}
	ctx = a.limitTime(ctx, flaggedTimeout(f.profile.overrides()))
	inputs, err := parseNamedValues("--set", f.set, "=")
	if err != nil {
		return usage(err)
	}
	graph, state, err := f.open(ctx, path)
	if err != nil {
		return usage(err)
	}
	defer state.Close()
	if err := state.SetInputs(graph, inputs); err != nil {
		return usage(err)
	}
	// The flow may have changed since its job was checked, or since it paused.
	state.FromEvent = append(state.FromEvent, f.fromEvent...)
	if err := graph.CheckEventInputs(state.FromEvent); err != nil {
		return usage(err)
	}

	source := f.engine.taskSource()
	source.Protect = append([]string{state.File}, source.Protect...)
	c, err := watchdog.Do(ctx, func() (*config.Config, error) { return load(source, a.warnings) })
	if err != nil {
		return err
	}

	options := agent.Options{NoSession: f.noSession, OmitCalls: true}
	options.Launch = f.engine.newLaunch(c, approval.CommandFlow)
	options.Launch.Group = state.ID
	if f.noSession {
		options.Launch.Args = append(options.Launch.Args, "--no-session")
	}
	a.served.beginFlow(graph, state.ID)
	run, err := a.startEngine(ctx, f.engine, c, options)
	if err != nil {
		return err
	}
	defer run.close()
	if err := a.prepareForSteps(run, f.engine, graph, c, options.Launch); err != nil {
		return err
	}
	if err := run.runner.Check(ctx, graph); err != nil {
		return err
	}
	state.MaskInputs(graph, c)
	if err := state.Begin(); err != nil {
		return err
	}
	if err := run.findFlowPauses(f.engine, graph, c, state.ID); err != nil {
		return err
	}

	// The id is shown even with --quiet, since nothing else tells it after a kill.
	if !a.isInner {
		a.ui().Note("run " + state.ID)
	}
	a.timeLimit.ifStuck(func(cause error) {
		report := run.runner.AbandonedFlow(state.ID, a.timeLimit.started, cause)
		_ = a.reportFlow(run, report) // The exit code says that the flow did not end well.
	})
	a.cleanUp.grant(graph.CleanUpTime())
	report := run.runner.Run(ctx, graph, state)
	if !a.timeLimit.settle(exitCode(report.ExitCode)) {
		return exitCode(report.ExitCode)
	}
	return a.reportFlow(run, report)
}

// prepareForSteps gives a run what a flow needs, and a batch does not.
func (a *app) prepareForSteps(
	run *engineRun, f *engineFlags, graph *flow.Flow, c *config.Config, launch *approval.Launch,
) (err error) {
	if f.name != engineLocal {
		if err := warnOfAgentsLeftBehind(graph, c, run.tracker.Warn); err != nil {
			return err
		}
		if f.takenOver == nil {
			warnOfRefusedCleanUps(graph, c, run.tracker.Warn)
		}
	}
	run.runner.Events = run.tracker.Event
	run.runner.AbortCleanUp = a.cleanUp.aborted
	run.runner.Host, err = flow.OpenHost(graph, c, launch, run.tracker.Event)
	return err
}

// warnOfRefusedCleanUps never stops a run, since its workers may have any profile.
func warnOfRefusedCleanUps(graph *flow.Flow, c *config.Config, warn func(string)) {
	warnings, err := graph.RefusedCleanUps(c.Workspace)
	if err != nil {
		warn("cannot tell whether a worker would refuse the clean-up steps: " + err.Error())
	}
	for _, warning := range warnings {
		warn(warning)
	}
}

// warnOfAgentsLeftBehind names what the steps' own agents would lose on a worker, beyond what the run's does.
func warnOfAgentsLeftBehind(graph *flow.Flow, c *config.Config, warn func(string)) error {
	named := flow.LeftBehind(c)
	for _, name := range graph.Agents() {
		theirs, err := c.Agent(name)
		if err != nil {
			return err
		}
		keys := slices.DeleteFunc(flow.LeftBehind(theirs), func(key string) bool { return slices.Contains(named, key) })
		warnOfLeftBehind("these settings of the agent "+name, keys, warn)
	}
	return nil
}

// findFlowPauses is [engineRun.findPauses] for a flow, whose approval steps pause on any engine and under any flags.
func (r *engineRun) findFlowPauses(f *engineFlags, graph *flow.Flow, c *config.Config, id string) (err error) {
	if !graph.HasApprovals() {
		return r.findPauses(f, c, id)
	}
	if r.runner.Pauses == nil {
		r.runner.Pauses, err = flow.OpenPauses(id, r.tracker.Warn)
		if err != nil {
			return err
		}
	}
	return r.runner.Pauses.Hold()
}

// reportFlow says how a flow ended, and returns its exit code.
func (a *app) reportFlow(run *engineRun, report *flow.Report) error {
	a.served.end(report.AsResult())
	run.tracker.Close(report.Summary)
	if report.ExitCode != 0 && report.Status != event.StatusPaused {
		run.tracker.NoteUnlessQuiet("to redo what is not ok, add: --resume " + report.Run)
	}
	if err := a.report(report, report.Answer); err != nil {
		return err
	}
	return exitCode(report.ExitCode)
}

// open returns the flow and the state of its run. A resumed run has its own file and folder, unless others are named.
func (f *flowFlags) open(ctx context.Context, path string) (*flow.Flow, *flow.State, error) {
	var resumed *flow.State
	if f.resume != "" {
		var err error
		resumed, err = flow.ResumeState(f.resume)
		if err != nil {
			return nil, nil, err
		}
		path = cmp.Or(path, resumed.File)
		f.profile.cwd = cmp.Or(f.profile.cwd, resumed.Cwd)
	} else if path == "" {
		return nil, nil, errors.New("name the flow's file, or a run to --resume")
	}

	graph, err := watchdog.Do(ctx, func() (*flow.Flow, error) { return flow.Load(path) })
	if err != nil {
		return nil, nil, err
	}
	workspace, err := f.profile.workspace()
	if err != nil {
		return nil, nil, err
	}
	if resumed != nil {
		return graph, resumed, nil
	}
	return graph, flow.NewState(graph, workspace), nil
}
