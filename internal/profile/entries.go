package profile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/configs"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

// builtIn is the path of a profile that is part of the program.
const builtIn = "built-in"

// Entry is a profile that can be loaded.
type Entry struct {
	Name        string `json:"name"`
	Path        string `json:"source"` // or "built-in"
	Description string `json:"description"`

	// isConfig is true of a config file, which unlike a profile may say nothing.
	isConfig bool
}

func builtInEntry(name string) Entry {
	return Entry{Name: name, Path: builtIn}
}

func (e Entry) String() string {
	if e.Path == builtIn {
		return builtIn + " " + e.Name
	}
	return e.Path
}

// read parses and checks the file. It returns the file's layer, and also what the file says on its own.
func (e Entry) read() (*layer, *Profile, error) {
	data, err := e.content()
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the profile %w; name a YAML file", err)
	}
	parsed, err := parseLayer(e.String(), data)
	if err != nil {
		return nil, nil, err
	}
	if parsed.root == nil && e.isPipe() {
		return nil, nil, fmt.Errorf(
			"the profile %s is a pipe, and it was empty; start its writer first, or name a file", e.Path)
	}
	parsed.dir = filepath.Dir(e.Path)
	parsed.base = e.project()

	var own Profile
	checker := *parsed
	checker.checkOnly = true
	if err := checker.applyTo(&own); err != nil {
		return nil, nil, err
	}
	return parsed, &own, nil
}

func (e Entry) isPipe() bool {
	info, err := os.Stat(e.Path)
	return err == nil && info.Mode()&fs.ModeNamedPipe != 0
}

func (e Entry) content() ([]byte, error) {
	if e.Path == builtIn {
		return configs.Profiles.ReadFile(e.Name + ".yaml")
	}
	return paths.ReadFile(e.Path, maxFileSize)
}

// project returns the folder whose .bamboo holds the file, or "" if there is none.
func (e Entry) project() string {
	const separator = string(filepath.Separator)
	project, _, found := strings.Cut(e.Path, separator+projectFolder+separator)
	if !found {
		return ""
	}
	return project
}

// describe returns the profile's description, or why it cannot be read.
func (e Entry) describe() string {
	_, own, err := e.read()
	if err != nil {
		return "broken: " + err.Error()
	}
	return own.Description
}

// List returns the profiles that can be loaded by name.
func List(src Sources) []Entry {
	var list []Entry
	for _, entry := range src.entries() {
		if hasEntry(list, entry.Name) {
			continue
		}
		entry.Description = entry.describe()
		list = append(list, entry)
	}
	slices.SortFunc(list, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return list
}

func hasEntry(entries []Entry, name string) bool {
	return slices.ContainsFunc(entries, func(entry Entry) bool { return entry.Name == name })
}

// find resolves a name, or a path that starts from dir. Child is the profile that extends it, if any. A profile that
// extends its own name gets the one that it hides.
func (s Sources) find(name, dir string, child *Entry) (Entry, error) {
	if IsPath(name) {
		dir, err := filepath.Abs(dir)
		if err != nil {
			return Entry{}, err
		}
		return Entry{Path: paths.Abs(dir, name)}, nil
	}

	candidates := s.entries()
	if child != nil && child.Name == name {
		candidates = candidates[slices.Index(candidates, *child)+1:]
	}
	for _, entry := range candidates {
		if entry.Name == name {
			return entry, nil
		}
	}
	return Entry{}, s.notFound(name, candidates)
}

// notFound explains why none of the candidates has a name.
func (s Sources) notFound(name string, candidates []Entry) error {
	for _, project := range s.Projects {
		if !s.Trusted && hasEntry(entriesIn(project), name) {
			return fmt.Errorf("profile %q is in a folder that is not trusted; "+
				"read %s, then run `bamboo trust` or pass --trust", name, project)
		}
	}

	var names []string
	for _, entry := range candidates {
		names = append(names, entry.Name)
	}
	return fmt.Errorf("no profile is named %q; %s", name, text.Suggest(name, names))
}

// entries lists the named profiles, each before those that it hides.
func (s Sources) entries() []Entry {
	var entries []Entry
	if s.Trusted {
		for _, project := range slices.Backward(s.Projects) {
			entries = append(entries, entriesIn(project)...)
		}
	}
	entries = append(entries, entriesIn(paths.Config())...)

	files, _ := configs.Profiles.ReadDir(".") // The root of an embedded file system is always there.
	for _, file := range files {
		entries = append(entries, builtInEntry(strings.TrimSuffix(file.Name(), ".yaml")))
	}
	return entries
}

// entriesIn lists the profiles of a .bamboo folder, or of the user's config folder.
func entriesIn(configDir string) []Entry {
	dir := filepath.Join(configDir, "profiles")
	files, _ := os.ReadDir(dir) // The folder is usually absent.

	var entries []Entry
	for _, file := range files {
		name := file.Name()
		if !isYAML(name) {
			continue
		}
		entries = append(entries, Entry{
			Name: strings.TrimSuffix(name, filepath.Ext(name)),
			Path: filepath.Join(dir, name),
		})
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
	default:
		return filepath.Join(dir, "profiles", name+".yaml")
	}
}

// IsPath reports whether name is the path of a profile's file, rather than the name of a profile.
func IsPath(name string) bool {
	return strings.ContainsAny(name, `/\`) || isYAML(name)
}

func isYAML(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return extension == ".yaml" || extension == ".yml"
}

// Projects returns the .bamboo folders from the root of the repository down to the workspace.
func Projects(workspace string) []string {
	root, _ := paths.RepoRoot(workspace)

	var projects []string
	for _, dir := range paths.Descend(root, workspace) {
		project := filepath.Join(dir, projectFolder)
		if info, err := os.Stat(project); err == nil && info.IsDir() {
			projects = append(projects, project)
		}
	}
	return projects
}
