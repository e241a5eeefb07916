package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

func (a *app) approvalsCommand() *cobra.Command {
	const example = `  bamboo run --on-ask pause "release version 1.4"
  bamboo approvals list
  bamboo approvals allow 3f2a`
	return group("approvals", "Answer the questions that paused runs wait on", example,
		a.approvalsListCommand(),
		a.approvalsShowCommand(),
		a.approvalsAllowCommand(),
		a.approvalsDenyCommand(),
		a.approvalsResumeCommand(),
	)
}

// findApproval returns the approval whose id starts with prefix, if exactly one does.
func (a *app) findApproval(prefix string) (*approval.Run, *approval.Approval, error) {
	runs, err := flow.PausedRuns(a.ui().Warn)
	if err != nil {
		return nil, nil, err
	}
	var (
		foundRun *approval.Run
		found    *approval.Approval
	)
	for _, run := range runs {
		for _, asked := range run.Approvals() {
			if prefix == "" || !strings.HasPrefix(asked.ID, prefix) {
				continue
			}
			if found != nil {
				return nil, nil, usage(fmt.Errorf("several approvals start with %q, such as %s and %s; "+
					"give more of the id", prefix, found.ID, asked.ID))
			}
			foundRun = run
			found = asked
		}
	}
	if found == nil {
		return nil, nil, usage(fmt.Errorf("there is no approval %q; `bamboo approvals list` shows them", prefix))
	}
	return foundRun, found, nil
}

func (a *app) approvalsListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the calls that wait for an answer, the oldest first",
		Example: "  bamboo approvals list -o json",
		Args:    cobra.NoArgs,
	}
	all := cmd.Flags().Bool("all", false, "also list those that have been answered, or have expired")
	cmd.RunE = func(*cobra.Command, []string) error { return a.listApprovals(*all) }
	return cmd
}

func (a *app) listApprovals(all bool) error {
	runs, err := flow.PausedRuns(a.ui().Warn)
	if err != nil {
		return err
	}
	for _, run := range runs {
		if a.output == ui.FormatText && isIdle(run) {
			a.ui().Note(fmt.Sprintf("session %s waits for no answer; `bamboo approvals resume %[1]s` goes on with it",
				run.Session))
		}
	}

	listed := approval.DescribeAll(runs, all)
	return list(a, listed, "ID, STATUS, EXPIRES, FOLDER, CALL, REASON", func(asked approval.Description) []string {
		call := text.Clip(asked.Name+" "+cmp.Or(asked.Step, ui.Subject(asked.Input)), 60)
		return []string{asked.ID, string(asked.Status), localTime(asked.Expires), asked.Cwd, call, asked.Reason}
	})
}

// isIdle reports whether a run has been given all its answers, and has yet to use them.
func isIdle(run *approval.Run) bool {
	isAllowed := func(asked *approval.Approval) bool { return asked.Current() == approval.Allowed }
	return run.CanGoOn() && slices.ContainsFunc(run.Turn.Approvals(), isAllowed)
}

func localTime(t time.Time) string { return t.Local().Format("2006-01-02 15:04") }

func (a *app) approvalsShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "show ID",
		Short:   "Show in full what a call would do, and any answer",
		Example: "  bamboo approvals show 3f2a",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			run, asked, err := a.findApproval(args[0])
			if err != nil {
				return err
			}
			listed := approval.Describe(run, asked)
			return a.print(listed, approvalInFull(a.ui().Out, listed))
		},
	}
}

func approvalInFull(out ui.Stream, asked approval.Description) string {
	status := string(asked.Status)
	if answer := asked.Answer; answer != nil {
		status += fmt.Sprintf("; answered by %s at %s", answer.By, localTime(answer.Time))
		if answer.Reason != "" {
			status += ": " + answer.Reason
		}
	}
	source := "session   " + asked.Session + ", agent " + text.OneLine(asked.Agent)
	question := event.PermissionRequest{
		Name:    asked.Name,
		Input:   asked.Input,
		Reason:  asked.Reason,
		Preview: cmp.Or(asked.Preview, string(asked.Input)),
		IsDiff:  asked.IsDiff && asked.Preview != "",
	}
	if asked.Step != "" {
		source = "flow run  " + text.OneLine(asked.Run)
		question.Name = asked.Step
		question.Reason = "the flow asks:"
	}

	lines := []string{
		"approval  " + asked.ID,
		"status    " + text.OneLine(status),
		"expires   " + localTime(asked.Expires),
		source,
		"folder    " + text.OneLine(asked.Cwd),
		"",
	}
	lines = append(lines, out.Permission(question).Details...)
	if asked.FileChanged {
		lines = append(lines, "", "The file has changed since this diff was made, so allowing it will ask again.")
	}
	return strings.Join(lines, "\n")
}
