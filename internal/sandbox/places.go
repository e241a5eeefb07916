package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

// Credentials lists where keys and tokens are usually kept, and bamboo's own config and data.
func Credentials() []string {
	home, config := paths.Real("", paths.Home()), paths.XDG("XDG_CONFIG_HOME", ".config")
	places := []string{
		".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".oci", ".password-store", ".terraform.d", ".vault-token",
		".netrc", ".git-credentials", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".cargo/credentials", ".cargo/credentials.toml",
		".claude/.credentials.json", ".claude.json", ".codex/auth.json", ".cache/huggingface/token", ".local/share/keyrings", "Library/Keychains",
		config + "/gcloud", config + "/gh", config + "/git/credentials", config + "/rclone", config + "/op",
		paths.Config(), paths.Data(),
	}
	for _, variable := range []string{"AWS_SHARED_CREDENTIALS_FILE", "GOOGLE_APPLICATION_CREDENTIALS", "KUBECONFIG", "GNUPGHOME"} {
		for _, path := range filepath.SplitList(os.Getenv(variable)) {
			if filepath.IsAbs(path) && path != os.DevNull {
				places = append(places, path)
			}
		}
	}
	for i, place := range places {
		places[i] = paths.Real(home, place)
	}
	return places
}

// caches returns the download and build caches of Go, npm, pip and Cargo. It creates those of the
// tools that are installed, since a confined command could not.
func caches() []string {
	home, cache := paths.Home(), paths.XDG("XDG_CACHE_HOME", ".cache")
	if runtime.GOOS == "darwin" {
		cache = home + "/Library/Caches"
	}
	config, _ := os.UserConfigDir()
	goSettings, _ := paths.ReadText(cmp.Or(os.Getenv("GOENV"), config+"/go/env"), 1e6) // from go env -w, if ever
	from := func(variable, fallback string) string {
		_, written, _ := strings.Cut("\n"+goSettings, "\n"+variable+"=")
		written, _, _ = strings.Cut(written, "\n")
		if dir := cmp.Or(os.Getenv(variable), written); filepath.IsAbs(dir) {
			return dir
		}
		return fallback
	}
	gopath, _, _ := strings.Cut(from("GOPATH", home+"/go"), string(filepath.ListSeparator))
	cargo := from("CARGO_HOME", home+"/.cargo")
	var all []string
	for program, dirs := range map[string][]string{
		"go":    {from("GOCACHE", cache+"/go-build"), from("GOMODCACHE", gopath+"/pkg/mod"), gopath + "/pkg/sumdb"},
		"npm":   {from("npm_config_cache", from("NPM_CONFIG_CACHE", home+"/.npm"))},
		"pip3":  {from("PIP_CACHE_DIR", cache+"/pip")},
		"cargo": {cargo + "/registry", cargo + "/git"},
	} {
		for _, dir := range dirs {
			if _, err := os.Stat(dir); err != nil {
				if _, err := exec.LookPath(program); err != nil || os.MkdirAll(dir, 0o777) != nil {
					continue
				}
			}
			all = append(all, paths.Real("", dir))
		}
	}
	for _, lock := range []string{".package-cache", ".package-cache-mutate", ".global-cache"} {
		all = append(all, paths.Real(cargo, lock))
	}
	return all
}

// complete adds to the spec what has to be looked up or created, just before the first command.
func (s Spec) complete() Spec {
	s.Temp = cmp.Or(s.Temp, paths.Real(string(filepath.Separator), os.TempDir()))
	s.Writable = append(caches(), s.Writable...)
	for _, workspace := range s.Workspaces {
		writable, guarded := gitPlaces(workspace)
		if !s.ReadOnly {
			s.Writable = append(s.Writable, writable...)
		}
		s.Guarded = append(append(guarded, paths.Real(workspace, ".bamboo")), s.Guarded...)
	}
	// What does not exist cannot be covered, and a command could create it.
	for _, own := range []string{paths.Real("", paths.Config()), paths.Real("", paths.Data())} {
		if within(append(s.writable(), s.Temp), own) {
			_ = os.MkdirAll(own, 0o700)
		}
	}
	return s
}

// gitPlaces returns what git must write outside a workspace, and what in its repository would later
// run unconfined.
func gitPlaces(workspace string) (writable, guarded []string) {
	dotGit := filepath.Join(workspace, ".git")
	if info, err := os.Stat(dotGit); err == nil && info.IsDir() {
		return nil, gitSettings(dotGit)
	}
	// A linked worktree keeps its data in the main repository. Anyone can write a .git file, so it
	// counts only if that repository points back at it.
	pointer := func(dir, name string) string {
		content, _ := paths.ReadText(filepath.Join(dir, name), 4096)
		return paths.Real(dir, strings.TrimSpace(strings.TrimPrefix(content, "gitdir:")))
	}
	own := pointer(workspace, ".git")
	if pointer(own, "gitdir") != dotGit || filepath.Base(filepath.Dir(own)) != "worktrees" {
		return nil, []string{dotGit}
	}
	common := filepath.Dir(filepath.Dir(own))
	return []string{common}, append(gitSettings(common), dotGit, own+"/commondir", own+"/gitdir", own+"/config.worktree")
}

func gitSettings(gitDir string) (places []string) {
	_ = os.Mkdir(filepath.Join(gitDir, "hooks"), 0o777) // so that there is something to guard
	configs, _ := filepath.Glob(filepath.Join(gitDir, "modules", "*", "config"))
	for _, config := range append(configs, filepath.Join(gitDir, "config")) {
		places = append(places, paths.Real("", config), paths.Real("", config+".worktree"), paths.Real(filepath.Dir(config), "hooks"))
	}
	return places
}
