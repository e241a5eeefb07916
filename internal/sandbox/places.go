package sandbox

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

// Credentials lists where keys and tokens are usually kept, and bamboo's own config and data.
func Credentials() []string {
	config := paths.XDG("XDG_CONFIG_HOME", ".config")
	places := []string{
		".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".oci",
		".password-store", ".terraform.d", ".vault-token",
		".netrc", ".git-credentials", ".npmrc", ".pypirc", ".pgpass", ".my.cnf",
		".cargo/credentials", ".cargo/credentials.toml",
		".claude/.credentials.json", ".claude.json", ".codex/auth.json", ".cache/huggingface/token",
		".local/share/keyrings", "Library/Keychains",
		config + "/gcloud", config + "/gh", config + "/git/credentials", config + "/rclone", config + "/op",
		paths.Config(), paths.Data(),
	}
	places = append(places, credentialsInEnvironment()...)

	home := paths.Real("", paths.Home())
	for i, place := range places {
		places[i] = paths.Real(home, place)
	}
	return places
}

// credentialsInEnvironment lists the places to which variables have moved credentials.
func credentialsInEnvironment() []string {
	variables := []string{"AWS_SHARED_CREDENTIALS_FILE", "GOOGLE_APPLICATION_CREDENTIALS", "KUBECONFIG", "GNUPGHOME"}

	var places []string
	for _, variable := range variables {
		for _, path := range filepath.SplitList(os.Getenv(variable)) {
			if filepath.IsAbs(path) && path != os.DevNull {
				places = append(places, path)
			}
		}
	}
	return places
}

// complete adds to the spec what has to be looked up or created, just before the first command.
func (s Spec) complete() Spec {
	if s.Temp == "" {
		s.Temp = paths.Real(string(filepath.Separator), os.TempDir())
	}
	s.Writable = append(caches(), s.Writable...)

	for _, workspace := range s.Workspaces {
		writable, guarded := gitPlaces(workspace)
		if !s.ReadOnly {
			s.Writable = append(s.Writable, writable...)
		}
		guarded = append(guarded, paths.Real(workspace, ".bamboo"))
		s.Guarded = append(guarded, s.Guarded...)
	}

	// What does not exist cannot be covered, and a command could create it.
	for _, own := range []string{paths.Real("", paths.Config()), paths.Real("", paths.Data())} {
		if withinAny(s.writableWithTemp(), own) {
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
	worktreeDir := readGitPointer(workspace, ".git")
	pointsBack := readGitPointer(worktreeDir, "gitdir") == dotGit
	if !pointsBack || filepath.Base(filepath.Dir(worktreeDir)) != "worktrees" {
		return nil, []string{dotGit}
	}

	commonDir := filepath.Dir(filepath.Dir(worktreeDir))
	guarded = append(gitSettings(commonDir),
		dotGit,
		worktreeDir+"/commondir",
		worktreeDir+"/gitdir",
		worktreeDir+"/config.worktree",
	)
	return []string{commonDir}, guarded
}

// readGitPointer returns the path that the file name in dir holds, or dir itself if it cannot be read.
func readGitPointer(dir, name string) string {
	content, _ := paths.ReadText(filepath.Join(dir, name), 4096)
	target := strings.TrimSpace(strings.TrimPrefix(content, "gitdir:"))
	return paths.Real(dir, target)
}

// gitSettings lists the config files and hook folders of a repository and its submodules.
func gitSettings(gitDir string) []string {
	// The folder of hooks must exist to be guarded.
	_ = os.Mkdir(filepath.Join(gitDir, "hooks"), 0o777)

	configs, _ := filepath.Glob(filepath.Join(gitDir, "modules", "*", "config"))
	configs = append(configs, filepath.Join(gitDir, "config"))

	var places []string
	for _, config := range configs {
		places = append(places,
			paths.Real("", config),
			paths.Real("", config+".worktree"),
			paths.Real(filepath.Dir(config), "hooks"),
		)
	}
	return places
}
