package standin

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/sandbox"
	"github.com/bamboo/bamboo/internal/trace"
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
	temp := filepath.Join(private, "tmp")
	command := proc.Command{
		Argv: slices.Concat([]string{b.programs.Paths[asked.Words[0]]}, asked.Words[1:]),
		Dir:  asked.Dir,
		Env:  trace.Environ(ctx, b.environment(access, asked, temp)),
	}
	var runner proc.Runner = proc.Unconfined{}
	if b.options.Policy.Sandbox == policy.Confined {
		makeCaches(access)
		box := sandbox.New(b.options.Sandbox.ForOneProgram(temp, access.Paths, access.Writable))
		defer box.Close()
		runner = box

		// In a folder that is empty and cannot be written, it finds no settings, and saves nothing that would be lost.
		switch {
		case coverage.ByPreset:
			command.Dir = filepath.Join(private, "empty")
		case !access.InWorkspace:
			command.Dir = filepath.Join(private, "empty")
			makePathsAbsolute(command.Argv[1:][:policy.LocalArguments(asked.Words)], asked.Dir)
		}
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
	private := filepath.Join(privateFolder(b.folder), rand.Text())
	for _, name := range []string{"tmp", "empty"} {
		if err := os.MkdirAll(filepath.Join(private, name), 0o700); err != nil {
			return "", err
		}
	}
	return private, nil
}

// makeCaches makes the folders that a program may write among its paths, since it cannot make those itself.
func makeCaches(access *policy.Access) {
	for _, path := range access.Paths {
		if _, err := os.Stat(path); err != nil {
			continue
		}
		for _, cache := range access.Writable {
			if paths.Within(path, cache) && filepath.Base(cache) == "cache" {
				_ = os.MkdirAll(cache, 0o700) // If it is needed, the program says so.
			}
		}
	}
}

// environment is that of all commands as bamboo has made it, and not as a line may have changed it. It has the access's
// variables too, with those that the line may pass, and no other that leads into a workspace.
func (b *Broker) environment(access *policy.Access, asked request, temp string) []string {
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
	own := []string{"PATH=" + path, "TMPDIR=" + temp, "AWS_PAGER=", "GH_PAGER="}
	for _, name := range access.Variables {
		if value, isSet := os.LookupEnv(name); isSet {
			own = append(own, name+"="+value)
		}
	}
	for _, entry := range asked.Env {
		if name, _, _ := strings.Cut(entry, "="); slices.Contains(access.PassedVariables, name) {
			own = append(own, entry)
		}
	}
	return proc.SetVariables(env, own...)
}

// makePathsAbsolute lets a program that starts elsewhere find the files of its caller's folder. It changes only a word
// that has a dot or a slash, since any other that names a file may well mean something else.
func makePathsAbsolute(args []string, dir string) {
	for i, arg := range args {
		prefix, name := splitFileName(arg)
		if !strings.ContainsAny(name, "./") || filepath.IsAbs(name) {
			continue
		}
		path := dir + "/" + name // It is not cleaned, since some programs heed a slash or a dot at its end.
		if _, err := os.Lstat(path); err == nil {
			args[i] = prefix + path
		}
	}
}
