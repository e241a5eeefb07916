package bamboo

import (
	"context"
	"fmt"
	"slices"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/compact"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/tools"
)

// Tool is something of yours that the model can call. Its calls pass the hooks and guardrails, and run
// unasked in every mode unless a rule names the tool.
type Tool struct {
	inner tools.Tool
	err   error
}

// NewTool makes a tool of a function, which may be called several times at once. The struct A gives its
// arguments: a field is required unless it is omitempty, and its jsonschema tag describes it. An error goes
// to the model.
func NewTool[A any](name, description string, run func(context.Context, A) (string, error)) Tool {
	return newTool(name, description, func(ctx context.Context, args A, _ tools.Permit) (tools.Result, error) {
		output, err := run(ctx, args)
		return tools.Result{Text: output}, err
	})
}

func newTool[A any](name, description string, run func(context.Context, A, tools.Permit) (tools.Result, error)) Tool {
	if err := tools.CheckArguments[A](); err != nil || llm.WireToolName(name) != name {
		return Tool{err: fmt.Errorf("the tool %q needs a name of up to 64 letters, digits, _ and -, "+
			"and arguments that are a struct which JSON can express", name)}
	}
	prepare := func(args A) (*tools.Action, error) {
		return &tools.Action{
			Run: func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
				return run(ctx, args, permit)
			},
		}, nil
	}
	return Tool{inner: tools.Typed(name, description, prepare)}
}

type agentToolArgs struct {
	Prompt string `json:"prompt" jsonschema:"The whole task; the agent sees nothing of this conversation"`
}

// AgentTool makes a tool of another agent, which starts afresh for each call. It works in its caller's
// workspace, under that one's rights, hooks and budgets, and with its model unless it names its own.
func AgentTool(name, description string, options ...Option) Tool {
	run := func(ctx context.Context, args agentToolArgs, permit tools.Permit) (tools.Result, error) {
		caller := agent.Caller(ctx)
		s := collect(options)
		s.source.Workspace = caller.Config().Workspace
		s.events.to = nil // Its events go where its caller's do.
		c, err := s.load()
		if err != nil {
			return tools.Result{}, err
		}
		if s.extensions.Model == nil && c.Profile.Model == "" {
			s.extensions.Model = caller.Model()
		}
		return caller.Delegate(ctx, agent.Task{
			Config:     c.Named(name),
			Extensions: s.extensions,
			Prompt:     args.Prompt,
			OnlyLook:   permit.Planning,
		})
	}
	return newTool(name, description, run)
}

// History returns the conversation in which a tool or a hook has been called. The messages must not be changed.
func History(ctx context.Context) []*Message {
	if caller := agent.Caller(ctx); caller != nil {
		return caller.Messages()
	}
	return nil
}

// compactionStage is the function of [WithCompaction] as a [compact.Stage].
type compactionStage struct {
	name   string
	shrink func(context.Context, []*Message, int) ([]*Message, error)
}

func (s compactionStage) Name() string { return s.name }

func (s compactionStage) Compact(ctx context.Context, job *compact.Job) (bool, error) {
	messages, err := s.shrink(ctx, slices.Clone(job.Messages), job.Target)
	if err != nil {
		return false, err
	}
	if err := compact.Check(messages); err != nil {
		return false, err
	}
	job.Messages = messages
	return compact.Size(messages) <= job.Target, nil
}
