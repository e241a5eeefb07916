package flow

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/rights"
	"github.com/bamboo/bamboo/internal/tools"
)

// OrderVersion is the newest format of an [Order]. Each is sent in the oldest format that can hold it, so that an older
// worker does all that it can do right, and refuses the rest.
const OrderVersion = 2

// Order is a task for another machine, with those of its sender's settings that travel.
type Order struct {
	Version int `json:"version"`
	Task
	Settings []Setting `json:"settings"`
	// Intact is true from format 2 on. A worker of format 1 that only passes an order on drops this, with the other
	// fields that it does not know, and keeps the version.
	Intact bool `json:"intact,omitempty"`
}

// Setting is a profile key and its value, or its list.
type Setting struct {
	Key    string   `json:"key"`
	Values []string `json:"values"`
	List   bool     `json:"list,omitempty"`
}

// portableKeys are the keys that travel. None holds a secret or names a program to run unconfined.
var portableKeys = []string{
	"model", "fallback_model", "system_prompt", "append_system_prompt", "thinking", "temperature",
	"max_tokens", "context_window", "cache", "strategy", "verify", "goal", "judge", "judge_model", "encoding",
	"limits.iterations", "limits.cost_usd", "limits.total_tokens", "limits.timeout",
	"limits.retries", "limits.retry_wait", "limits.revisions",
	"tools.allowed", "tools.disallowed", "permissions.mode", "permissions.ask", "permissions.deny",
}

// NewOrder adds to a task what its agent's profile says beyond the defaults, and no more budget than is left.
func NewOrder(c *config.Config, budget *loop.Budget, task *Task) (*Order, error) {
	settings, err := settingsOf(c, task.Agent)
	if err != nil {
		return nil, err
	}
	costLeft, tokensLeft := budget.Left()
	settings.Limits.CostUSD = rights.Tighter(settings.Limits.CostUSD, costLeft)
	settings.Limits.TotalTokens = rights.Tighter(settings.Limits.TotalTokens, tokensLeft)

	order := &Order{Version: 1, Task: *task, Settings: portableSettings(settings)}
	order.Agent = "" // Its settings stand for it.
	if task.Strict || task.hasOwnSurroundings() {
		order.Version = 2
		order.Intact = true
	}
	return order, nil
}

// ReadOrder decodes an order, and refuses one with a field that it would have to ignore. The order is never nil.
func ReadOrder(data []byte) (*Order, error) {
	order := &Order{}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(order); err != nil {
		return order, refusal("it is from a newer bamboo (%v); upgrade the worker", err)
	}
	return order, nil
}

// HasBudget reports whether the order limits what its task may spend, as it does if its run has a budget.
func (o *Order) HasBudget() bool {
	return slices.ContainsFunc(o.Settings, func(setting Setting) bool {
		return setting.Key == "limits.cost_usd" || setting.Key == "limits.total_tokens"
	})
}

// settingsOf returns the profile of the run's own agent, or of one that it names. A worker knows nothing of
// the run that led to the latter, so its mode and limits are narrowed here.
func settingsOf(c *config.Config, agentName string) (profile.Profile, error) {
	if agentName == "" {
		return c.Profile.Profile, nil
	}
	named, err := c.Agent(agentName)
	if err != nil {
		return profile.Profile{}, err
	}
	allowed, err := rights.For(named, tools.BuiltIn(), nil)
	if err != nil {
		return profile.Profile{}, event.UsageError{Err: err}
	}
	settings := named.Profile.Profile
	settings.Permissions.Mode = string(allowed.Mode())
	settings.Limits.Iterations = allowed.Limits.Iterations
	return settings, nil
}

func portableSettings(settings profile.Profile) []Setting {
	written := llm.JSON(settings)
	defaults := llm.JSON(profile.Defaults())
	var portable []Setting
	for _, key := range portableKeys {
		value := gjson.GetBytes(written, key)
		if !value.Exists() || value.Raw == gjson.GetBytes(defaults, key).Raw {
			continue
		}
		setting := Setting{Key: key, List: value.IsArray()}
		for _, item := range value.Array() {
			setting.Values = append(setting.Values, item.String())
		}
		portable = append(portable, setting)
	}
	return portable
}

// Digest is the same for orders that would give the same result, if they were given time and money enough.
func (o *Order) Digest() string {
	isLimit := func(setting Setting) bool { return strings.HasPrefix(setting.Key, "limits.") }
	return digest(o.Name, o.digest(), slices.DeleteFunc(slices.Clone(o.Settings), isLimit))
}
