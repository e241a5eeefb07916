package flow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/loop"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/shellword"
)

// OrderVersion is the format of an [Order].
const OrderVersion = 1

// Order is a task for another machine, with those of its sender's settings that travel.
type Order struct {
	Version int `json:"version"`
	Task
	Settings []Setting `json:"settings"`
}

// Setting is a profile key and its value, or its list.
type Setting struct {
	Key    string   `json:"key"`
	Values []string `json:"values"`
	List   bool     `json:"list,omitempty"`
}

// portable are the keys that travel. None holds a secret or names a program to run unconfined.
var portable = []string{
	"model", "fallback_model", "system_prompt", "append_system_prompt", "thinking", "temperature", "max_tokens", "context_window", "cache", "strategy", "verify",
	"limits.iterations", "limits.cost_usd", "limits.total_tokens", "limits.timeout", "limits.retries", "limits.revisions",
	"tools.allowed", "tools.disallowed", "permissions.mode", "permissions.ask", "permissions.deny",
}

// NewOrder adds to a task what its agent's profile says beyond the defaults, and no more budget than is left.
func NewOrder(base *agent.Config, t *Task) (_ *Order, err error) {
	c := base
	if t.Agent != "" {
		if c, err = base.As(t.Agent); err != nil {
			return nil, err
		}
	}
	o, own := &Order{Version: OrderVersion, Task: *t}, c.Profile.Profile
	own.Limits.CostUSD, own.Limits.TotalTokens = base.Budget.Left(own.Limits.CostUSD, own.Limits.TotalTokens)
	written, usual := llm.JSON(own), llm.JSON(profile.Defaults())
	for _, key := range portable {
		if value := gjson.GetBytes(written, key); value.Exists() && value.Raw != gjson.GetBytes(usual, key).Raw {
			s := Setting{Key: key, List: value.IsArray()}
			for _, item := range value.Array() {
				s.Values = append(s.Values, item.String())
			}
			o.Settings = append(o.Settings, s)
		}
	}
	o.Agent = ""
	return o, nil
}

// Digest is the same for orders that would give the same result, if they were given time and money enough.
func (o *Order) Digest() string {
	return digest(o.Name, o.digest(), slices.DeleteFunc(slices.Clone(o.Settings), func(s Setting) bool { return strings.HasPrefix(s.Key, "limits.") }))
}

// CheckPortable refuses a hook on the command line, which no worker would run, and warns of what else is left behind.
func CheckPortable(c *agent.Config, warn func(string)) error {
	p := c.Profile
	for _, hooks := range p.Hooks {
		if slices.ContainsFunc(hooks, func(h profile.Hook) bool { return h.Command.Source == "--hook" }) {
			return event.UsageError{Err: errors.New("a hook does not travel to workers; give --hook to `bamboo worker`")}
		}
	}
	var left []string
	for key, count := range map[string]int{
		"hooks": len(p.Hooks), "guardrails": len(p.Guardrails), "agents": len(p.Agents), "handoffs": len(p.Handoffs), "mcp_servers": len(p.MCPServers), "databases": len(p.Databases),
	} {
		if count > 0 {
			left = append(left, key)
		}
	}
	if slices.Sort(left); len(left) > 0 {
		warn("each worker uses its own profile's, and not this one's: " + strings.Join(left, ", "))
	}
	return nil
}

// Worker does orders from elsewhere, within the rights of its own profile.
type Worker struct {
	base *agent.Config
	own  *agent.Toolbox
}

// NewWorker checks the profile. Close the worker when done.
func NewWorker(base *agent.Config) (*Worker, error) {
	base.Shared = &agent.Shared{}
	own, err := agent.NewToolbox(base)
	return &Worker{base, own}, err
}

// Close ends the worker's servers.
func (w *Worker) Close() {
	w.own.Close()
	w.base.Shared.Close()
}

// Do does an order, whose agent's messages go by the board. What it spends is charged to the meter as it goes.
func (w *Worker) Do(ctx context.Context, o *Order, board Board, meter *loop.Budget) Outcome {
	c, err := w.admit(o)
	if err != nil {
		return Failed(err)
	}
	c.Budget = meter
	return (&Local{c, board}).Do(ctx, &o.Task)
}

func (w *Worker) admit(o *Order) (_ *agent.Config, err error) {
	refuse := func(format string, args ...any) (*agent.Config, error) {
		return nil, &event.Stop{Reason: event.ReasonDenied, Message: "the worker refuses it: " + fmt.Sprintf(format, args...)}
	}
	c := *w.base
	if o.Version > OrderVersion || o.Agent != "" {
		return refuse("it is from a newer bamboo; upgrade the worker")
	} else if !paths.Within(c.Workspace, paths.Real(c.Workspace, o.Cwd)) {
		return refuse("%s is outside its workspace", o.Cwd)
	} else if i := slices.IndexFunc(o.Env, func(entry string) bool { return !shellword.IsBinding(entry) }); i >= 0 {
		return refuse("it sets a variable of its own")
	}
	lines := []string{o.Command, o.Verify}
	var overrides []profile.Override
	for _, s := range o.Settings {
		if !slices.Contains(portable, s.Key) || !s.List && len(s.Values) != 1 {
			return refuse("it sets %s", s.Key)
		} else if s.Key == "verify" {
			lines = append(lines, s.Values...)
		}
		overrides = append(overrides, profile.Override{Source: "the task's " + s.Key, Key: s.Key, Values: s.Values, List: s.List})
	}
	for _, line := range slices.DeleteFunc(lines, func(line string) bool { return line == "" }) { // here they are a stranger's
		d, err := w.own.Judge(llm.Call{Name: "shell", Input: llm.JSON(map[string]string{"command": shellword.Resolve(line, o.Env)})})
		if err != nil || d.Verdict != policy.Allow {
			return refuse("its policy does not allow the command (%s)", d.Rule)
		}
	}
	if c.Profile, err = c.Profile.With(overrides...); err != nil {
		return nil, event.UsageError{Err: err}
	}
	c.KeepBaseURLFor(w.base.Profile.Model)
	c.CapBy(w.own)
	return &c, nil
}

// Queue names where orders are exchanged.
type Queue struct{ Address, Namespace, Name string }

// Broker carries orders to workers. Only the program bamboo-temporal links one.
type Broker interface {
	// Dial returns an engine that sends the tasks of base's run to the queue.
	Dial(ctx context.Context, q Queue, base *agent.Config, warn func(string)) (Engine, error)
	// Work does orders, so many at once, until ctx ends. It reports each as it ends.
	Work(ctx context.Context, q Queue, w *Worker, jobs int, report func(*Order, Outcome)) error
}
