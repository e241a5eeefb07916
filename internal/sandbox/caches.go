package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

// packageCache is a folder in which a program keeps downloads or builds.
type packageCache struct {
	program string
	dir     string
}

// addToolchains opens what package tools and builds must write.
func (s *Spec) addToolchains() {
	s.Writable = append(caches(), s.Writable...)
}

// caches returns the download and build caches of Go, npm, pip and Cargo. It creates those of the
// tools that are installed, since a confined command could not.
func caches() []string {
	home := paths.Home()
	userCache := paths.XDG("XDG_CACHE_HOME", ".cache")
	if runtime.GOOS == "darwin" {
		userCache = home + "/Library/Caches"
	}

	settings := readGoSettings()
	gopath, _, _ := strings.Cut(settings.dir("GOPATH", home+"/go"), string(filepath.ListSeparator))
	cargoHome := settings.dir("CARGO_HOME", home+"/.cargo")
	candidates := []packageCache{
		{program: "go", dir: settings.dir("GOCACHE", userCache+"/go-build")},
		{program: "go", dir: settings.dir("GOMODCACHE", gopath+"/pkg/mod")},
		{program: "go", dir: gopath + "/pkg/sumdb"},
		{program: "npm", dir: settings.dir("npm_config_cache", settings.dir("NPM_CONFIG_CACHE", home+"/.npm"))},
		{program: "pip3", dir: settings.dir("PIP_CACHE_DIR", userCache+"/pip")},
		{program: "cargo", dir: cargoHome + "/registry"},
		{program: "cargo", dir: cargoHome + "/git"},
	}

	var places []string
	for _, cache := range candidates {
		if cache.ensure() {
			places = append(places, paths.Real("", cache.dir))
		}
	}
	for _, lockFile := range []string{".package-cache", ".package-cache-mutate", ".global-cache"} {
		places = append(places, paths.Real(cargoHome, lockFile))
	}
	return places
}

// ensure creates the cache if it is missing and its program is installed, and reports whether it exists.
func (c packageCache) ensure() bool {
	if _, err := os.Stat(c.dir); err == nil {
		return true
	}
	if _, err := exec.LookPath(c.program); err != nil {
		return false
	}
	return os.MkdirAll(c.dir, 0o777) == nil
}

// goSettings is the text of the file that `go env -w` writes, with a NAME=VALUE on each line.
type goSettings string

// readGoSettings returns no settings if there is no such file.
func readGoSettings() goSettings {
	path := os.Getenv("GOENV")
	if path == "" {
		config, _ := os.UserConfigDir()
		path = config + "/go/env"
	}
	content, _ := paths.ReadText(path, 1e6)
	return goSettings(content)
}

// dir returns the folder that a variable names, in the environment or else in the settings. It returns
// fallback unless that is an absolute path.
func (s goSettings) dir(variable, fallback string) string {
	dir := os.Getenv(variable)
	if dir == "" {
		dir = s.value(variable)
	}
	if !filepath.IsAbs(dir) {
		return fallback
	}
	return dir
}

func (s goSettings) value(variable string) string {
	for line := range strings.SplitSeq(string(s), "\n") {
		if value, ok := strings.CutPrefix(line, variable+"="); ok {
			return value
		}
	}
	return ""
}
