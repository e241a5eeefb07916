package registry

import (
	"cmp"
	"maps"
	"path/filepath"
	"runtime"
	"strings"

	"go.yaml.in/yaml/v3"
)

func readNpm(s *settings) {
	addNpmRegistries(s, npmValues(s))
}

// npmValues returns npm's settings: its own defaults, then the machine's file, the user's, and the variables.
func npmValues(s *settings) map[string]string {
	values := map[string]string{}
	if root := installation(s.program("npm")); root != "" {
		values = assignments(s.file(root + "/npmrc"))
	}
	variables := variablesAsKeys(s, "npm_config_")
	userFile := cmp.Or(variables["userconfig"], s.home+"/.npmrc")
	own := assignments(s.file(s.expandPath(userFile)))

	option := func(key string) string { return s.expandPath(cmp.Or(variables[key], own[key], values[key])) }
	machineFile := option("globalconfig")
	if prefix := cmp.Or(option("prefix"), installation(s.program("node"))); machineFile == "" && prefix != "" {
		machineFile = filepath.Join(prefix, "etc", "npmrc")
	}

	maps.Copy(values, assignments(s.file(machineFile)))
	maps.Copy(values, own)
	maps.Copy(values, variables)
	return values
}

// expandPath is [settings.expand] for a path, which may also start with "~/".
func (s *settings) expandPath(path string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		return filepath.Join(s.home, rest)
	}
	return s.expand(path)
}

// variablesAsKeys returns the variables that start with a prefix, in either case, by the rest of their names.
func variablesAsKeys(s *settings, prefix string) map[string]string {
	values := map[string]string{}
	for _, entry := range s.env {
		name, value, _ := strings.Cut(entry, "=")
		if key, found := strings.CutPrefix(strings.ToLower(name), prefix); found && value != "" {
			values[key] = value
		}
	}
	return values
}

// addNpmRegistries notes the main registry, and those of scopes.
func addNpmRegistries(s *settings, values map[string]string) {
	for key, value := range values {
		if key == "registry" || strings.HasPrefix(key, "@") && strings.HasSuffix(key, ":registry") {
			s.add(s.expand(value))
		}
	}
}

// sharedWithNpm returns npm's settings for another tool that reads them too, if that is installed.
func sharedWithNpm(s *settings) map[string]string {
	if s.path == "" {
		return map[string]string{}
	}
	return npmValues(s)
}

// readPnpm counts the settings of every version of pnpm, which have moved from npm's format to YAML.
func readPnpm(s *settings) {
	dir := s.configHome() + "/pnpm"
	if runtime.GOOS == "darwin" && s.variable("XDG_CONFIG_HOME") == "" {
		dir = s.home + "/Library/Preferences/pnpm"
	}
	addNpmRegistries(s, sharedWithNpm(s))
	addNpmRegistries(s, assignments(s.file(dir+"/rc")))
	addNpmRegistries(s, assignments(s.file(dir+"/auth.ini")))
	addNpmRegistries(s, variablesAsKeys(s, "pnpm_config_"))

	var file struct {
		Registry   string            `yaml:"registry"`
		Registries map[string]string `yaml:"registries"`
	}
	_ = yaml.Unmarshal([]byte(s.file(dir+"/config.yaml")), &file) // pnpm itself says what is wrong with it.
	s.add(s.expand(file.Registry))
	for _, registry := range file.Registries {
		s.add(s.expand(registry))
	}
}

// readYarn counts the settings of both Yarn 1 and Berry, since each project chooses which one `yarn` is.
func readYarn(s *settings) {
	addNpmRegistries(s, sharedWithNpm(s))

	// Yarn 1 keeps root's settings apart from the home folder.
	files := []string{"/etc/yarnrc", "/usr/local/share/.yarnrc", s.configHome() + "/yarn/config", s.home + "/.yarnrc"}
	values := map[string]string{}
	for _, path := range files {
		for line := range strings.Lines(s.file(path)) {
			if words := strings.Fields(line); len(words) > 1 && !isComment(line) {
				values[unquote(words[0])] = unquote(words[1])
			}
		}
	}
	maps.Copy(values, variablesAsKeys(s, "yarn_"))
	addNpmRegistries(s, values)

	type berryServer struct {
		URL string `yaml:"npmRegistryServer"`
	}
	var berry struct {
		Main   berryServer            `yaml:",inline"`
		Scopes map[string]berryServer `yaml:"npmScopes"`
	}
	name := cmp.Or(s.variable("YARN_RC_FILENAME"), ".yarnrc.yml")
	_ = yaml.Unmarshal([]byte(s.file(filepath.Join(s.home, name))), &berry) // Yarn itself says what is wrong with it.
	s.add(s.expand(cmp.Or(values["npm_registry_server"], berry.Main.URL)))
	for _, scope := range berry.Scopes {
		s.add(s.expand(scope.URL))
	}
}

// readCorepack leaves out a corepack that merely came with Node.js, if the user has a mirror that it knows
// nothing of. It would open the public registry that the mirror is there to replace.
func readCorepack(s *settings) {
	registry := s.variable("COREPACK_NPM_REGISTRY")
	s.add(registry)
	if s.path == "" || registry != "" {
		return
	}

	root := installation(s.path)
	isEnabled := installation(s.program("yarn")) == root || installation(s.program("pnpm")) == root
	if !isEnabled && npmValues(s)["registry"] != "" {
		s.path = ""
	}
}
