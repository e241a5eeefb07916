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
	"github.com/bamboo/bamboo/internal/text"
)

// Default is the built-in profile that lies under all the others.
const Default = "coder"

const (
	maxFileSize = 1e6
	configName  = "config.yaml"
	builtIn     = "built-in"
)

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
	Files []string // in the order applied
	// Untrusted lists the project files whose settings wait for the folder to be trusted.
	Untrusted []string
	// Lapsed lists those of them that were once trusted, and have hooks.
	Lapsed []string

	lineage
	steps []func(*Profile) error // that build it again from nothing
	scope map[string]Agent       // the agents of the profiles around it
}

// lineage is what a profile has in common with those of its agents.
type lineage struct {
	sources Sources
	// defaults is the profile before the named one, and commonFiles the number of files that made it.
	defaults    Profile
	commonFiles int
	flagged     Profile
}

// DefaultMode is the permission mode of a profile that names none.
func (p *Loaded) DefaultMode() string { return p.defaults.Permissions.Mode }

// Load merges the layers: the defaults, the user's config, the project's, the named profile and
// the overrides.
func Load(src Sources) (*Loaded, error) {
	l := loader{Sources: src}
	if err := l.file(Entry{Name: Default, Path: builtIn}, nil); err != nil {
		return nil, err
	}
	for i, dir := range append([]string{paths.Config()}, src.Projects...) {
		if err := l.config(filepath.Join(dir, configName), i == 0 || src.Trusted); err != nil {
			return nil, err
		}
	}
	flagged, _ := Only(src.Overrides) // a fault in them is found below
	l.lineage, l.scope = lineage{src, l.Profile, len(l.Files), flagged}, map[string]Agent{}
	named, err := l.find(cmp.Or(src.Name, Default), ".", nil)
	if err == nil {
		err = l.file(named, nil)
	}
	if err != nil {
		return nil, err
	}
	for _, o := range src.Overrides {
		if err := l.step(o.layer().applyTo); err != nil {
			return nil, err
		}
	}
	l.Extends = ""
	return &l.Loaded, nil
}

type loader struct {
	Sources
	Loaded
}

// step applies a change, and keeps it.
func (l *loader) step(apply func(*Profile) error) error {
	l.steps = append(l.steps, apply)
	return apply(&l.Profile)
}

func (l *loader) config(path string, trusted bool) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if trusted {
		return l.file(Entry{Path: path}, nil)
	}
	_, alone, err := Entry{Path: path}.read()
	if err != nil {
		return err
	}
	// Anyone may make the agent more careful.
	rules := Permissions{Ask: alone.Permissions.Ask, Deny: alone.Permissions.Deny}
	l.Change(func(p *Profile) {
		p.Permissions.Ask, p.Permissions.Deny = append(p.Permissions.Ask, rules.Ask...), append(p.Permissions.Deny, rules.Deny...)
	})
	if !reflect.DeepEqual(alone, &Profile{Permissions: rules}) {
		l.Untrusted = append(l.Untrusted, path)
	}
	if len(alone.Hooks) > 0 && Whole(filepath.Dir(path)).WasTrusted() {
		l.Lapsed = append(l.Lapsed, path)
	}
	return nil
}

// file applies a profile after those it extends. Chain lists the files that extend it.
func (l *loader) file(e Entry, chain []string) error {
	if slices.Contains(chain, e.String()) {
		return fmt.Errorf("profiles extend each other in a circle: %s; remove one `extends`", strings.Join(append(chain, e.String()), " → "))
	}
	if slices.Contains(l.Files, e.String()) {
		return nil // applying it again would undo the layers since, and repeat what adds up
	}
	layer, alone, err := e.read()
	if err != nil && len(chain) > 0 {
		return fmt.Errorf("%s: extends: %w", chain[len(chain)-1], err)
	} else if err != nil {
		return err
	}
	if alone.Extends != "" {
		parent, err := l.find(alone.Extends, filepath.Dir(e.Path), &e)
		if err != nil {
			return fmt.Errorf("%s: extends: %w", e, err)
		}
		if err := l.file(parent, append(chain, e.String())); err != nil {
			return err
		}
	}
	l.Files = append(l.Files, e.String())
	return l.step(layer.applyTo)
}

// find resolves a path, starting from dir, or a name. A profile that extends its own name gets the
// one that it hides.
func (l *loader) find(name, dir string, from *Entry) (Entry, error) {
	if IsPath(name) {
		dir, err := filepath.Abs(dir)
		return Entry{Path: paths.Abs(dir, name)}, err
	}
	all := l.entries()
	if from != nil && from.Name == name {
		all = all[slices.Index(all, *from)+1:]
	}
	var names []string
	for _, e := range all {
		if e.Name == name {
			return e, nil
		}
		names = append(names, e.Name)
	}
	for _, project := range l.Projects {
		if !l.Trusted && slices.ContainsFunc(entriesIn(project), func(e Entry) bool { return e.Name == name }) {
			return Entry{}, fmt.Errorf("profile %q is in a folder that is not trusted; read %s, then run `bamboo trust` or pass --trust", name, project)
		}
	}
	return Entry{}, fmt.Errorf("no profile is named %q; %s", name, text.Suggest(name, names))
}

// Defaults is the built-in profile that lies under all others.
var Defaults = sync.OnceValue(func() Profile {
	_, p, err := Entry{Name: Default, Path: builtIn}.read()
	if err != nil {
		panic(err)
	}
	return *p
})
