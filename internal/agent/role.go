package agent

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/bamboo/bamboo/internal/compact"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/toolbox"
)

// role is one configuration at work: its tools, guards, models and prompt. A handoff swaps one for another.
type role struct {
	config  *config.Config
	toolbox *toolbox.Toolbox
	// loop and strategy are nil until the role is connected.
	loop     *loop.Loop
	strategy loop.Strategy
	// judgeModels is nil unless a goal is judged by other models than the role's.
	judgeModels []*llm.Model
	// These are set if the reply under way has asked for a handoff, or has given up.
	handoff      atomic.Pointer[handoff]
	giveUpReason atomic.Pointer[string]
}

// forgetLastReply drops what a reply asked for in a turn that something else ended first.
func (r *role) forgetLastReply() {
	r.handoff.Store(nil)
	r.giveUpReason.Store(nil)
}

func (r *role) hooks() *hooks.Set { return r.toolbox.Gate.Hooks }

func (r *role) model() *llm.Model { return r.loop.Requester.Model() }

// introduce returns the system prompt and the tools of a conversation that this role opens or takes over.
func (r *role) introduce() (system string, offered []llm.ToolSpec) {
	offered = r.toolbox.Offer(r.model())
	return r.toolbox.SystemPrompt(), offered
}

// newRole builds a role's toolbox. It starts nothing.
func (a *Agent) newRole(c *config.Config) (*role, error) {
	r := &role{config: c}
	delegation, err := a.agentTool(r)
	if err != nil {
		return nil, event.UsageError{Err: err}
	}
	handoffs, err := a.handoffTool(r)
	if err != nil {
		return nil, event.UsageError{Err: err}
	}

	extensions := a.options.Extensions
	options := toolbox.Options{
		Session:    a.session.id,
		Resumed:    a.options.Resume != "" || a.role != nil,
		Emit:       func(body event.Body) { a.events.emit(c.Name, body) },
		Approver:   a.options.Approver,
		Pauses:     a.pauses(c) && a.options.Approver == nil,
		Watched:    a.options.Origin == "",
		Live:       a.options.Live,
		Within:     a.options.Within,
		ForJudge:   a.isJudge(),
		Protect:    filesOfColleagues(c),
		Tools:      slices.Concat(delegation, handoffs, extensions.Tools),
		GiveUp:     a.giveUpTool(r),
		Hooks:      extensions.Hooks,
		Guardrails: extensions.Guardrails,
		Metrics:    a.metrics,
		Secrets:    &a.shared.secrets,
		Servers:    &a.shared.servers,
		Reminders:  a.reminders,

		LanguageServers: &a.shared.languageServers,
	}
	if parent := a.options.Parent; parent != nil {
		options.Caller = parent.role.toolbox
	}
	r.toolbox, err = toolbox.New(c, options)
	if err != nil {
		return nil, err
	}
	r.hooks().BeginCommand = a.beginHook
	return r, nil
}

// connect gives a role its models and its MCP servers. Its error is a usage error, unless ctx has ended.
func (a *Agent) connect(ctx context.Context, r *role) error {
	if err := r.toolbox.RequireSandbox(); err != nil {
		return event.UsageError{Err: err}
	}
	if err := a.giveModels(ctx, r, r.config); err != nil {
		return err
	}
	r.strategy = a.options.Extensions.Strategy
	if r.strategy == nil {
		r.strategy = loop.StrategyNamed(r.config.Profile.Strategy)
	}
	return r.toolbox.StartServers(ctx, "")
}

// giveModels makes a configuration, with its models, the role's. After an error the role is unchanged.
func (a *Agent) giveModels(ctx context.Context, r *role, c *config.Config) error {
	var judgeModels []*llm.Model
	models, err := a.findModels(ctx, c)
	if err == nil && !a.isJudge() {
		judgeModels, err = a.findJudgeModels(ctx, c)
		if err != nil {
			err = fmt.Errorf("the judge's model cannot be used: %w", err)
		}
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return event.UsageError{Err: err}
	}

	r.config = c
	r.judgeModels = judgeModels
	r.toolbox.FitOutputTo(models[0].ContextWindow)
	r.loop = a.newLoop(r, models)
	return nil
}

// newConnectedRole returns a role that is ready to take the present one's place.
func (a *Agent) newConnectedRole(ctx context.Context, c *config.Config) (*role, error) {
	next, err := a.newRole(c)
	if err != nil {
		return nil, err
	}
	if err := a.connect(ctx, next); err != nil {
		next.toolbox.Close()
		return nil, err
	}
	return next, nil
}

// afterStep ends the present role's steps, if the last reply has asked for that.
func (a *Agent) afterStep() error {
	if err := a.takeGiveUp(); err != nil {
		return err
	}
	return a.takeHandoff()
}

// swapRole ends the present role, with its background jobs.
func (a *Agent) swapRole(next *role) {
	a.role.toolbox.Close()
	a.role = next
}

// findModels returns the model to use, then its fallback.
func (a *Agent) findModels(ctx context.Context, c *config.Config) ([]*llm.Model, error) {
	if a.isJudge() {
		return a.options.judgesBy, nil
	}
	var models []*llm.Model
	if own := a.options.Extensions.Model; own != nil {
		models = []*llm.Model{new(*own)}
	} else {
		resolver := c.Resolver(&a.shared.secrets)
		if a.session.saved != nil {
			resolver.Previous = a.session.saved.Model
		}
		found, err := a.shared.findModels(ctx, resolver)
		if err != nil {
			return nil, err
		}
		models = found
	}
	return models, a.checkPrices(models)
}

func (a *Agent) checkPrices(models []*llm.Model) error {
	if !a.budget.LimitsCost() {
		return nil
	}
	for _, model := range models {
		if err := model.CheckPrice(model.Name); err != nil {
			return err
		}
	}
	return nil
}

func (a *Agent) newLoop(r *role, models []*llm.Model) *loop.Loop {
	settings := r.config.Profile
	emit := func(body event.Body) { a.emitFromLoop(r, body) }
	requestOptions := llm.Options{
		Thinking:    llm.Level(settings.Thinking),
		Temperature: settings.Temperature,
		Cache:       llm.Cache(settings.Cache),
		CacheKey:    a.session.id,
	}
	if a.options.Schema != nil {
		requestOptions.Format = a.options.Schema.JSON()
	}
	retryWait := loop.DefaultRetryWait
	if settings.Limits.RetryWait != nil {
		retryWait = time.Duration(*settings.Limits.RetryWait)
	}

	return &loop.Loop{
		Requester: &loop.Requester{
			Models:      models,
			Options:     requestOptions,
			MaxTokens:   settings.MaxTokens,
			Retries:     settings.Limits.Retries,
			RetryWait:   retryWait,
			Budget:      a.budget,
			Throttle:    &a.shared.throttle,
			Emit:        emit,
			Live:        a.options.Live,
			Recognises:  r.toolbox.Gate.Recognises,
			TraceFilter: a.traceFilter(r),
		},
		Gate:          r.toolbox.Gate,
		Budget:        a.budget,
		Emit:          emit,
		Stages:        slices.Concat(a.options.Extensions.Stages, compact.Stages()),
		Restore:       r.toolbox.Remind,
		News:          r.toolbox.News,
		MaxIterations: r.toolbox.Rights.Limits.Iterations,
	}
}
