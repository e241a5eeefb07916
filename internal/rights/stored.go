package rights

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/sandbox"
	"github.com/bamboo/bamboo/internal/tools"
)

// Store describes all that an agent with these tools may do unasked, for a job that it schedules.
// The stored form has room for one policy, so it keeps only what every ceiling has too.
func (r *Rights) Store(c *config.Config, toolNames []string) *profile.Rights {
	stored := &profile.Rights{
		Mode:       string(r.Mode()),
		Workspaces: r.Policy.Workspaces,
		Allow:      storeRules(r.Policy.LastingRules()),
		Ask:        storeRules(r.Policy.Ask),
		Deny:       storeRules(r.Policy.Deny),
		Commands:   r.Policy.Commands,
		Sandbox: profile.Sandbox{
			Mode:     "auto",
			Network:  r.Sandbox.Network,
			Writable: r.Sandbox.Writable,
			Hidden:   r.Policy.Hidden,
			Except:   r.Policy.Except,
		},
		Tools:        toolNames,
		Reach:        append(unjudgedDigests(c), accessDigests(c, r.Policy.Access)...),
		Guards:       guardDigests(c),
		CostUSD:      r.Limits.CostUSD,
		TotalTokens:  r.Limits.TotalTokens,
		MaxMemory:    r.CommandLimits.Memory,
		MaxProcesses: r.CommandLimits.Processes,
	}
	if r.Policy.Sandbox == policy.Off {
		stored.Sandbox.Mode = "none"
	}

	// Deny and ask rules and hidden places add up along a lineage, so the agent's own are all of them.
	for _, ceiling := range r.policies()[1:] {
		stored.Workspaces = inBoth(stored.Workspaces, ceiling.Workspaces)
		stored.Allow = inBoth(stored.Allow, storeRules(ceiling.LastingRules()))
		stored.Sandbox.Except = inBoth(stored.Sandbox.Except, ceiling.Except)
		narrowCommands(stored, ceiling.Commands)
	}
	return stored
}

// narrowCommands keeps the commands that a ceiling lists too. An empty list allows every command, so if none
// is left, the tools that run commands go instead.
func narrowCommands(stored *profile.Rights, listed []string) {
	if len(listed) == 0 {
		return
	}
	if len(stored.Commands) == 0 {
		stored.Commands = listed
		return
	}
	stored.Commands = inBoth(stored.Commands, listed)
	if len(stored.Commands) == 0 {
		runsCommands := func(tool string) bool { return tool == "shell" || tool == "code_exec" }
		stored.Tools = slices.DeleteFunc(slices.Clone(stored.Tools), runsCommands)
	}
}

func storeRules(rules []policy.Rule) []profile.StoredRule {
	var stored []profile.StoredRule
	for _, rule := range rules {
		stored = append(stored, profile.StoredRule{Text: rule.Text, Base: rule.Base(), Foreign: rule.Foreign})
	}
	return stored
}

func inBoth[T comparable](a, b []T) []T {
	return slices.DeleteFunc(slices.Clone(a), func(item T) bool { return !slices.Contains(b, item) })
}

