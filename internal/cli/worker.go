package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/ui"
)

// brokerProgram is the build of bamboo that links Temporal.
const brokerProgram = "bamboo-temporal"

type workerFlags struct {
	queue     *queueFlags
	profile   *profileFlags
	noSession bool
}

func (a *app) workerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Do the rows and steps that are sent through Temporal",
		Long: "Do the tasks of batches and flows that are run with --engine temporal, " +
			"in this workspace and with this\n" +
			"machine's keys. No task may do more than this profile allows. " +
			"A signal passes those under way to other workers, and exits 0.",
		Example: "  bamboo worker --temporal-address temporal.internal:7233 --jobs 8",
		Args:    cobra.NoArgs,
	}

	f := &workerFlags{}
	flags := cmd.Flags()
	f.queue = newQueueFlags(flags)
	flags.BoolVar(&f.noSession, "no-session", false, "save no conversation")
	f.profile = newProfileFlags(flags)

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.runWorker(cmd.Context(), f)
	}
	return cmd
}

func (a *app) runWorker(ctx context.Context, f *workerFlags) error {
	if err := f.queue.check(); err != nil {
		return err
	}
	if err := a.requireBroker(); err != nil {
		return err
	}

	tracker := &ui.Tracker{Printer: a.ui()}
	c, err := f.profile.load(tracker.Event)
	if err != nil {
		return err
	}
	worker, err := flow.NewWorker(c, agent.Options{Events: tracker.Event, NoSession: f.noSession})
	if err != nil {
		return err
	}
	defer worker.Close()

	queue := readQueue(f.profile.viper())
	tracker.NoteUnlessQuiet("taking tasks from the queue " + queue.Name + " at " + queue.Address)
	showOutcome := func(order *flow.Order, outcome flow.Outcome) {
		tracker.Finished(order.Run+" "+order.Name, outcome)
	}
	return a.broker.Work(ctx, queue, worker, f.queue.jobs, showOutcome)
}

// requireBroker returns nil in the program that has a broker. The other becomes that program, if it can find it.
func (a *app) requireBroker() error {
	if a.broker != nil {
		return nil
	}
	if a.isInner {
		return usage(fmt.Errorf("no job in the file uses Temporal any more, so this server is not %s; "+
			"go on with `bamboo approvals resume`", brokerProgram))
	}
	program, err := findBroker()
	if err != nil {
		return err
	}
	return become(program, a.args)
}

func findBroker() (string, error) {
	self, _ := os.Executable()
	besideSelf := filepath.Join(filepath.Dir(self), brokerProgram)
	for _, candidate := range []string{besideSelf, brokerProgram} {
		if program, err := exec.LookPath(candidate); err == nil {
			return program, nil
		}
	}
	return "", usage(fmt.Errorf("to use Temporal, install the program %s beside bamboo or on the PATH; "+
		"in a clone, run `go install ./cmd/...`", brokerProgram))
}
