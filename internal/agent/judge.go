package agent

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/sandbox"
	"github.com/bamboo/bamboo/internal/schema"
	"github.com/bamboo/bamboo/internal/text"
)

// maxVerdictReason is how much of a judge's reason is kept, in bytes.
const maxVerdictReason = 10_000

//go:embed judge.md
var judgePrompt string

const verdictSchema = `{
	"type": "object",
	"properties": {"met": {"type": "boolean"}, "reason": {"type": "string"}},
	"required": ["met", "reason"],
	"additionalProperties": false
}`

// goal is what a judge must find to be true. The zero value calls for no judge.
type goal struct {
	text string
	// isRequest is true if the turn's request must have been carried out.
	isRequest bool
}

func (g goal) isSet() bool { return g != goal{} }

// goalUnder returns the goal while a role holds the conversation. The first agent's outlasts a handoff.
func (a *Agent) goalUnder(c *config.Config) goal {
	return goal{
		text:      strings.TrimSpace(cmp.Or(a.first.Profile.Goal, c.Profile.Goal)),
		isRequest: a.first.Profile.Judge || c.Profile.Judge,
	}
}

// findJudgeModels returns the model that judges a role's work, then its fallback, or nil if the role's own do.
func (a *Agent) findJudgeModels(ctx context.Context, c *config.Config) ([]*llm.Model, error) {
	name := cmp.Or(a.first.Profile.JudgeModel, c.Profile.JudgeModel)
	if !a.goalUnder(c).isSet() {
		if a.options.Origin == "" && c.Profile.Flagged().JudgeModel != "" {
			a.events.emit(c.Name, event.Warning{Message: "--judge-model does nothing without --goal or --judge"})
		}
		return nil, c.CheckModel(name)
	}
	if name == "" && !a.options.ModelIsRecording {
		return nil, nil
	}

	if name != "" {
		named, err := c.WithOnlyModel(name)
		if err != nil {
			return nil, err
		}
		c = named
	}
	models, err := a.shared.findModels(ctx, c.Resolver(&a.shared.secrets))
	if err != nil {
		return nil, err
	}
	return models, a.checkPrices(models)
}

// judge has a fresh agent decide whether the goal is met, and sends the answer back if it is not.
func (a *Agent) judge(ctx context.Context) error {
	goal := a.goalUnder(a.role.config)
	if !goal.isSet() {
		return nil
	}
	verdict, err := a.askJudge(ctx, goal)
	if err != nil {
		verdict = event.Goal{Reason: "the judge gave no verdict: " + err.Error(), Undecided: true}
	}
	verdict.Reason = text.Abridge(a.role.toolbox.Gate.Hide(verdict.Reason), maxVerdictReason)
	a.turn.verdict = &verdict
	a.emit(verdict)

	switch {
	case err != nil:
		return afterFailedJudge(err, verdict.Reason)
	case verdict.Met:
		return nil
	}
	advice := "You are not done: a judge has looked at your work, and finds that the goal is not met.\n"
	if goal.text != "" {
		advice += "The goal: " + goal.text + "\n"
	}
	advice += "Its reason: " + verdict.Reason + "\nPut that right. If the judge is mistaken, show why in your answer."
	return &rejection{
		stop:   &event.Stop{Reason: event.ReasonGoal, Message: "the goal is not met: " + verdict.Reason},
		advice: llm.Say(llm.User, advice),
	}
}

// afterFailedJudge returns the error that ends a turn whose judge gave no verdict. No revision could help, so
// it is never a rejection. What would have ended the run anyway, such as a budget or a guard, keeps its own status.
func afterFailedJudge(err error, message string) error {
	stop, stopped := errors.AsType[*event.Stop](err)
	_, wasUsage := errors.AsType[event.UsageError](err)
	switch {
	case wasUsage: // A model has been paid, so this is no longer a usage error.
		return errors.New(message)
	case !stopped:
		return fmt.Errorf("the judge gave no verdict: %w", err)
	case stop.ByGuard(), stop.Reason == event.ReasonCost, stop.Reason == event.ReasonTokens:
		return &event.Stop{Reason: stop.Reason, Message: message}
	}
	return &event.Stop{Reason: event.ReasonGoal, Message: message}
}

func (a *Agent) askJudge(ctx context.Context, goal goal) (event.Goal, error) {
	c, err := judgeConfig(a.role.config)
	if err != nil {
		return event.Goal{}, err
	}
	answerSchema, err := schema.Parse(verdictSchema)
	if err != nil {
		return event.Goal{}, err
	}
	models := a.role.judgeModels
	if models == nil {
		models = a.role.loop.Requester.Models
	}
	brief, err := a.briefJudge(ctx, goal, models[0].ContextWindow)
	if err != nil {
		return event.Goal{}, err
	}

	options := Options{
		Events:    a.forward,
		Schema:    answerSchema,
		OmitCalls: true,
		Origin:    journal.OriginAgent,
		NoSession: a.options.NoSession,
		Within:    a.role.toolbox.Rights.ForSubAgent(),
		Parent:    a,
		Shared:    a.shared,
		Budget:    a.budget,
		judgesBy:  models,
	}
	a.events.setJudging(true)
	defer a.events.setJudging(false)
	result, err := once(ctx, c, options, compose.Message(brief))
	if err != nil {
		return event.Goal{}, err
	}

	var verdict event.Goal
	err = json.Unmarshal(result.Output, &verdict)
	return verdict, err
}

// checkVerdictIsPlain refuses a pass that the rest of the answer might take back: one that is quoted among words, or
// that has a second "met". A code fence around it is no matter.
func checkVerdictIsPlain(answer string, verdict json.RawMessage) error {
	var met []bool
	for key, value := range gjson.ParseBytes(verdict).ForEach {
		if key.Str == "met" {
			met = append(met, value.Bool())
		}
	}
	unfenced := strings.TrimPrefix(strings.Trim(answer, "` \t\r\n"), "json")
	switch {
	case len(met) > 1:
		return errors.New(`it has "met" more than once`)
	case met[0] && !json.Valid([]byte(unfenced)):
		return errors.New("it has words around the JSON")
	}
	return nil
}

// isJudge reports whether the agent is there to judge its parent's work.
func (a *Agent) isJudge() bool { return a.options.judgesBy != nil }

// judgeConfig derives a judge's configuration from that of the agent whose work it judges. It loads no file, so
// that agent's work cannot have altered it.
func judgeConfig(judged *config.Config) (*config.Config, error) {
	c, err := judged.With() // The profile is copied, so that it can be changed.
	if err != nil {
		return nil, err
	}
	offered := []string{"file_read", "file_search", "http_request", "database_execute", "knowledge_search"}
	if judged.Profile.Sandbox.Mode == "none" || sandbox.Available() == nil {
		offered = append(offered, "shell")
	}

	c.Profile.Change(func(p *profile.Profile) {
		p.SystemPrompt = judgePrompt
		p.AppendSystemPrompt = ""
		p.Strategy = profile.Defaults().Strategy
		p.Permissions.Mode = string(policy.ReadOnly)
		p.Tools.Allowed = offered
		p.Agents = nil
		p.Handoffs = nil
		p.Verify = ""
		p.Goal = ""
		p.Judge = false
		p.JudgeModel = ""
	})
	return c.Named("judge"), nil
}
