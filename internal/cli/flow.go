package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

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
		Use:     "check FILE",
		Short:   "Find cycles, unknown steps and bad references; the exit code is 2 if there are any",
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
	Status string   `json:"status"`
	Steps  []string `json:"steps"`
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
	return a.report(checkedFlow{Status: "ok", Steps: steps}, plain)
}

type flowFlags struct {
	profile   *profileFlags
	engine    *engineFlags
	set       []string
	resume    string
	noSession bool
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
		Long: `Run a flow's steps, each as soon as those that it needs are ok, and print the text of the last ones.
--max-cost, --max-total-tokens and --timeout are for all steps together.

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

	source := f.engine.taskSource()
	source.Protect = []string{state.File}
	c, err := watchdog.Do(ctx, func() (*config.Config, error) { return load(source, a.warnings) })
	if err != nil {
		return err
	}

	options := agent.Options{NoSession: f.noSession, OmitCalls: true}
	options.Launch = f.engine.newLaunch(c, approval.CommandFlow)
	options.Launch.Group = state.ID
	run, err := a.startEngine(ctx, f.engine, c, options)
	if err != nil {
		return err
	}
	defer run.close()
	if err := run.runner.Check(ctx, graph); err != nil {
		return err
	}
	if err := state.Begin(); err != nil {
		return err
	}
	if err := run.findPauses(f.engine, c, state.ID); err != nil {
		return err
	}

	// The id is shown even with --quiet, since nothing else tells it after a kill.
	a.ui().Note("run " + state.ID)
	a.timeLimit.ifStuck(func(cause error) {
		report := run.runner.AbandonedFlow(state.ID, a.timeLimit.started, cause)
		_ = a.reportFlow(run, report) // The exit code says that the flow did not end well.
	})
	report := run.runner.Run(ctx, graph, state)
	if !a.timeLimit.settle(exitCode(report.ExitCode)) {
		return exitCode(report.ExitCode)
	}
	return a.reportFlow(run, report)
}

// reportFlow says how a flow ended, and returns its exit code.
func (a *app) reportFlow(run *engineRun, report *flow.Report) error {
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
