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

	"go.yaml.in/yaml/v3"

	"github.com/bamboo/bamboo/configs"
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

// Override sets one dotted key. Source names the flag or variable, for errors.
type Override struct {
	Source, Key string
	Values      []string // one value, unless the key is a list
	List        bool
	Add         bool // to the list, rather than replace it
}

// Loaded is a merged profile and how it came about.
type Loaded struct {
	Profile
	Files []string // in the order applied
	// Untrusted lists the project files whose settings wait for the folder to be trusted.
	Untrusted []string
	// Lapsed lists those of them that were once trusted, and have hooks.
	Lapsed []string
}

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
	named, err := l.find(cmp.Or(src.Name, Default), ".", nil)
	if err == nil {
		err = l.file(named, nil)
	}
	if err != nil {
		return nil, err
	}
	for _, o := range src.Overrides {
		if err := o.layer().applyTo(&l.Profile); err != nil {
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
	l.Permissions.Ask, l.Permissions.Deny = append(l.Permissions.Ask, rules.Ask...), append(l.Permissions.Deny, rules.Deny...)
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
	if err != nil {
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
	return layer.applyTo(&l.Profile)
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

func (o Override) layer() *layer {
	node := &yaml.Node{Kind: yaml.SequenceNode}
	for _, value := range o.Values {
		node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: value})
	}
	if !o.List {
		node = node.Content[0]
	}
	for _, key := range slices.Backward(strings.Split(o.Key, ".")) {
		node = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: key}, node}}
	}
	return &layer{name: o.Source, root: node, adds: o.Add}
}

// Entry is a profile that can be loaded.
type Entry struct {
	Name        string `json:"name"`
	Path        string `json:"source"` // or "built-in"
	Description string `json:"description"`
}

func (e Entry) String() string {
	if e.Path == builtIn {
		return builtIn + " " + e.Name
	}
	return e.Path
}

// read parses and checks the file, and also returns what it says on its own.
func (e Entry) read() (*layer, *Profile, error) {
	var data []byte
	var err error
	if e.Path == builtIn {
		data, err = configs.Profiles.ReadFile(e.Name + ".yaml")
	} else {
		data, err = paths.ReadFile(e.Path, maxFileSize)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the profile %w; name a YAML file", err)
	}
	l, err := parseLayer(e.String(), data)
	if err != nil {
		return nil, nil, err
	}
	if project, _, ok := strings.Cut(e.Path, string(filepath.Separator)+".bamboo"+string(filepath.Separator)); ok {
		l.base = project
	}
	trial, alone := *l, &Profile{}
	trial.inert = true
	return l, alone, trial.applyTo(alone)
}

// List returns the profiles that can be loaded by name.
func List(src Sources) []Entry {
	var list []Entry
	for _, e := range src.entries() {
		if slices.ContainsFunc(list, func(other Entry) bool { return other.Name == e.Name }) {
			continue
		}
		if _, alone, err := e.read(); err != nil {
			e.Description = "broken: " + err.Error()
		} else {
			e.Description = alone.Description
		}
		list = append(list, e)
	}
	slices.SortFunc(list, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return list
}

// entries lists the named profiles, each before those that it hides.
func (s Sources) entries() []Entry {
	var all []Entry
	for _, dir := range slices.Backward(s.Projects) {
		if s.Trusted {
			all = append(all, entriesIn(dir)...)
		}
	}
	all = append(all, entriesIn(paths.Config())...)
	files, _ := configs.Profiles.ReadDir(".")
	for _, f := range files {
		all = append(all, Entry{Name: strings.TrimSuffix(f.Name(), ".yaml"), Path: builtIn})
	}
	return all
}

func entriesIn(dir string) []Entry {
	dir = filepath.Join(dir, "profiles")
	files, _ := os.ReadDir(dir) // usually absent
	var entries []Entry
	for _, f := range files {
		if name := f.Name(); isYAML(name) {
			entries = append(entries, Entry{Name: strings.TrimSuffix(name, filepath.Ext(name)), Path: filepath.Join(dir, name)})
		}
	}
	return entries
}

// PathFor returns the file in dir that holds the named profile, or the config if name is empty.
func PathFor(dir, name string) string {
	switch {
	case name == "":
		return filepath.Join(dir, configName)
	case IsPath(name):
		return name
	}
	return filepath.Join(dir, "profiles", name+".yaml")
}

// IsPath tells a profile's file from its name.
func IsPath(name string) bool { return strings.ContainsAny(name, `/\`) || isYAML(name) }

func isYAML(name string) bool {
	ext := strings.ToLower(filepath.Ext(name))
	return ext == ".yaml" || ext == ".yml"
}

// Projects returns the .bamboo folders from the root of the repository down to the workspace.
func Projects(workspace string) []string {
	root, _ := paths.RepoRoot(workspace)
	var found []string
	for _, dir := range paths.Descend(root, workspace) {
		dir = filepath.Join(dir, ".bamboo")
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			found = append(found, dir)
		}
	}
	return found
}
