package snapshot

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
)

const gitTimeout = 30 * time.Second

// AskGit returns what a git command prints. It runs outside the sandbox, so it must be one that only reads git's
// own data, such as ls-files or rev-parse. One that reads the work tree's contents may run a filter.
func AskGit(dir string, args ...string) (string, error) {
	return askGit(context.Background(), dir, args)
}

// ListWithGit is [AskGit] for a command that ends each name with a null byte.
func ListWithGit(dir string, args ...string) ([]string, error) {
	output, err := AskGit(dir, args...)
	return splitNames(output), err
}

func askGit(ctx context.Context, dir string, args []string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()

	// The file system monitor is the one program of the repository's choosing that such a command would run.
	git := exec.CommandContext(ctx, "git", slices.Concat([]string{"-c", "core.fsmonitor=false"}, args)...)
	git.Dir = dir
	git.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + paths.Home(),
		"GIT_NO_LAZY_FETCH=1",
		"GIT_ALLOW_PROTOCOL=",
	}
	output, err := git.Output()
	return string(output), err
}

func splitNames(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

// trackedButIgnored lists the files that were added to git in spite of .gitignore.
func trackedButIgnored(ctx context.Context, root string) []string {
	listing := []string{"ls-files", "-z", "--cached", "--ignored", "--exclude-standard"}
	output, _ := askGit(ctx, root, listing) // Without git, such files are left out.

	var files []string
	for _, name := range splitNames(output) {
		if filepath.IsLocal(name) {
			files = append(files, filepath.Join(root, name))
		}
	}
	return files
}
