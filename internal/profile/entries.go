package profile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/configs"
	"github.com/bamboo/bamboo/internal/paths"
)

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
	l.dir = filepath.Dir(e.Path)
	trial, alone := *l, &Profile{}
	trial.checkOnly = true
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
