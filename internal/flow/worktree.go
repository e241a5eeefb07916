package flow

import (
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
	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	maxPatch   = 1_000_000
	gitTimeout = 10 * time.Minute
	lockSuffix = ".lock"
)

// doInWorktree runs a task's agent in a checkout of its own, and returns what it changed.
func (l *Local) doInWorktree(ctx context.Context, task *Task, workspace string, request *llm.Message) Outcome {
	tree, err := worktreeFor(ctx, task, workspace)
	if err != nil && ctx.Err() != nil {
		return Failed(context.Cause(ctx))
	}
	if err != nil {
		return Failed(err)
	}
	assigned, err := l.assign(task, tree)
	if err == nil {
		err = os.MkdirAll(assigned.config.Workspace, 0o777) // The workspace may hold nothing that is committed.
	}
	if err != nil {
		if task.paused == nil {
			tree.remove()
		}
		return Failed(err)
	}

	outcome := Outcome{Result: agent.Once(ctx, assigned.config, assigned.options, request)}
	if outcome.Paused() || task.hasStalled(outcome) {
		tree.disown()
		return outcome
	}
	patch, err := tree.patch(assigned)
	if err != nil {
		tree.disown()
		outcome.Fail(fmt.Errorf("cannot make its patch: %w; its work is kept in %s", err, tree.dir))
		return outcome
	}
	tree.remove()
	if utf8.ValidString(patch) {
		outcome.Patch = &patch
	} else {
		outcome.RawPatch = []byte(patch)
	}
	return outcome
}

// worktree is a checkout of a repository's HEAD for one task. While it is in use, a lock file beside
// it is held. A lock file that nobody holds marks a worktree that is to be removed.
type worktree struct {
	repository string
	dir        string
	// base is the commit that it began at.
	base string
	lock *os.File
}

// keptWorktree is the worktree of a task that has paused. It has no lock file, and so nothing removes it.
type keptWorktree struct {
	Repository string `json:"repository"`
	Dir        string `json:"dir"`
	Base       string `json:"base"`
}

// worktreeFor returns the worktree in which a task has paused, or else a new one.
func worktreeFor(ctx context.Context, task *Task, workspace string) (*worktree, error) {
	if task.paused == nil || task.paused.mark.Worktree == nil {
		return newWorktree(ctx, workspace)
	}
	kept := task.paused.mark.Worktree
	if _, err := os.Stat(kept.Dir); err != nil {
		_ = approval.End(task.paused.run.Session) // Failing that, the next attempt ends here too.
		return nil, fmt.Errorf("the worktree in which it paused, %s, is gone; run the batch again", kept.Dir)
	}
	return kept.open(), nil
}

func (k *keptWorktree) open() *worktree {
	return &worktree{repository: k.Repository, dir: k.Dir, base: k.Base}
}

// newWorktree checks out the repository that a workspace is in.
func newWorktree(ctx context.Context, workspace string) (*worktree, error) {
	repository, _ := paths.RepoRoot(workspace)
	base, err := git(ctx, repository, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return nil, err
	}
	repositoryName := fmt.Sprintf("%.8x", sha256.Sum256([]byte(repository)))
	dir := filepath.Join(paths.Real("", paths.Cache()), "worktrees", repositoryName, rand.Text()[:10])

	tree := &worktree{repository: repository, dir: dir, base: base}
	if err := tree.gitWorktree(ctx, "add", "--detach", dir, base); err != nil {
		tree.remove()
		return nil, err
	}
	return tree, nil
}

// gitWorktree runs `git worktree`, one at a time for a repository, since they trip over one another.
func (w *worktree) gitWorktree(ctx context.Context, args ...string) error {
	oneAtATime, err := paths.Acquire(filepath.Join(filepath.Dir(w.dir), "turn"), gitTimeout)
	if err != nil {
		return err
	}
	defer oneAtATime.Close()

	w.removeAbandoned(ctx)
	if w.lock == nil {
		w.lock, err = paths.Acquire(w.dir+lockSuffix, 0)
		if err != nil {
			return err
		}
	}
	_, err = git(ctx, w.repository, append([]string{"worktree"}, args...)...)
	return err
}

// removeAbandoned clears up after runs that were killed, as far as it can.
func (w *worktree) removeAbandoned(ctx context.Context) {
	locks, _ := filepath.Glob(filepath.Join(paths.EscapeGlob(filepath.Dir(w.dir)), "*"+lockSuffix))
	for _, lock := range locks {
		if !paths.IsLocked(lock) {
			dir := strings.TrimSuffix(lock, lockSuffix)
			_, _ = git(ctx, w.repository, "worktree", "remove", "--force", "--force", dir)
			_ = os.Remove(lock)
		}
	}
}

// remove takes the worktree away, even after a signal. If that fails, the next run tries again.
func (w *worktree) remove() {
	if err := w.gitWorktree(context.Background(), "remove", "--force", "--force", w.dir); err != nil {
		_ = w.lock.Close()
		return
	}
	w.disown()
}

// disown leaves whatever is there to the user.
func (w *worktree) disown() {
	_ = w.lock.Close()
	_ = os.Remove(w.dir + lockSuffix)
}

// patch compares the worktree, commits and new files included, with where it began. The agent may
// have left anything there, so git runs in the sandbox.
func (w *worktree) patch(assigned assignment) (string, error) {
	box, done, err := agent.OpenToolbox(assigned.config, assigned.options)
	if err != nil {
		return "", err
	}
	defer done()
	if box.Rights.Mode() == policy.ReadOnly {
		return "", nil
	}

	line := "git add --all && git diff --cached --binary --no-color --no-ext-diff --no-textconv --no-relative " +
		"--src-prefix=a/ --dst-prefix=b/ " + w.base
	command := proc.Command{Argv: proc.Shell(line), Dir: w.dir, Env: box.Environ()}
	ran, err := proc.CaptureIn(context.Background(), box.Runner(), command, nil, gitTimeout)
	switch {
	case err != nil:
		return "", err
	case ran.Code != 0:
		return "", errors.New(text.OneLine(ran.Stderr))
	case len(ran.Stdout) > maxPatch:
		return "", fmt.Errorf("it is over the limit of %s", text.Size(maxPatch))
	}
	return box.ScreenPatch(ran.Stdout)
}

func checkRepository(ctx context.Context, dir string) error {
	if _, err := git(ctx, dir, "rev-parse", "--verify", "HEAD"); err != nil {
		return fmt.Errorf("--worktree needs a git repository with a commit: %w", err)
	}
	return nil
}

// git runs git on the user's own repository, without its hooks.
func git(ctx context.Context, dir string, args ...string) (string, error) {
	program, err := exec.LookPath("git")
	if err != nil {
		return "", errors.New("--worktree needs git; install it")
	}
	argv := append([]string{program, "-c", "core.hooksPath=" + os.DevNull}, args...)
	ran, err := proc.Capture(ctx, proc.Command{Argv: argv, Dir: dir, Env: os.Environ()}, nil, gitTimeout)
	if err != nil {
		return "", err
	}
	if ran.Code != 0 {
		return "", fmt.Errorf("git %s failed: %s", args[0], text.OneLine(ran.Stderr))
	}
	return strings.TrimSpace(ran.Stdout), nil
}