// Restore returns stored rights as a ceiling for a job. It refuses a configuration that has since gained
// something which the policy does not judge, or lost a guard.
func Restore(stored *profile.Rights, c *config.Config) (*Rights, error) {
	access, err := accessOf(c)
	if err != nil {
		return nil, err
	}
	if err := checkAllAmong(append(unjudgedDigests(c), accessDigests(c, access)...), stored.Reach); err != nil {
		return nil, err
	}
	if err := checkAllAmong(stored.Guards, guardDigests(c)); err != nil {
		return nil, err
	}

	parser := ruleParser{workspace: c.Workspace, toolNames: slices.Concat(tools.BuiltIn(), stored.Tools)}
	allow, allowFaults := restoreRules(parser, stored.Allow)
	ask, askFaults := restoreRules(parser, stored.Ask)
	deny, denyFaults := restoreRules(parser, stored.Deny)
	if err := errors.Join(slices.Concat(allowFaults, askFaults, denyFaults)...); err != nil {
		return nil, err
	}

	mode := policy.Mode(stored.Mode)
	rules := &policy.Policy{
		Mode:        mode,
		Workspaces:  stored.Workspaces,
		Temp:        tempFolder(),
		Writable:    stored.Sandbox.Writable,
		RunByGit:    runByGit(stored.Workspaces),
		Allow:       allow,
		Ask:         ask,
		Deny:        deny,
		Commands:    stored.Commands,
		Except:      stored.Sandbox.Except,
		Access:      access,
		Sandbox:     confinement(mode, stored.Sandbox.Mode),
		Network:     stored.Sandbox.Network,
		Credentials: sandbox.Credentials(c.Workspace),
		Hidden:      stored.Sandbox.Hidden,
	}
	limits := unlimited()
	limits.CostUSD = stored.CostUSD
	limits.TotalTokens = stored.TotalTokens
	// A job can give up even if it was made where that was not offered, as in the REPL. Its own filters still apply.
	wasOffered := func(tool tools.Tool) bool {
		return tool.Name == tools.GiveUp || slices.Contains(stored.Tools, tool.Name)
	}
	return &Rights{
		Policy:        rules,
		Sandbox:       sandboxFor(rules, stored.Sandbox.Writable),
		Limits:        limits,
		CommandLimits: proc.Limits{Memory: stored.MaxMemory, Processes: stored.MaxProcesses},
		filters:       []func(tools.Tool) bool{wasOffered},
		parser:        parser,
	}, nil
}

// restoreRules returns the stored rules that parse, and the faults of those that do not.
func restoreRules(parser ruleParser, stored []profile.StoredRule) (rules []policy.Rule, faults []error) {
	const source = "the rights of the run that made this one"
	for _, rule := range stored {
		parsed, parseFaults := parser.parse([]profile.Located{{Text: rule.Text, Source: source, Base: rule.Base}})
		if rule.Foreign {
			parsed = markForeign(parsed)
		}
		rules = append(rules, parsed...)
		faults = append(faults, parseFaults...)
	}
	return rules, faults
}

func checkAllAmong(digests, others []string) error {
	for _, one := range digests {
		if !slices.Contains(others, one) {
			label := one[:max(strings.LastIndex(one, " "), 0)]
			return fmt.Errorf("%s is new, changed or gone since the job was scheduled; add the job again", label)
		}
	}
	return nil
}

// digest is a label, a space, and a hash of the settings. It is stored, so the labels cannot change.
func digest(label string, settings ...any) string {
	return fmt.Sprintf("%s %.8x", label, sha256.Sum256(llm.JSON(settings)))
}

// guardDigests lists the hooks and guardrails.
func guardDigests(c *config.Config) []string {
	var digests []string
	for moment, hooks := range c.Profile.Hooks {
		for _, hook := range hooks {
			digests = append(digests, digest("a hook", moment, hook.Matcher, hook.Command.Text))
		}
	}
	for _, hook := range c.Foreign.Hooks {
		digests = append(digests, digest("a hook", hook.Event, hook.Matcher, hook.Line))
	}
	for _, guardrail := range c.Profile.Guardrails {
		digests = append(digests, digest("a guardrail", guardrail))
	}
	return digests
}

// unjudgedDigests lists what the configuration gives access to without the policy having a say.
func unjudgedDigests(c *config.Config) []string {
	digests := guardDigests(c)
	add := func(label string, settings ...any) { digests = append(digests, digest(label, settings...)) }
	for name, server := range c.Profile.MCPServers {
		if !slices.Contains(c.Foreign.BorrowedServers, name) { // A job does without these.
			add("the MCP server "+name, server.Command, server.Args, server.URL)
		}
	}
	if !c.Profile.LSP.IsZero() {
		add("the setting lsp", c.Profile.LSP)
	}
	for name, provider := range c.Profile.Providers {
		add("the provider "+name, provider.APIKeyCommand, provider.APIKeyEnv, provider.BaseURL)
	}
	for name := range c.Profile.Tools.Shell.Env {
		add("the variable " + name)
	}
	for name, database := range c.Profile.Databases {
		add("the database "+name, database.DSN, database.AllowWrite)
	}
	for name, endpoint := range c.Profile.Tools.HTTP.Endpoints {
		add("the endpoint "+name, string(endpoint.URL), endpoint.Methods)
	}
	slices.Sort(digests)
	return digests
}
