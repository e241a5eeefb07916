package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

// shownOutputLines is how much of each output `flow show` prints without --verbose.
const shownOutputLines = 10

func (a *app) flowListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the runs of flows, the newest first",
		Example: "  bamboo flow list --since 7d -o json",
		Args:    cobra.NoArgs,
	}
	since := sinceFlag(cmd.Flags())
	cmd.RunE = func(*cobra.Command, []string) error { return a.listFlowRuns(*since) }
	return cmd
}

func (a *app) listFlowRuns(since string) error {
	earliest, err := parseSince(since, time.Now())
	if err != nil {
		return usage(err)
	}
	runs, err := flow.ListRuns(a.ui().Warn)
	if err != nil {
		return err
	}
	runs = slices.DeleteFunc(runs, func(run flow.ListedRun) bool { return run.Updated.Before(earliest) })

	return list(a, runs, "RUN, STATUS, STARTED, STEPS, COST, FLOW", func(run flow.ListedRun) []string {
		cost := ""
		if run.ExitCode != nil {
			cost = ui.Cost(run.CostUSD)
		}
		return []string{run.ID, run.Status, localTime(run.Started), describeCounts(run.Counts), cost, run.File}
	})
}

func describeCounts(counts map[string]int) string {
	var parts []string
	for _, status := range []string{flow.StepOK, flow.StepFailed, flow.StepPaused, flow.StepSkipped} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	return strings.Join(parts, ", ")
}

func (a *app) flowShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show RUN",
		Short: "Show what became of each step of a run, or how far it has come",
		Example: `  bamboo flow show 3f2a
  bamboo flow show 3f2a -o json`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			run, err := flow.ShowRun(args[0], a.ui().Warn)
			if err != nil {
				return usage(err)
			}
			return a.print(run, a.flowRunInFull(run))
		},
	}
}

func (a *app) flowRunInFull(run *flow.ShownRun) string {
	status := run.Status
	if run.Message != "" {
		status += ": " + run.Message
	}
	lines := []string{
		"run      " + text.OneLine(run.ID),
		"status   " + text.OneLine(status),
		"flow     " + text.OneLine(paths.Show(run.Cwd, run.File)),
		"folder   " + text.OneLine(run.Cwd),
		"started  " + localTime(run.Started),
	}
	if run.ExitCode != nil {
		lines = append(lines, "spent    "+ui.Cost(run.CostUSD)+" in "+durationText(run.DurationMS))
	}
	for _, name := range slices.Sorted(maps.Keys(run.Inputs)) {
		lines = append(lines, "input    "+text.Clip(text.OneLine(name+"="+string(run.Inputs[name])), 200))
	}
	for _, waiting := range run.Approvals {
		lines = append(lines, "waits    "+text.OneLine(waiting.ID+" "+waiting.Reason))
	}

	lines = append(lines, "")
	for _, id := range run.Order {
		lines = append(lines, a.stepInFull(id, run.Steps[id])...)
	}
	return strings.Join(lines, "\n")
}

func (a *app) stepInFull(name string, result *flow.StepResult) []string {
	out := a.ui().Out
	notes := []string{result.Status}
	if result.Continued {
		notes = append(notes, "continued")
	}
	if result.DurationMS > 0 {
		notes = append(notes, durationText(result.DurationMS))
	}
	if result.Retries > 0 {
		notes = append(notes, fmt.Sprintf("try %d", result.Retries+1))
	}
	if result.Session != "" {
		notes = append(notes, "session "+result.Session)
	}
	heading := strings.Join(notes, ", ")
	if result.Message != "" {
		heading += ": " + result.Message
	}

	lines := []string{out.Paint(ui.Bold, text.OneLine(name)) + "  " + text.Clip(text.OneLine(heading), 500)}
	if result.Items != nil {
		for i, item := range result.Items {
			lines = append(lines, a.stepInFull(fmt.Sprintf("%s[%d]", name, i), &item)...)
		}
		return lines
	}

	limit := shownOutputLines
	if a.verbose {
		limit = 0
	}
	lines = append(lines, out.Quote(result.Text, limit)...)
	if stderr := out.Quote(result.Stderr, limit); stderr != nil {
		lines = append(lines, out.Paint(ui.Dim, "  stderr:"))
		lines = append(lines, stderr...)
	}
	return lines
}

func durationText(milliseconds int64) string {
	return (time.Duration(milliseconds) * time.Millisecond).String()
}
