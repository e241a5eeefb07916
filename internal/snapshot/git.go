package snapshot

import (
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
)

const gitTimeout = 30 * time.Second

// AskGit returns what a git command prints. It runs outside the sandbox, so it must be one that only reads git's
// own data, such as ls-files or rev-parse. One that reads the work tree's contents may run a filter.
func AskGit(dir string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeout)
	defer cancel()

	output, err := gitCommand(ctx, dir, args...).Output()
	return string(output), err
}

func gitCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	// The file system monitor is the one program of the repository's choosing that such a command would run.
	git := exec.CommandContext(ctx, "git", slices.Concat([]string{"-c", "core.fsmonitor=false"}, args)...)
	git.Dir = dir
	git.SysProcAttr = proc.OwnSession() // Its work must be finished even in a turn that Ctrl-C has stopped.
	git.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + paths.Home(),
		"GIT_NO_LAZY_FETCH=1",
		"GIT_ALLOW_PROTOCOL=",
	}
	return git
}

// ListWithGit is [AskGit] for a command that ends each name with a null byte.
func ListWithGit(dir string, args ...string) ([]string, error) {
	output, err := AskGit(dir, args...)
	return splitNames(output), err
}

func splitNames(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}
