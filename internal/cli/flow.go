package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/text"
)

func (a *app) flowCommand() *cobra.Command {
	graph := &cobra.Command{
		Use: "graph FILE", Short: "Print a flow as a Mermaid chart", Example: "  bamboo flow graph review.yaml", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			f, err := flow.Load(args[0])
			if err != nil {
				return usage(err)
			}
			return a.report(map[string]string{"mermaid": f.Mermaid()}, f.Mermaid())
		},
	}
	return group("flow", "Run a graph of agent and shell steps",
		"  bamboo flow check review.yaml\n  bamboo flow run review.yaml --set base=main", a.flowRun(), a.flowCheck(), graph)
}

func (a *app) flowCheck() *cobra.Command {
	cmd := &cobra.Command{
		Use: "check FILE", Short: "Find cycles, unknown steps and bad references; the exit code is 2 if there are any",
		Example: "  bamboo flow check review.yaml", Args: cobra.ExactArgs(1),
	}
	settings := newProfileFlags(cmd.Flags())
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		f, err := flow.Load(args[0])
		if err != nil {
			return usage(err)
		}
		c, err := settings.load(a.warnings)
		if err == nil {
			err = usage(f.CheckAgents(c, agent.Options{Events: a.warnings}))
		}
		if err != nil {
			return err
		}
		return a.report(struct {
			Status string   `json:"status"`
			Steps  []string `json:"steps"`
		}{"ok", f.IDs()}, fmt.Sprintf("%s: ok, %s", args[0], text.Count(len(f.IDs()), "step")))
	}
	return cmd
}

type flowFlags struct {
	*profileFlags
	*manyFlags
	set       []string
	resume    string
	noSession bool
}

func (a *app) flowRun() *cobra.Command {
	cmd := &cobra.Command{
		Use: "run FILE", Short: "Run a flow",
		Long: `Run a flow's steps, each as soon as those that it needs are ok, and print the text of the last ones.
--max-cost, --max-total-tokens and --timeout are for all steps together.

Exit codes: 0 no step failed; 1 one did; 2 the flow or the flags are wrong; 3 the budget ran out.`,
		Example: "  bamboo flow run review.yaml --set base=main --jobs 3\n  bamboo flow run review.yaml --resume 3f2a", Args: cobra.MaximumNArgs(1),
	}
	f, flags := &flowFlags{}, cmd.Flags()
	flags.Var((*listFlag)(&f.set), "set", "give an input a value, as `NAME=VALUE`; repeatable")
	flags.StringVarP(&f.resume, "resume", "r", "", "go on with the run that has this `ID`, redoing only what is not ok")
	flags.BoolVar(&f.noSession, "no-session", false, "save no conversation of its agents")
	f.profileFlags = newProfileFlags(flags)
	f.manyFlags = newManyFlags(flags, f.profileFlags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.flow(cmd.Context(), f, strings.Join(args, "")) }
	return cmd
}

// open returns the flow and the state of its run. A resumed one has its own file and folder, unless others are named.
func (f *flowFlags) open(path string) (_ *flow.Flow, state *flow.State, err error) {
	set, err := pairs("--set", f.set, "=")
	switch {
	case err != nil:
		return nil, nil, err
	case f.resume != "":
		if state, err = flow.ResumeState(f.resume); err != nil {
			return nil, nil, err
		}
		path, f.cwd = cmp.Or(path, state.File), cmp.Or(f.cwd, state.Cwd)
	case path == "":
		return nil, nil, errors.New("name the flow's file, or a run to --resume")
	}
	graph, err := flow.Load(path)
	workspace, missing := f.workspace()
	if err = cmp.Or(err, missing); err != nil {
		return nil, nil, err
	} else if state == nil {
		state = flow.NewState(graph, workspace)
	}
	return graph, state, state.SetInputs(graph, set)
}

func (a *app) flow(ctx context.Context, f *flowFlags, path string) error {
	if err := a.choose(f.manyFlags); err != nil {
		return err
	}
	graph, state, err := f.open(path)
	if err != nil {
		return usage(err)
	}
	defer state.Close()
	source := f.source()
	source.Protect = []string{state.File}
	c, err := load(source, a.warnings)
	if err != nil {
		return err
	}
	m, err := a.startMany(ctx, f.manyFlags, f.profileFlags, c, agent.Options{NoSession: f.noSession, OmitCalls: true})
	if err != nil {
		return err
	}
	defer m.release()
	if err := m.Check(m.ctx, graph); err != nil {
		return err
	} else if err := state.Begin(); err != nil {
		return err
	}
	a.ui().Note("run " + state.ID) // even when quiet: after a kill, nothing else tells it
	report := m.Run(m.ctx, graph, state)
	if m.Close(report.Summary); report.ExitCode != 0 {
		m.Say("to redo what is not ok, add: --resume " + state.ID)
	}
	return cmp.Or[error](a.report(report, report.Answer), exitCode(report.ExitCode))
}
