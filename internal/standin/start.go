package standin

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/sandbox"
)

// start runs a program with its access, and returns its exit code. It ends with ctx, and nothing that it has started
// outlives it.
func (b *Broker) start(ctx context.Context, asked request, coverage policy.Coverage, files proc.Files) (int, error) {
	select {
	case b.running <- struct{}{}:
		defer func() { <-b.running }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}

	private, err := b.makePrivateFolder()
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(private)

	access := coverage.Access
	command := proc.Command{
		Argv: slices.Concat([]string{b.programs.Paths[asked.Words[0]]}, asked.Words[1:]),
		Dir:  private,
		Env:  b.environment(access, private),
	}
	switch {
	case coverage.ByPreset:
	case access.InWorkspace:
		command.Dir = asked.Dir
	default:
		linkNamedFiles(asked, private)
	}

	var runner proc.Runner = proc.Unconfined{}
	if b.options.Policy.Sandbox == policy.Confined {
		box := sandbox.New(b.options.Sandbox.ForOneProgram(private, access.Paths, access.Writable))
		defer box.Close()
		runner = box
	}
	process, err := proc.Limited{Runner: runner, Limits: b.options.Limits}.Start(command, files)
	if err != nil {
		return 0, err
	}

	select {
	case <-process.Done():
	case <-ctx.Done():
	}
	process.Stop()
	return process.Wait(), nil
}

func (b *Broker) makePrivateFolder() (string, error) {
	parent := privateFolder(b.folder)
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "")
}

// environment is that of all commands as bamboo has made it, and not as a line may have changed it. It has the access's
// variables too, and none that leads into a workspace.
func (b *Broker) environment(access *policy.Access, private string) []string {
	leadsIntoWorkspace := func(entry string) bool {
		_, value, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(filepath.SplitList(value), func(path string) bool {
			return filepath.IsAbs(path) && inProject(b.options.Policy.Workspaces, path)
		})
	}
	env := slices.Clone(b.options.Env)
	if !access.InWorkspace {
		env = slices.DeleteFunc(env, leadsIntoWorkspace)
	}

	path := strings.Join(b.programs.SearchPath, string(filepath.ListSeparator))
	own := []string{"PATH=" + path, "TMPDIR=" + private, "AWS_PAGER=", "GH_PAGER="}
	for _, name := range access.Variables {
		if value, isSet := os.LookupEnv(name); isSet {
			own = append(own, name+"="+value)
		}
	}
	return proc.SetVariables(env, own...)
}

// linkNamedFiles lets a program that starts in an empty folder find the files that its arguments name. Any other file of
// its caller's folder might be read as settings, and so might a hidden one.
func linkNamedFiles(asked request, private string) {
	for _, named := range namedFiles(asked.Words[1:]) {
		first, _, _ := strings.Cut(filepath.ToSlash(filepath.Clean(named)), "/")
		target := paths.Abs(asked.Dir, first)
		if _, err := os.Lstat(target); err == nil && filepath.IsLocal(named) && !strings.HasPrefix(first, ".") {
			_ = os.Symlink(target, filepath.Join(private, first)) // It fails if the file is named twice.
		}
	}
}
