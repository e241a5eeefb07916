package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/ui"
)

func (a *app) workerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "worker", Short: "Do the rows and steps that are sent through Temporal",
		Long: `Do the tasks of batches and flows that are run with --engine temporal, in this workspace and with this
machine's keys. No task may do more than this profile allows. A signal passes those under way to other workers, and exits 0.`,
		Example: "  bamboo worker --temporal-address temporal.internal:7233 --jobs 8", Args: cobra.NoArgs,
	}
	queue := newQueueFlags(cmd.Flags())
	noSession := cmd.Flags().Bool("no-session", false, "save no conversation")
	f := newProfileFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := queue.check(); err != nil {
			return err
		} else if err := a.needBroker(); err != nil {
			return err
		}
		tracker := &ui.Tracker{Printer: a.ui()}
		c, err := f.load(tracker.Event)
		if err != nil {
			return err
		}
		w, err := flow.NewWorker(c, agent.Options{Events: tracker.Event, NoSession: *noSession})
		if err != nil {
			return err
		}
		defer w.Close()
		tracker.Say("taking tasks from the queue " + queue.queue.Name + " at " + queue.queue.Address)
		return a.broker.Work(cmd.Context(), queue.queue, w, queue.jobs, func(o *flow.Order, outcome flow.Outcome) { tracker.Finished(o.Run+" "+o.Name, outcome) })
	}
	return cmd
}

// needBroker returns nil in the program that has one. The other becomes that program, if it can find it.
func (a *app) needBroker() error {
	const name = "bamboo-temporal"
	if a.broker != nil {
		return nil
	}
	self, _ := os.Executable()
	for _, candidate := range []string{filepath.Join(filepath.Dir(self), name), name} {
		if program, err := exec.LookPath(candidate); err == nil {
			return become(program, a.args)
		}
	}
	return usage(errors.New("to use Temporal, install the program " + name + " beside bamboo or on the PATH; in a clone, run `go install ./cmd/...`"))
}
