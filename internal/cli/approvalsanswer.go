package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/tools/shell"
)

const answerHelp = "After a run's last answer it goes on here, with its own settings and what is left of its\n" +
	"budgets, and this command ends as `bamboo run` would."

type answerFlags struct {
	allow    bool
	reason   string
	by       string
	noResume bool
}

func (a *app) approvalsAllowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "allow ID",
		Short:   "Let a call run, once",
		Long:    "Let a call run, once. " + answerHelp,
		Example: "  bamboo approvals allow 3f2a",
	}
	a.addAnswering(cmd, &answerFlags{allow: true})
	return cmd
}

func (a *app) approvalsDenyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "deny ID",
		Short:   "Refuse a call",
		Long:    "Refuse a call. " + answerHelp,
		Example: `  bamboo approvals deny 3f2a --reason "push to a branch, not to main"`,
	}
	f := &answerFlags{}
	cmd.Flags().StringVar(&f.reason, "reason", "", "`TEXT` that tells the model why, or what to do instead")
	a.addAnswering(cmd, f)
	return cmd
}

func (a *app) addAnswering(cmd *cobra.Command, f *answerFlags) {
	cmd.Args = cobra.ExactArgs(1)
	cmd.Flags().BoolVar(&f.noResume, "no-resume", false, "only record the answer")
	cmd.Flags().StringVar(&f.by, "by", "", "record that you answer for the person with this `NAME`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.answer(cmd.Context(), f, args[0]) }
}

func (a *app) answer(ctx context.Context, f *answerFlags, id string) error {
	if os.Getenv(shell.AgentVariable) != "" || proc.DescendsFromItself() {
		return usage(errors.New("only a person can answer an approval, and a run of bamboo's has started this command"))
	}
	answer, err := approval.NewAnswer(f.allow, f.reason, cmp.Or(f.by, os.Getenv("SUDO_USER")), accountName())
	if err != nil {
		return usage(err)
	}
	run, asked, err := a.findApproval(id)
	if err != nil {
		return err
	}
	if run.Turn == nil {
		return usage(&approval.ClosedError{Approval: asked})
	}

	answered, err := approval.Record(run.Session, asked.ID, answer)
	if _, closed := errors.AsType[*approval.ClosedError](err); closed {
		return usage(fmt.Errorf("%w%s", err, howToGoOn(run)))
	}
	if err != nil {
		return err
	}

	listed := approval.Describe(answered, answered.Approval(asked.ID))
	if f.noResume || !answered.CanGoOn() {
		return a.report(listed, fmt.Sprintf("%s %s%s", listed.Status, listed.ID, howToGoOn(answered)))
	}
	err = a.goOn(ctx, answered)
	if isInOtherHands(err) {
		return a.report(listed, fmt.Sprintf("%s %s; %v", listed.Status, listed.ID, err))
	}
	return err
}

func accountName() string {
	account, err := user.Current()
	if err != nil {
		return "user " + strconv.Itoa(os.Getuid())
	}
	return account.Username
}

// howToGoOn returns the end of a message, which says what a paused run needs next.
func howToGoOn(run *approval.Run) string {
	var ids []string
	for _, unanswered := range run.Turn.Unanswered() {
		ids = append(ids, unanswered.ID)
	}
	if len(ids) > 0 {
		return "; the run still waits for " + strings.Join(ids, ", ")
	}
	return "; `bamboo approvals resume " + run.Session + "` goes on with the run"
}

func (a *app) approvalsResumeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "resume ID",
		Short: "Go on with a run that has its answers",
		Long: "Go on with a paused run, given its session or one of its approvals. This is for a run that was\n" +
			"answered with --no-resume, or was killed after its answer. A question that has expired is asked again.",
		Example: "  bamboo approvals resume 3f2a",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			run, err := a.findPausedRun(args[0])
			if err != nil {
				return err
			}
			return usageIfInOtherHands(a.goOn(cmd.Context(), run))
		},
	}
}

// findPausedRun takes the start of an approval's id, or of the id of a session that is paused.
func (a *app) findPausedRun(prefix string) (*approval.Run, error) {
	runs, err := flow.PausedRuns(a.ui().Warn)
	if err != nil {
		return nil, err
	}
	hasPrefix := func(asked *approval.Approval) bool { return strings.HasPrefix(asked.ID, prefix) }
	runs = slices.DeleteFunc(runs, func(run *approval.Run) bool {
		isNamed := strings.HasPrefix(run.Session, prefix) || slices.ContainsFunc(run.Approvals(), hasPrefix)
		return prefix == "" || !isNamed || run.Turn == nil
	})

	switch len(runs) {
	case 0:
		return nil, usage(fmt.Errorf("%q names no run that is paused; `bamboo approvals list` shows those, "+
			"and `bamboo run --resume` continues any session", prefix))
	case 1:
		return runs[0], nil
	}
	return nil, usage(fmt.Errorf("%q names several runs, such as the sessions %s and %s; give more of the id",
		prefix, runs[0].Session, runs[1].Session))
}

func usageIfInOtherHands(err error) error {
	if isInOtherHands(err) {
		return usage(err)
	}
	return err
}
