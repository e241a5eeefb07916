package registry

import (
	"cmp"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// pipSources are the places that pip's settings name.
type pipSources struct {
	index        string
	extraIndexes []string
	findLinks    []string
}

func readPip(s *settings) {
	sources := readPipSources(s)
	s.add(sources.index)
	s.add(sources.extraIndexes...)
	s.add(sources.findLinks...)
}

// readPipSources gives variables the last word, and the section for `pip install` the one before it.
func readPipSources(s *settings) pipSources {
	values := map[string]string{}
	for _, path := range pipFiles(s) {
		maps.Copy(values, parsePipFile(s.file(path)))
	}
	option := func(name string) string {
		variable := "PIP_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		return cmp.Or(s.variable(variable), values["install."+name], values["global."+name])
	}
	return pipSources{
		index:        strings.TrimSpace(option("index-url")),
		extraIndexes: strings.Fields(option("extra-index-url")),
		findLinks:    strings.Fields(option("find-links")),
	}
}

// pipFiles lists pip's settings files, the weakest first.
func pipFiles(s *settings) []string {
	chosen := s.variable("PIP_CONFIG_FILE")
	if chosen == "/dev/null" {
		return nil
	}

	var files []string
	for _, dir := range s.systemConfigs()[1:] {
		files = append(files, dir+"/pip/pip.conf")
	}
	files = append(files, "/etc/pip.conf")
	if runtime.GOOS == "darwin" {
		files = append(files, "/Library/Application Support/pip/pip.conf")
	}
	// A file that the variable names takes the place of the user's.
	if s.file(chosen) == "" {
		files = append(files, s.home+"/.pip/pip.conf", s.configHome()+"/pip/pip.conf")
		if runtime.GOOS == "darwin" {
			files = append(files, s.home+"/Library/Application Support/pip/pip.conf")
		}
	}
	if s.path != "" {
		// A virtual environment's python3 is a link, and its settings lie beside the link's folder.
		files = append(files, filepath.Dir(filepath.Dir(s.path))+"/pip.conf")
	}
	return append(files, chosen)
}

// parsePipFile returns an INI file's values by SECTION.KEY. A line that is indented further continues a value.
func parsePipFile(content string) map[string]string {
	values := map[string]string{}
	var section, key string
	var keyIndent int
	for line := range strings.Lines(content) {
		trimmed := strings.TrimSpace(line)
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		switch {
		case trimmed == "" || isComment(line):
		case key != "" && indent > keyIndent:
			values[key] += " " + unquote(trimmed)
		case trimmed[0] == '[':
			section = firstWord(trimmed[1:], "]")
			key = ""
		default:
			name := firstWord(trimmed, "=:")
			key = section + "." + strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "_", "-")
			keyIndent = indent
			values[key] = unquote(strings.TrimLeft(trimmed[len(name):], "=:"))
		}
	}
	return values
}

// uvSources are the keys of a uv.toml that name places, at its top or in its [pip] table.
type uvSources struct {
	Indexes []struct {
		URL     string `toml:"url"`
		Default bool   `toml:"default"`
	} `toml:"index"`
	IndexURL     string     `toml:"index-url"`
	ExtraIndexes []string   `toml:"extra-index-url"`
	FindLinks    []string   `toml:"find-links"`
	Pip          *uvSources `toml:"pip"`
}

// readUV adds up the lists from everywhere, as uv does, and takes the default index from the strongest.
func readUV(s *settings) {
	var defaultIndexes []string
	for _, path := range uvFiles(s) {
		var file uvSources
		_ = toml.Unmarshal([]byte(s.file(path)), &file) // uv itself says what is wrong with a file.
		defaults := file.addTo(s)
		if file.Pip != nil {
			defaults = append(defaults, file.Pip.addTo(s)...)
		}
		if len(defaults) > 0 {
			defaultIndexes = defaults
		}
	}
	if index := cmp.Or(s.variable("UV_DEFAULT_INDEX"), s.variable("UV_INDEX_URL")); index != "" {
		defaultIndexes = []string{index}
	}

	extraIndexes := strings.Fields(s.variable("UV_INDEX") + " " + s.variable("UV_EXTRA_INDEX_URL"))
	for _, index := range slices.Concat(defaultIndexes, extraIndexes) {
		// An index may be given as NAME=URL.
		if name, location, found := strings.Cut(index, "="); found && !strings.Contains(name, ":") {
			index = location
		}
		s.add(index)
	}
	s.add(strings.Split(s.variable("UV_FIND_LINKS"), ",")...)
}

// addTo notes all the places but the default index, which it returns.
func (u *uvSources) addTo(s *settings) (defaults []string) {
	s.add(u.ExtraIndexes...)
	s.add(u.FindLinks...)
	if u.IndexURL != "" {
		defaults = append(defaults, u.IndexURL)
	}
	for _, index := range u.Indexes {
		if index.Default {
			defaults = append(defaults, index.URL)
		} else {
			s.add(index.URL)
		}
	}
	return defaults
}

// uvFiles lists uv's settings files, the weakest first.
func uvFiles(s *settings) []string {
	if chosen := s.variable("UV_CONFIG_FILE"); chosen != "" {
		return []string{chosen}
	}
	if slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(s.variable("UV_NO_CONFIG"))) {
		return nil
	}
	var files []string
	for _, dir := range append(s.systemConfigs(), s.configHome()) {
		files = append(files, dir+"/uv/uv.toml")
	}
	return files
}
