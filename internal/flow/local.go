package flow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/rights"
	"github.com/bamboo/bamboo/internal/schema"
	"github.com/bamboo/bamboo/internal/tools"
)

// Local is the [Engine] that does tasks in this process.
type Local struct {
	config *config.Config
	// options are common to all tasks. Their sink is called from many goroutines.
	options agent.Options
	board   Board
	// ceiling, if set, is a configuration whose rights no task may exceed.
	ceiling *config.Config
}

// NewLocal returns an engine whose tasks share one set of servers and connections.
func NewLocal(c *config.Config, options agent.Options) *Local {
	options.Shared = agent.NewShared(c.Workspace)
	return &Local{config: c, options: options, board: &memoryBoard{}}
}

// Close implements [Engine].
func (l *Local) Close() { l.options.Shared.Close() }

// Check implements [Engine].
func (l *Local) Check(ctx context.Context, like *Task) error {
	assigned, err := l.assign(like, nil)
	if err != nil {
		return err
	}
	if like.Command != "" {
		return agent.Check(assigned.config, assigned.options)
	}
	if like.Worktree {
		if err := checkRepository(ctx, assigned.config.Workspace); err != nil {
			return event.UsageError{Err: err}
		}
	}
	trial, err := agent.New(ctx, assigned.config, assigned.options)
	if err != nil {
		return err
	}
	defer trial.Close()
	if like.Origin == originFlow {
		return nil // A step may be skipped, or may need a server that an earlier one starts.
	}
	return trial.ReachRequiredServers(ctx)
}

// Do implements [Engine].
func (l *Local) Do(ctx context.Context, task *Task) Outcome {
	assigned, err := l.assign(task, nil)
	if err != nil {
		return Failed(err)
	}
	if task.Origin == originBatch && task.Verify != "" {
		if err := assigned.judgeRowCheck(task.Verify); err != nil {
			return Failed(err)
		}
	}
	if task.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, assigned.options.Begun().Add(task.Timeout), &event.Stop{
			Reason:  event.ReasonTimeout,
			Message: fmt.Sprintf("stopped at its timeout of %s", task.Timeout),
		})
		defer cancel()
	}

	request := compose.Message(task.Prompt, task.Attach...)
	switch {
	case task.Command != "":
		return l.explainConfinement(task, runCommand(ctx, assigned, task))
	case len(request.Parts) == 0 && task.paused == nil:
		return Failed(event.UsageError{Err: errors.New("the prompt is empty")})
	case task.Worktree:
		return l.doInWorktree(ctx, task, assigned.config.Workspace, request)
	}
	return Outcome{Result: agent.Once(ctx, assigned.config, assigned.options, request)}
}

// explainConfinement adds to a command's failure that it was kept in the sandbox, if it might not have been.
func (l *Local) explainConfinement(task *Task, outcome Outcome) Outcome {
	hasRun := outcome.Command != nil
	if hasRun && !outcome.OK() && task.hasOwnSurroundings() && len(l.config.Profile.Sandbox.Except) > 0 {
		outcome.Message += " [sandbox.except is not for a step with `env` or `cwd`]"
	}
	return outcome
}

// assignment is the agent that a task is for.
type assignment struct {
	config  *config.Config
	options agent.Options
	// folder is where a task that is a command starts.
	folder string
}

// assign works out a task's agent. Tree is nil unless it is to work in one.
func (l *Local) assign(task *Task, tree *worktree) (assignment, error) {
	// The folder comes first, so that an agent which the task names is bound by the rules there.
	c, folder, err := enterFolder(l.config, task)
	if err != nil {
		return assignment{}, err
	}
	c, err = configFor(c, task, tree)
	if err != nil {
		return assignment{}, err
	}

	options := l.options
	options.Origin = task.Origin
	options.Job = cmp.Or(options.Job, task.Job)
	if task.Origin == originBatch { // Its agent is named after the row's id.
		options.TracedAs = config.NameOf(cmp.Or(task.Agent, l.config.Name))
	}
	if task.Schema != nil {
		options.Schema, err = schema.Parse(string(task.Schema))
		if err != nil {
			return assignment{}, err
		}
	}
	if options.Launch != nil {
		options.Launch = launchOf(task, tree, *options.Launch)
	}
	if task.paused != nil {
		options.Resume = task.paused.run.Session
		options.Paused = task.paused.run.Turn
	}
	if len(task.Peers) > 0 {
		options.Extensions = withMessages(options.Extensions, task, l.board)
	}
	if l.ceiling != nil {
		options.Within, err = l.ceilingIn(tree)
		if err != nil {
			return assignment{}, err
		}
	}
	return assignment{config: c, options: options, folder: folder}, nil
}

// launchOf adds to the launch of a whole run what tells one task from the others.
func launchOf(task *Task, tree *worktree, launch approval.Launch) *approval.Launch {
	mark := taskMark{Task: *task, Retried: task.retried}
	mark.Task.Prompt = ""
	mark.Task.Attach = nil
	mark.Task.Variables = nil // They may hold secrets, and a flow fills them in again.
	if task.paused == nil {
		mark.Hash = task.digest()
	} else {
		mark.Hash = task.paused.mark.Hash
	}
	if task.row != nil {
		mark.RowID = task.row.id
		mark.Line = task.row.line
	}
	if tree != nil {
		mark.Worktree = &keptWorktree{Repository: tree.repository, Dir: tree.dir, Base: tree.base}
	}
	launch.Job = task.Job
	launch.Detail = llm.JSON(mark)
	return &launch
}

// configFor adds a task's own settings to those of its folder.
func configFor(c *config.Config, task *Task, tree *worktree) (*config.Config, error) {
	var err error
	if tree != nil {
		c, err = c.InWorktree(tree.repository, tree.dir)
		if err != nil {
			return nil, err
		}
	}
	if task.Agent != "" {
		c, err = c.Agent(task.Agent)
		if err != nil {
			return nil, err
		}
	}
	if task.Verify != "" {
		c, err = c.With(profile.Override{Key: "verify", Values: []string{task.Verify}})
		if err != nil {
			return nil, err
		}
	}
	return withSurroundings(c.Named(task.Name), task)
}

// ceilingIn returns the rights that the ceiling's own agent would have, in a task's worktree if it has one.
func (l *Local) ceilingIn(tree *worktree) (*rights.Rights, error) {
	ceiling := l.ceiling
	if tree != nil {
		inTree, err := ceiling.InWorktree(tree.repository, tree.dir)
		if err != nil {
			return nil, err
		}
		ceiling = inTree
	}
	box, done, err := agent.OpenToolbox(ceiling, l.options)
	if err != nil {
		return nil, err
	}
	done()
	return box.Rights, nil
}

// judgeRowCheck refuses the verify command of a row, before any model is paid, if the rules stand against it.
func (a assignment) judgeRowCheck(line string) error {
	toolNames := slices.Concat(tools.BuiltIn(), a.options.Extensions.Tools.Names())
	allowed, err := rights.For(a.config, toolNames, a.options.Within)
	if err != nil {
		return event.UsageError{Err: err}
	}
	judgement := allowed.JudgeRowCommand(line)
	if judgement.Verdict == policy.Allow {
		return nil
	}
	return &event.Stop{
		Reason:  event.ReasonDenied,
		Message: "the row's verify command is not allowed " + gate.Explain(judgement.Rule, judgement.Flag),
	}
}
