package flow

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	maxPatch = 1_000_000
	gitTime  = 10 * time.Minute
)

// git runs git on the user's own repository, without its hooks.
func git(ctx context.Context, dir string, args ...string) (string, error) {
	program, err := exec.LookPath("git")
	if err != nil {
		return "", errors.New("--worktree needs git; install it")
	}
	ran, err := proc.Capture(ctx, proc.Command{Argv: append([]string{program, "-c", "core.hooksPath=" + os.DevNull}, args...), Dir: dir, Env: os.Environ()}, nil, gitTime)
	if err == nil && ran.Code != 0 {
		err = fmt.Errorf("git %s failed: %s", args[0], text.OneLine(ran.Stderr))
	}
	return strings.TrimSpace(ran.Stdout), err
}

func checkRepository(ctx context.Context, dir string) error {
	if _, err := git(ctx, dir, "rev-parse", "--verify", "HEAD"); err != nil {
		return fmt.Errorf("--worktree needs a git repository with a commit: %w", err)
	}
	return nil
}

// worktree is a checkout of a repository's HEAD for one task. It is locked while in use.
type worktree struct {
	repository, dir, base string
	lock                  *os.File
}

// changeWorktrees runs a git worktree command, one at a time for a repository: they trip over one another.
func (w *worktree) changeWorktrees(ctx context.Context, args ...string) error {
	turn, err := paths.Acquire(filepath.Join(filepath.Dir(w.dir), "turn"), gitTime)
	if err != nil {
		return err
	}
	defer turn.Close()
	locks, _ := filepath.Glob(filepath.Join(paths.EscapeGlob(filepath.Dir(w.dir)), "*.lock"))
	for _, lock := range locks {
		if !paths.Held(lock) { // its run was killed
			_, _ = git(ctx, w.repository, "worktree", "remove", "--force", "--force", strings.TrimSuffix(lock, ".lock"))
			_ = os.Remove(lock)
		}
	}
	if w.lock == nil {
		if w.lock, err = paths.Acquire(w.dir+".lock", 0); err != nil {
			return err
		}
	}
	_, err = git(ctx, w.repository, append([]string{"worktree"}, args...)...)
	return err
}

// release lets go of the worktree. Unless it is kept, the next run removes whatever is left of it.
func (w *worktree) release(keep bool) {
	if !keep {
		keep = w.changeWorktrees(context.Background(), "remove", "--force", "--force", w.dir) == nil
	}
	if _ = w.lock.Close(); keep {
		_ = os.Remove(w.dir + ".lock")
	}
}

// inWorktree runs an agent in a checkout of its own, and returns what it changed.
func inWorktree(ctx context.Context, c *agent.Config, request *llm.Message) Outcome {
	root, _ := paths.RepoRoot(c.Workspace)
	folder := filepath.Join(paths.Real("", paths.Cache()), "worktrees", fmt.Sprintf("%.8x", sha256.Sum256([]byte(root))))
	w := &worktree{repository: root, dir: filepath.Join(folder, rand.Text()[:10])}
	var err error
	if w.base, err = git(ctx, root, "rev-parse", "--verify", "HEAD"); err != nil {
		return Failed(err)
	}
	if err = w.changeWorktrees(ctx, "add", "--detach", w.dir, w.base); err == nil {
		c.CopyOf, c.Workspace = c.Workspace, filepath.Join(w.dir, paths.Show(root, c.Workspace))
		c.Profile, err = c.Profile.With(profile.Override{Key: "permissions.add_dirs", Values: []string{w.dir}, List: true, Add: true})
	}
	if err == nil {
		err = os.MkdirAll(c.Workspace, 0o777)
	}
	if err != nil {
		w.release(false)
		return Failed(cmp.Or(context.Cause(ctx), err))
	}
	o := Outcome{Result: c.Once(ctx, request)}
	patch, err := w.patch(c)
	switch w.release(err != nil); {
	case err != nil:
		o.Fail(fmt.Errorf("cannot make its patch: %w; its work is kept in %s", err, w.dir))
	case utf8.ValidString(patch):
		o.Patch = &patch
	default:
		o.RawPatch = []byte(patch)
	}
	return o
}

// patch compares the worktree, commits and new files included, with where it began. The agent may
// have left anything there, so git runs in the sandbox.
func (w *worktree) patch(c *agent.Config) (string, error) {
	if c.Profile.Permissions.Mode == "read-only" {
		return "", nil
	}
	box, err := agent.NewToolbox(c)
	if err != nil {
		return "", err
	}
	defer box.Close()
	line := "git add --all && git diff --cached --binary --no-color --no-ext-diff --no-textconv --no-relative --src-prefix=a/ --dst-prefix=b/ " + w.base
	ran, err := proc.CaptureIn(context.Background(), box.Runner(""), proc.Command{Argv: proc.Shell(line), Dir: w.dir, Env: box.Environ()}, nil, gitTime)
	switch {
	case err != nil:
		return "", err
	case ran.Code != 0:
		return "", errors.New(text.OneLine(ran.Stderr))
	case len(ran.Stdout) > maxPatch:
		return "", fmt.Errorf("it is over the limit of %s", text.Size(maxPatch))
	}
	return box.Redact(ran.Stdout)
}
