package rights

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/foreign"
	"github.com/bamboo/bamboo/internal/gitrepo"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/sandbox"
	"github.com/bamboo/bamboo/internal/tools"
)

// fromConfig returns what a configuration asks for in a mode, before any ceiling. It reports all its faults at once.
func fromConfig(c *config.Config, mode policy.Mode, toolNames []string) (*Rights, error) {
	settings := c.Profile
	addedDirs := c.Real(settings.Permissions.AddDirs)
	if len(c.Lineage) > 0 { // A folder that only this agent adds is not granted, so it need not exist.
		addedDirs = slices.DeleteFunc(addedDirs, isNoFolder)
	}
	access, accessErr := accessOf(c)
	rules := &policy.Policy{
		Mode:        mode,
		Workspaces:  slices.Concat([]string{c.Workspace}, addedDirs, c.Foreign.AddDirs),
		Temp:        tempFolder(),
		Writable:    c.Real(settings.Sandbox.Writable),
		Commands:    settings.Tools.Shell.AllowedCommands,
		Except:      settings.Sandbox.Except,
		Access:      access,
		Sandbox:     confinement(mode, settings.Sandbox.Mode),
		Network:     settings.Sandbox.Network,
		Credentials: sandbox.Credentials(c.Workspace),
		Hidden:      append(c.Hidden(), accessPaths(access)...),
		// A later run, of bamboo or of another agent, would obey a change to these.
		Guarded: c.Real(slices.Concat(c.Files(), foreign.RunnableFiles(c.Workspace))),
	}
	rules.RunByGit = runByGit(rules.Workspaces)
	r := &Rights{
		Policy:  rules,
		Sandbox: sandboxFor(rules, c.Real(settings.Sandbox.Writable)),
		Limits:  limitsOf(settings.Limits),
		CommandLimits: proc.Limits{
			Memory:    int64(settings.Tools.Shell.MaxMemory),
			Processes: settings.Tools.Shell.MaxProcesses,
		},
		filters: []func(tools.Tool) bool{toolFilter(settings.Tools), toolFilter(settings.Flagged().Tools)},
		parser:  ruleParser{workspace: c.Workspace, toolNames: toolNames},
	}

	filterErr := tools.CheckGlobs(slices.Concat(settings.Tools.Allowed, settings.Tools.Disallowed), toolNames)
	rulesErr := r.addRules(c)
	return r, errors.Join(filterErr, rulesErr, accessErr, checkPlaces(addedDirs, settings.Sandbox))
}

// fromAncestor returns the ceiling that an agent sets for those that it leads to. Its rules and its sandbox
// bind them. Its tool filter and its limits are its own affair, unless they came from the command line.
func fromAncestor(ancestor *config.Config, mode policy.Mode, toolNames []string) (*Rights, error) {
	ceiling, err := fromConfig(ancestor, mode, toolNames)
	if err != nil {
		return nil, err
	}
	flagged := limitsOf(ancestor.Profile.Flagged().Limits)
	ceiling.filters = nil
	ceiling.Limits = unlimited()
	ceiling.Limits.Timeout = flagged.Timeout
	ceiling.Limits.Iterations = Tighter(ceiling.Limits.Iterations, flagged.Iterations)
	return ceiling, nil
}

// lineageMode is the mode in which an agent's ancestors are ceilings. It is the agent's own, and no looser than
// --permission-mode. Without that flag an ancestor allows the looser of its own mode and the user's default,
// so that a reviewer can hand off to an agent that writes.
func lineageMode(c *config.Config) policy.Mode {
	mode := policy.Mode(c.Profile.Permissions.Mode)
	for _, ancestor := range c.Lineage {
		settings := ancestor.Profile
		loosest := policy.Mode(settings.Flagged().Permissions.Mode)
		if loosest == "" {
			loosest = policy.Mode(settings.Permissions.Mode)
			if usual := policy.Mode(settings.DefaultMode()); loosest.StricterThan(usual) {
				loosest = usual
			}
		}
		if loosest.StricterThan(mode) {
			mode = loosest
		}
	}
	return mode
}

func tempFolder() string {
	return paths.Real(string(filepath.Separator), os.TempDir())
}

// runByGit returns a function that lists what git would run for the workspaces. One call of a tool asks many times,
// and the user may move the hooks during a long session, so an answer is kept for a moment only.
func runByGit(workspaces []string) func() []string {
	const keptFor = time.Second
	var (
		mu     sync.Mutex
		places []string
		found  time.Time
	)
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(found) < keptFor {
			return places
		}

		places = nil
		for _, workspace := range workspaces {
			places = append(places, gitrepo.Runnable(workspace)...)
		}
		found = time.Now()
		return places
	}
}

func confinement(mode policy.Mode, sandboxMode string) policy.Confinement {
	switch {
	case mode == policy.Full || sandboxMode == "none":
		return policy.Off
	case sandbox.Available() != nil:
		return policy.Missing
	}
	return policy.Confined
}

func sandboxFor(rules *policy.Policy, writable []string) sandbox.Spec {
	return sandbox.Spec{
		Workspaces: rules.Workspaces,
		ReadOnly:   rules.Mode == policy.ReadOnly,
		Network:    rules.Network,
		Writable:   writable,
		Hidden:     slices.Concat(rules.Credentials, rules.Hidden),
		Guarded:    slices.Clone(rules.Guarded),

		HiddenByUser: rules.Hidden,
	}
}

func limitsOf(written profile.Limits) Limits {
	return Limits{
		CostUSD:     written.CostUSD,
		TotalTokens: written.TotalTokens,
		Timeout:     time.Duration(written.Timeout),
		Iterations:  written.Iterations,
		Revisions:   written.Revisions,
	}
}

// toolFilter passes the tools that are allowed and not disallowed, by either of their names.
func toolFilter(settings profile.Tools) func(tools.Tool) bool {
	return func(tool tools.Tool) bool {
		listedIn := func(globs []string) bool {
			return tools.MatchesAny(globs, tool.Name) || tool.Alias != "" && tools.MatchesAny(globs, tool.Alias)
		}
		// A tool that does the work of others comes with all of them, and goes with any.
		others := tools.GuardedAs(tool.Name)
		isLeftOut := func(name string) bool { return !tools.MatchesAny(settings.Allowed, name) }
		isDisallowed := func(name string) bool { return tools.MatchesAny(settings.Disallowed, name) }
		comesWithOthers := len(others) > 0 && !slices.ContainsFunc(others, isLeftOut)

		allowed := settings.Allowed == nil || listedIn(settings.Allowed) || comesWithOthers
		return allowed && !listedIn(settings.Disallowed) && !slices.ContainsFunc(others, isDisallowed)
	}
}

func isNoFolder(path string) bool {
	info, err := os.Stat(path)
	return err != nil || !info.IsDir()
}

func checkPlaces(addedDirs []string, settings profile.Sandbox) error {
	var faults []error
	for _, dir := range addedDirs {
		if isNoFolder(dir) {
			faults = append(faults,
				fmt.Errorf("cannot add %s to the workspace, as it is not a folder; create it first", dir))
		}
	}
	for _, path := range slices.Concat(settings.Hidden, settings.Writable) {
		if strings.ContainsAny(path, "*?") {
			faults = append(faults,
				fmt.Errorf("the sandbox takes paths, not patterns like %s; name each file or its folder", path))
		}
	}
	return errors.Join(faults...)
}
