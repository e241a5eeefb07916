package toolbox

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/preset"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/standin"
	"github.com/bamboo/bamboo/internal/tools/shell"
)

// newBroker returns nil if the agent has no access. Otherwise it also tells the rights what the broker needs of the
// sandbox, so it must come before that is made.
func (b *Toolbox) newBroker() *standin.Broker {
	if len(b.Rights.Policy.Access) == 0 {
		return nil
	}
	own := maps.Clone(b.Config.Profile.Tools.Shell.Env)
	for _, name := range b.Config.StepVariables {
		delete(own, name)
	}
	broker := standin.New(standin.Options{
		Policy:        b.Rights.Policy,
		Sandbox:       b.Rights.Sandbox,
		Env:           shell.Environ(b.options.Secrets.Environ(), profile.Assignments(own)),
		StepVariables: b.Config.StepVariables,
		Limits:        b.Rights.CommandLimits,
		OnlyLook:      b.options.ForJudge,
		Warn:          func(message string) { b.warn(b.Gate.Hide(message)) },
	})

	spec := &b.Rights.Sandbox
	spec.StandIns = broker.Folder()
	isOutOfReach := func(place string) bool {
		isOpenItself := place == b.Rights.Policy.Temp || slices.Contains(spec.Workspaces, place)
		return isOpenItself || !spec.MayWrite(place)
	}
	trusted := append(broker.Programs().Places(), filepath.Dir(broker.Folder()))
	b.Rights.Protect(slices.DeleteFunc(trusted, isOutOfReach))
	return broker
}

// AccessPrograms has the path of each program that has access and has been found, by name.
func (b *Toolbox) AccessPrograms() map[string]string {
	if b.shell.Broker == nil {
		return nil
	}
	return b.shell.Broker.Programs().Paths
}

// describeAccess tells the model which commands have one. It is empty if none has.
func (b *Toolbox) describeAccess() string {
	var entries []string
	for _, access := range b.Rights.Policy.Access {
		if known := preset.Named(access.Preset); known != nil {
			entries = append(entries, access.Preset+" for reading ("+known.Reads+")")
		}
		if access.ReadOnly || !b.Rights.Sandbox.ReadOnly {
			for _, pattern := range access.Commands {
				entries = append(entries, "`"+pattern+"`")
			}
		}
	}
	if len(entries) == 0 {
		return ""
	}
	return "But these commands have credentials and the network, also in pipes, loops and scripts: " +
		strings.Join(entries, "; ") + ". Call them by their bare names, and save their output with >. " +
		"Use options and not environment variables, and lower-case names for the shell's own."
}
