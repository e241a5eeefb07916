package registry

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"encoding/base64"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
)

// user is the user's own environment, less whatever the project or the agent may have had a say in.
type user struct {
	env       []string
	home      string
	untrusted untrusted
}

func newUser(env, writable []string) *user {
	home := cmp.Or(proc.Variable(env, "HOME"), paths.Home())
	temp := cmp.Or(proc.Variable(env, "TMPDIR"), os.TempDir())
	u := &user{home: home, untrusted: newUntrusted(writable, temp, home)}

	env = withoutScriptSettings(u.beforeDirenv(env))
	u.env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		_, value, _ := strings.Cut(entry, "=")
		return u.untrusted.namedIn(value)
	})
	u.env = proc.SetVariables(u.env, "HOME="+home, "PATH="+u.trustedPath(proc.Variable(env, "PATH")))
	return u
}

// withoutScriptSettings drops what npm, pnpm and Yarn give the scripts that they run, which includes the
// project's .npmrc. They set these in lower case, so the user's own NPM_CONFIG_REGISTRY stays.
func withoutScriptSettings(env []string) []string {
	markers := []string{"npm_execpath", "npm_lifecycle_event", "npm_command"}
	if !slices.ContainsFunc(markers, func(name string) bool { return proc.Variable(env, name) != "" }) {
		return env
	}
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		return hasAnyPrefix(entry, "npm_", "pnpm_config_", "NODE_OPTIONS=")
	})
}

// beforeDirenv takes back what direnv has loaded from a project's .envrc.
func (u *user) beforeDirenv(env []string) []string {
	folder := strings.TrimPrefix(proc.Variable(env, "DIRENV_DIR"), "-")
	if !filepath.IsAbs(folder) || !u.untrusted.reachedBy(folder) {
		return env
	}
	change, err := decodeDirenvChange(proc.Variable(env, "DIRENV_DIFF"))
	if err != nil {
		// Any variable may be the project's.
		return []string{"PATH=" + proc.Variable(env, "PATH")}
	}

	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, loaded := change.Next[name]
		return loaded
	})
	for name, value := range change.Previous {
		env = append(env, name+"="+value)
	}
	return env
}

// direnvChange holds the variables that direnv has changed, with their values before and after.
type direnvChange struct {
	Previous map[string]string `json:"p"`
	Next     map[string]string `json:"n"`
}

func decodeDirenvChange(encoded string) (direnvChange, error) {
	compressed, err := base64.URLEncoding.DecodeString(encoded)
	if err != nil {
		return direnvChange{}, err
	}
	content, err := zlib.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return direnvChange{}, err
	}
	var change direnvChange
	err = json.NewDecoder(io.LimitReader(content, maxSettingsBytes)).Decode(&change)
	return change, err
}

// trustedPath keeps the folders of a PATH from which a probe may run programs.
func (u *user) trustedPath(path string) string {
	var kept []string
	for _, dir := range filepath.SplitList(path) {
		if filepath.IsAbs(dir) && !u.untrusted.reachedBy(dir) && !u.linksToUntrusted(dir) {
			kept = append(kept, realPath(dir))
		}
	}
	// An empty PATH would mean the current folder to some programs, and the system's folders to others.
	return cmp.Or(strings.Join(kept, string(filepath.ListSeparator)), os.DevNull)
}

// linksToUntrusted reports whether a tool in a folder, or a program that tools start by name, is really elsewhere.
func (u *user) linksToUntrusted(dir string) bool {
	const programs = "go python python3 pip pip3 uv node npm pnpm yarn corepack cargo rustc java mvn gradle git sh bash"
	for name := range strings.FieldsSeq(programs) {
		path := filepath.Join(dir, name)
		if _, err := os.Readlink(path); err == nil && u.untrusted.reachedBy(path) {
			return true
		}
	}
	return false
}

// program returns the path of the first of the programs that is installed, or nothing.
func (u *user) program(names ...string) string {
	for _, name := range names {
		for _, dir := range filepath.SplitList(u.variable("PATH")) {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
				return path
			}
		}
	}
	return ""
}

func (u *user) variable(name string) string {
	return proc.Variable(u.env, name)
}

// place returns the absolute path in a variable, or else fallback, which is under the home folder if relative.
func (u *user) place(variable, fallback string) string {
	if path := u.variable(variable); filepath.IsAbs(path) {
		return path
	}
	return paths.Abs(u.home, fallback)
}

func (u *user) configHome() string {
	return u.place("XDG_CONFIG_HOME", ".config")
}

// systemConfigs lists the machine's folders of settings, the weakest first.
func (u *user) systemConfigs() []string {
	dirs := filepath.SplitList(cmp.Or(u.variable("XDG_CONFIG_DIRS"), "/etc/xdg"))
	return append([]string{"/etc"}, dirs...)
}

// installation returns the folder above the one that a program really lies in, or nothing if there is no program.
func installation(program string) string {
	if program == "" {
		return ""
	}
	return filepath.Dir(filepath.Dir(realPath(program)))
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
