package cli

import (
	"cmp"
	"encoding/json"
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

// listedApproval is an approval as the commands print it.
type listedApproval struct {
	ID      string          `json:"id"`
	Session string          `json:"session"`
	Name    string          `json:"name"`
	Input   json.RawMessage `json:"input"`
	Reason  string          `json:"reason"`
	Expires time.Time       `json:"expires"`
	Status  approval.Status `json:"status"`
	Asked   time.Time       `json:"asked"`
	Agent   string          `json:"agent"`
	Cwd     string          `json:"cwd"`
	Preview string          `json:"preview,omitempty"`
	// FileChanged is true if the preview is a diff that no longer fits its file.
	FileChanged bool             `json:"file_changed,omitempty"`
	Answer      *approval.Answer `json:"answer"`
	// Run and Step are set if it is a step of a flow that only waits for a person.
	Run  string `json:"run,omitempty"`
	Step string `json:"step,omitempty"`

	isDiff bool
}

func describeApproval(run *approval.Run, asked *approval.Approval) listedApproval {
	listed := listedApproval{
		ID:      asked.ID,
		Session: run.Session,
		Name:    asked.Name,
		Input:   asked.Input,
		Reason:  asked.Reason,
		Expires: asked.Expires,
		Status:  asked.Current(),
		Asked:   asked.Asked,
		Agent:   asked.Agent,
		Cwd:     asked.Workspace,
		Preview: asked.Preview,
		Answer:  asked.Answer,
		isDiff:  asked.File != nil,
	}
	if run.Step != "" {
		listed.Run = run.Launch.Group
		listed.Step = run.Step
	}
	isOpen := listed.Status == approval.Waiting || listed.Status == approval.Allowed
	listed.FileChanged = isOpen && listed.isDiff && asked.File.HasChanged()
	return listed
}

// storedRuns returns the runs that have ever paused, each as its journal leaves it.
func (a *app) storedRuns() ([]*approval.Run, error) {
	runs, err := approval.List(a.ui().Warn)
	for _, run := range runs {
		if !flow.IsStillPaused(run) {
			run.MoveOn(nil)
		}
	}
	return runs, err
}

// findApproval returns the approval whose id starts with prefix, if exactly one does.
func (a *app) findApproval(prefix string) (*approval.Run, *approval.Approval, error) {
	runs, err := a.storedRuns()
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
	runs, err := a.storedRuns()
	if err != nil {
		return err
	}
	var listed []listedApproval
	for _, run := range runs {
		for _, asked := range run.Approvals() {
			if all || asked.Current() == approval.Waiting {
				listed = append(listed, describeApproval(run, asked))
			}
		}
		if a.output == ui.FormatText && isIdle(run) {
			a.ui().Note(fmt.Sprintf("session %s waits for no answer; `bamboo approvals resume %[1]s` goes on with it",
				run.Session))
		}
	}
	slices.SortStableFunc(listed, func(x, y listedApproval) int { return x.Asked.Compare(y.Asked) })

	return list(a, listed, "ID, STATUS, EXPIRES, FOLDER, CALL, REASON", func(asked listedApproval) []string {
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
			listed := describeApproval(run, asked)
			return a.print(listed, approvalInFull(a.ui().Out, listed))
		},
	}
}

func approvalInFull(out ui.Stream, asked listedApproval) string {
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
		IsDiff:  asked.isDiff && asked.Preview != "",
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
