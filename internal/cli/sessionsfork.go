package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/journal"
)

// forkedSession is the output of `sessions fork`.
type forkedSession struct {
	ID         string `json:"id"`
	ForkedFrom string `json:"forked_from"`
	Turns      int    `json:"turns"`
}

func (a *app) sessionsForkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fork ID",
		Short: "Copy a session, and print the id of the copy",
		Long: `Copy a session, or its first turns, to take the conversation another way. The original is not changed,
and nor is any file of the workspace.`,
		Example: `  bamboo -r "$(bamboo sessions fork 3f2a --turn 2)"`,
		Args:    cobra.ExactArgs(1),
	}
	turn := cmd.Flags().Int("turn", 0, "end the copy after turn `N`, counted from 1")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("turn") && *turn < 1 {
			return usage(errors.New("--turn counts from 1; leave it out to copy every turn"))
		}
		return a.forkSession(args[0], *turn)
	}
	return cmd
}

func (a *app) forkSession(name string, turns int) error {
	original, err := journal.Find(name)
	if err != nil {
		return usage(err)
	}
	fork, copied, err := journal.Fork(original, turns)
	if err != nil {
		return err
	}
	return a.report(forkedSession{ID: fork, ForkedFrom: original, Turns: copied}, fork)
}
