package repl

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/provider"
	"github.com/bamboo/bamboo/internal/ui"
)

func settingCommands() []builtIn {
	return []builtIn{
		{
			name: "model", arguments: "[NAME]", help: "choose the model",
			reserved: true, run: (*conversation).model,
		},
		{
			name: "thinking", arguments: "[LEVEL]", help: "none, low, medium or high",
			reserved: true, needsAgent: true, run: (*conversation).thinking,
		},
		{
			name: "plan", arguments: "[REQUEST]", help: "change nothing until a plan is accepted",
			run: (*conversation).plan,
		},
		{
			name: "mode", arguments: "[MODE]", help: "read-only, ask, auto or full",
			reserved: true, needsAgent: true, run: (*conversation).mode,
		},
		{
			name: "network", arguments: "[on|off]", help: "let commands use the network",
			reserved: true, needsAgent: true, run: (*conversation).network,
		},
		{
			name: "permissions", arguments: "[remove RULE]", help: "list the rules, and remove saved ones",
			needsAgent: true, run: (*conversation).permissions,
		},
		{name: "login", arguments: "[PROVIDER]", help: "store a provider's key", run: (*conversation).login},
	}
}

func (c *conversation) model(ctx context.Context, name string) error {
	inUse := c.status().model
	if name == "" {
		picked, err := c.pickModel(ctx, inUse)
		if err != nil {
			return err
		}
		name = picked
	}
	if name != "" {
		name = provider.Qualify(name, config.Provider(inUse))
	}

	if err := c.setting(ctx, "model", name, func() string { return c.agent.Model().Name }); err != nil {
		return err
	}
	_, isDescribed := c.agent.Config().Profile.Models[name]
	if doubt := provider.Doubt(name); doubt != "" && !isDescribed {
		c.warn(doubt)
	}
	return nil
}

// pickModel returns "" if none is picked.
func (c *conversation) pickModel(ctx context.Context, inUse string) (string, error) {
	loaded, err := c.host.Load(c.settings)
	if err != nil {
		return "", err
	}
	descriptions := map[string]string{}
	for _, known := range provider.Catalog() {
		descriptions[known.Provider+"/"+known.ID] = describeModel(known)
	}

	var items []item
	for _, name := range loaded.Resolver(loaded.Secrets()).Usable(ctx) {
		if name != inUse {
			items = append(items, item{value: name, label: name, description: descriptions[name]})
		}
	}
	if len(items) == 0 {
		return "", nil
	}
	if inUse != "" {
		items = slices.Insert(items, 0, item{value: inUse, label: inUse, description: "in use"})
	}
	name, _ := c.screen.pick(ctx, "Which model?", items)
	return name, nil
}

func describeModel(known provider.CatalogEntry) string {
	description := ui.Tokens(known.ContextWindow) + " context"
	if known.Price != nil {
		description += fmt.Sprintf(" · $%g in, $%g out per million", known.Price.Input, known.Price.Output)
	}
	return description
}

func (c *conversation) thinking(ctx context.Context, value string) error {
	return c.setting(ctx, "thinking", value, func() string {
		return cmp.Or(c.agent.Config().Profile.Thinking, "the model's own")
	})
}

func (c *conversation) mode(ctx context.Context, value string) error {
	return c.setting(ctx, "permissions.mode", value, func() string { return string(c.agent.Toolbox().Rights.Mode()) })
}

func (c *conversation) network(ctx context.Context, value string) error {
	return c.setting(ctx, "sandbox.network", value, func() string {
		return strconv.FormatBool(c.agent.Toolbox().Rights.Sandbox.Network)
	})
}

// setting shows a profile key, after changing it if it is given a value. A change that fails is taken back.
func (c *conversation) setting(ctx context.Context, key, value string, present func() string) error {
	before := maps.Clone(c.settings)
	if value != "" {
		c.settings[key] = value
	}
	if value != "" || c.agent == nil {
		if err := c.apply(ctx, key); err != nil {
			c.settings = before
			return err
		}
	}
	c.tell(ui.Dim, key+": "+present())
	return nil
}

// apply gives the agent a key that has changed. Its tools start afresh, which ends background jobs, unless there are
// any and the key is none that could bind them.
func (c *conversation) apply(ctx context.Context, key string) error {
	concernsOnlyModel := key == "model" || key == "thinking"
	if c.agent == nil || !concernsOnlyModel || !c.agent.Toolbox().HasJobs() {
		return c.open(ctx)
	}

	loaded, err := c.host.Load(c.settings)
	if err != nil {
		return err
	}
	change := profile.Override{Source: key, Key: key, Values: []string{c.settings[key]}}
	if done, err := c.agent.Retune(ctx, loaded.BaseURL, change); done || err != nil {
		return err
	}
	return c.connect(ctx)
}
