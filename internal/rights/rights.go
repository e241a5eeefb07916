// Package rights works out what an agent may do: its rules, its sandbox, its tools and its limits.
//
// An agent's profile says what it would like. It gets no more than the agents that lead to it, and no more
// than whoever started it allows: a caller, a worker, or the run that scheduled it. Each of these is
// first expressed as a ceiling, and one function, narrow, applies them all.
package rights

import (
	"math"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/sandbox"
	"github.com/bamboo/bamboo/internal/tools"
)

// Rights is what one agent may do.
type Rights struct {
	// Policy allows a call only if its copy of each ceiling's policy does too.
	Policy  *policy.Policy
	Sandbox sandbox.Spec
	Limits  Limits
	// CommandLimits binds each command. Every ceiling's holds, whoever set it.
	CommandLimits proc.Limits
	// Warnings are about rules that were left out.
	Warnings []string

	// filters must all pass a tool.
	filters []func(tools.Tool) bool
	// parser reads the rules that are added while the agent runs.
	parser ruleParser
	// ceiling is the nearest, if there is any.
	ceiling *Rights
}

// Limits bounds an agent's work. A cost, token or time limit of zero is none.
type Limits struct {
	CostUSD     float64
	TotalTokens int
	Timeout     time.Duration
	Iterations  int
	Revisions   int
}

// unlimited bounds nothing.
func unlimited() Limits { return Limits{Iterations: math.MaxInt, Revisions: math.MaxInt} }

// For returns the rights of an agent with a configuration. Within, if not nil, is a ceiling from outside
// that configuration. ToolNames are the tools that rules and filters may name.
func For(c *config.Config, toolNames []string, within *Rights) (*Rights, error) {
	own, err := fromConfig(c, policy.Mode(c.Profile.Permissions.Mode), toolNames)
	if err != nil {
		return nil, err
	}

	ceiling := within
	mode := lineageMode(c)
	for _, ancestor := range c.Lineage {
		passedOn, err := fromAncestor(ancestor, mode, toolNames)
		if err != nil {
			return nil, err
		}
		passedOn.narrow(ceiling)
		ceiling = passedOn
	}
	own.narrow(ceiling)

	// A job runs later and alone, where no ceiling from outside could follow it.
	if within != nil {
		own.filters = append(own.filters, func(tool tools.Tool) bool { return tool.Name != "cron" })
	}
	return own, nil
}

// narrow takes away whatever the ceiling, which may be nil, does not allow. Every ceiling is applied here.
func (r *Rights) narrow(ceiling *Rights) {
	if ceiling == nil {
		return
	}
	r.ceiling = ceiling
	r.Policy.Ceiling = ceiling.Policy.Clone()
	// A ceiling's mode and allow rules decide what may be done to the files that this agent guards or hides,
	// so it must know of them.
	for _, above := range r.policies()[1:] {
		above.Guarded = union(above.Guarded, r.Policy.Guarded)
		above.Hidden = union(above.Hidden, r.Policy.Hidden)
	}
	r.filters = append(r.filters, ceiling.filters...)
	r.Limits = Limits{
		CostUSD:     Tighter(r.Limits.CostUSD, ceiling.Limits.CostUSD),
		TotalTokens: Tighter(r.Limits.TotalTokens, ceiling.Limits.TotalTokens),
		Timeout:     Tighter(r.Limits.Timeout, ceiling.Limits.Timeout),
		Iterations:  min(r.Limits.Iterations, ceiling.Limits.Iterations),
		Revisions:   min(r.Limits.Revisions, ceiling.Limits.Revisions),
	}
	r.CommandLimits = proc.Limits{
		Memory:    Tighter(r.CommandLimits.Memory, ceiling.CommandLimits.Memory),
		Processes: Tighter(r.CommandLimits.Processes, ceiling.CommandLimits.Processes),
	}

	r.Sandbox.ReadOnly = r.Mode() == policy.ReadOnly
	if ceiling.Policy.Sandbox == policy.Off {
		return // The ceiling's commands may do anything, so any sandbox is within it.
	}
	if r.Policy.Sandbox == policy.Off {
		r.Policy.Sandbox = ceiling.Policy.Sandbox
	}
	r.narrowAccess(ceiling)
	own := r.Sandbox
	above := ceiling.Sandbox
	workspace, addedDirs := own.Workspaces[0], own.Workspaces[1:]
	r.Sandbox = sandbox.Spec{
		Workspaces: append([]string{workspace}, openIn(above, above.Workspaces, addedDirs)...),
		ReadOnly:   own.ReadOnly,
		Writable:   openIn(above, above.Writable, own.Writable),
		Hidden:     union(own.Hidden, above.Hidden),
		Guarded:    union(own.Guarded, above.Guarded),
		Network:    own.Network && above.Network,

		HiddenByUser: union(own.HiddenByUser, above.HiddenByUser),
	}
}

// ForSubAgent returns the rights as a ceiling for a sub-agent. That shares this agent's budget and deadline,
// and has steps of its own, so it is bound only by the limits that were set from above.
func (r *Rights) ForSubAgent() *Rights {
	passedOn := *r
	passedOn.Limits = unlimited()
	if r.ceiling != nil {
		passedOn.Limits = r.ceiling.Limits
	}
	return &passedOn
}

// Mode is the strictest of the agent's own mode and those of its ceilings.
func (r *Rights) Mode() policy.Mode { return r.Policy.StrictestMode() }

// Offers reports whether the agent may have a tool.
func (r *Rights) Offers(tool tools.Tool) bool {
	for _, passes := range r.filters {
		if !passes(tool) {
			return false
		}
	}
	return true
}

// Confines reports whether a command of the user's own runs in the sandbox. The line may be empty for one of
// bamboo's, to which no exception applies.
func (r *Rights) Confines(line string) bool {
	if r.Policy.Sandbox == policy.Off {
		return false
	}
	return line == "" || !r.Policy.RunsOutsideSandbox(line)
}

// MayRead reports whether the agent could read a file unasked.
func (r *Rights) MayRead(path string) bool {
	return r.Policy.MayList("file_read", tools.Path{Named: path, Real: paths.Real("", path)})
}

// Protect keeps the agent from changing files unasked. It must be called before the rights are in use.
func (r *Rights) Protect(files []string) {
	for _, held := range r.policies() {
		held.Guarded = union(held.Guarded, files)
	}
	r.Sandbox.Guarded = union(r.Sandbox.Guarded, files)
}

// Tighter returns the lower of two limits, of which zero is none.
func Tighter[Limit int | int64 | float64 | time.Duration](a, b Limit) Limit {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// openIn returns those of the wanted places that a sandbox opens by opening the folders. A place inside one of them
// is not open if the sandbox hides or guards it, since in a sandbox the most specific path decides.
func openIn(spec sandbox.Spec, folders, wanted []string) []string {
	closed := slices.Concat(spec.Hidden, spec.Guarded)
	var open []string
	for _, place := range wanted {
		isClosed := paths.WithinAny(closed, place) || policy.InControlFolder(folders, place)
		if slices.Contains(folders, place) || paths.WithinAny(folders, place) && !isClosed {
			open = append(open, place)
		}
	}
	return open
}

func union(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}
