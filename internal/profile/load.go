package profile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/paths"
)

// Default is the built-in profile that lies under all the others.
const Default = "coder"

const (
	maxFileSize = 1e6
	configName  = "config.yaml"
)

// UserConfig is the path of the user's own config file, which need not exist.
func UserConfig() string { return filepath.Join(paths.Config(), configName) }

// Defaults returns the settings of the [Default] profile.
var Defaults = sync.OnceValue(func() Profile {
	_, defaults, err := builtInEntry(Default).read()
	if err != nil {
		panic(err)
	}
	return *defaults
})

// Sources says where settings come from.
type Sources struct {
	// Name is a profile's name, or the path of its file.
	Name string
	// Projects are the .bamboo folders that apply, outermost first.
	Projects []string
	// Trusted says whether their settings may be used in full.
	Trusted bool
	// Overrides come from variables and flags, weakest first.
	Overrides []Override
}

// Loaded is a merged profile and how it came about.
type Loaded struct {
	Profile
	// Files lists the files that were applied, in order.
	Files []string
	// Untrusted lists the project files whose settings wait for the folder to be trusted.
	Untrusted []string
	// Lapsed lists those of them that were once trusted, and have hooks.
	Lapsed []string
	// Empty lists the profiles that say nothing, and so may have lost their restrictions.
	Empty []string

	common common
	// steps build the profile again from nothing. That is how it is copied, so that no copy shares its maps.
	steps []step
	// outerAgents are the agents of the profiles around this one.
	outerAgents map[string]Agent
}

// step is one change on the way from an empty profile to a loaded one.
type step func(*Profile) error

// common is what a profile has in common with the profiles of its agents.
type common struct {
	sources Sources
	// defaults is the profile as it was before the named one was applied, and defaultFiles are the files that made it.
	defaults     Profile
	defaultFiles []string
	// flagged is what the overrides say on their own.
	flagged Profile
}

// Load merges the layers: the defaults, the user's config, the project's, the named profile and
// the overrides.
func Load(src Sources) (*Loaded, error) {
	p := &Loaded{common: common{sources: src}}
	if err := p.applyDefaults(); err != nil {
		return nil, err
	}
	p.common.defaults = p.Profile
	p.common.defaultFiles = slices.Clone(p.Files)

	if err := p.applyNamed(cmp.Or(src.Name, Default), "."); err != nil {
		return nil, err
	}
	if err := p.applyOverrides(src.Overrides); err != nil {
		return nil, err
	}
	p.Extends = ""

	p.common.flagged, _ = FromOverrides(src.Overrides) // Any fault in them has been reported above.
	return p, nil
}

// DefaultMode is the permission mode of a profile that names none.
func (p *Loaded) DefaultMode() string {
	return p.common.defaults.Permissions.Mode
}

// Change alters the profile, and those of its agents that are loaded afterwards.
func (p *Loaded) Change(change func(*Profile)) {
	change(&p.Profile)
	p.record(func(next *Profile) error {
		change(next)
		return nil
	})
}

// record adds a step. The list is clipped first, because a copy of p may share its spare room.
func (p *Loaded) record(next step) {
	p.steps = append(slices.Clip(p.steps), next)
}

// apply makes changes to the profile, and records them.
func (p *Loaded) apply(steps ...step) error {
	for _, next := range steps {
		if err := next(&p.Profile); err != nil {
			return err
		}
		p.record(next)
	}
	return nil
}

// applyDefaults applies all that lies under the named profile.
func (p *Loaded) applyDefaults() error {
	if err := p.applyFile(builtInEntry(Default), nil); err != nil {
		return err
	}
	if err := p.applyConfig(paths.Config(), true); err != nil {
		return err
	}
	for _, project := range p.common.sources.Projects {
		if err := p.applyConfig(project, p.common.sources.Trusted); err != nil {
			return err
		}
	}
	return nil
}

// applyConfig applies the config file in a folder, if there is one.
func (p *Loaded) applyConfig(dir string, trusted bool) error {
	path := filepath.Join(dir, configName)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if !trusted {
		return p.applyUntrusted(path)
	}
	return p.applyFile(Entry{Path: path, isConfig: true}, nil)
}

// applyUntrusted takes only the deny and ask rules of a config, since anyone may make the agent more careful.
func (p *Loaded) applyUntrusted(path string) error {
	_, own, err := Entry{Path: path, isConfig: true}.read()
	if err != nil {
		return err
	}

	rules := Permissions{Ask: own.Permissions.Ask, Deny: own.Permissions.Deny}
	p.Change(func(next *Profile) {
		next.Permissions.Ask = append(next.Permissions.Ask, rules.Ask...)
		next.Permissions.Deny = append(next.Permissions.Deny, rules.Deny...)
	})

	hasOnlyRules := reflect.DeepEqual(own, &Profile{Permissions: rules})
	if !hasOnlyRules {
		p.Untrusted = append(p.Untrusted, path)
	}
	if len(own.Hooks) > 0 && WholePlace(filepath.Dir(path)).WasTrusted() {
		p.Lapsed = append(p.Lapsed, path)
	}
	return nil
}

// applyNamed applies the profile that has a name, or is at a path that starts from dir.
func (p *Loaded) applyNamed(name, dir string) error {
	entry, err := p.common.sources.find(name, dir, nil)
	if err != nil {
		return err
	}
	return p.applyFile(entry, nil)
}

// applyFile applies a profile after those that it extends. Chain lists the files that extend it, the nearest last.
func (p *Loaded) applyFile(entry Entry, chain []string) error {
	name := entry.String()
	if slices.Contains(chain, name) {
		circle := strings.Join(append(chain, name), " → ")
		return fmt.Errorf("profiles extend each other in a circle: %s; remove one `extends`", circle)
	}
	if slices.Contains(p.Files, name) {
		// Applying it again would undo the layers since, and repeat the lists that add up.
		return nil
	}

	parsed, own, err := entry.read()
	if err != nil {
		if len(chain) > 0 {
			return fmt.Errorf("%s: extends: %w", chain[len(chain)-1], err)
		}
		return err
	}

	if own.Extends != "" {
		parent, err := p.common.sources.find(own.Extends, filepath.Dir(entry.Path), &entry)
		if err != nil {
			return fmt.Errorf("%s: extends: %w", name, err)
		}
		if err := p.applyFile(parent, append(chain, name)); err != nil {
			return err
		}
	}

	if parsed.root == nil && !entry.isConfig {
		p.Empty = append(p.Empty, name)
	}
	p.Files = append(p.Files, name)
	return p.apply(parsed.applyTo)
}
