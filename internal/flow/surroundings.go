package flow

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/shellword"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools/shell"
)

// This file gives a step its `env` and its `cwd`, and sees to it that neither gains it anything.

const (
	maxVariables = 100
	// maxVariableSize is just under Linux's limit for one.
	maxVariableSize = 128_000
)

var (
	variableName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[A-Za-z_]\w{0,199}$`)
	})
	// evaluatedVariable matches the variables whose values a shell runs, or that make it run others.
	evaluatedVariable = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(BASH_\w+|BASHOPTS|SHELLOPTS|PS[0-4]|PROMPT_COMMAND)$`)
	})
)

func checkVariableName(name string) error {
	switch {
	case !variableName().MatchString(name):
		return fmt.Errorf("%q is not the name of a variable; use up to 200 letters, digits and _", name)
	case evaluatedVariable().MatchString(name):
		return fmt.Errorf("a shell reads %s as code; set it in the command", name)
	case strings.EqualFold(name, shell.AgentVariable) || shellword.IsBinding(name+"="):
		return fmt.Errorf("%s is bamboo's own; choose another name", name)
	}
	return nil
}

// checkVariables refuses an environment that a task may not have.
func checkVariables(variables map[string]string) error {
	if len(variables) > maxVariables {
		return fmt.Errorf("it has %d variables, over the limit of %d", len(variables), maxVariables)
	}
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		problems = append(problems, checkVariableName(name))
		if value := variables[name]; len(value) > maxVariableSize || strings.Contains(value, "\x00") {
			problems = append(problems, fmt.Errorf("%s must be at most %s, with no NUL byte; pass it through a file",
				name, text.Size(maxVariableSize)))
		}
	}
	return errors.Join(problems...)
}

// assignments returns shell lines that would set the task's variables, for the policy to judge.
func (t *Task) assignments() string {
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(t.Variables)) {
		fmt.Fprintf(&lines, "%s=%s\n", name, shellword.Quote(t.Variables[name]))
	}
	return lines.String()
}

// hasOwnSurroundings reports whether the task is a step with `env` or `cwd`.
func (t *Task) hasOwnSurroundings() bool {
	return len(t.Variables) > 0 || t.Origin == originFlow && t.Cwd != ""
}

// withSurroundings gives a task's commands its variables. It also keeps them all in the sandbox, since a variable or
// a folder can make an excepted line run any other program.
func withSurroundings(c *config.Config, task *Task) (*config.Config, error) {
	if !task.hasOwnSurroundings() {
		return c, nil
	}
	next, err := c.With() // The profile is copied, so that it can be changed.
	if err != nil {
		return nil, err
	}
	next.Profile.Change(func(p *profile.Profile) {
		env := map[string]profile.Expanded{}
		maps.Copy(env, p.Tools.Shell.Env)
		for name, value := range task.Variables {
			env[name] = profile.Expanded(value) // Only what is read from a file is ever expanded.
		}
		p.Tools.Shell.Env = env
		p.Sandbox.Except = nil
	})
	next.StepVariables = slices.Sorted(maps.Keys(task.Variables))
	return next, nil
}

// enterFolder returns a task's configuration, and the folder in which its commands start. An agent has its folder as
// its workspace, and a command keeps the run's.
func enterFolder(c *config.Config, task *Task) (*config.Config, string, error) {
	inFolder, err := c.In(task.Cwd)
	if task.Origin != originFlow {
		if err != nil {
			return nil, "", err
		}
		return inFolder, inFolder.Workspace, nil
	}
	if err != nil {
		return nil, "", fmt.Errorf("cwd: %w", explainFolder(paths.Abs(c.Workspace, task.Cwd), err))
	}

	folder := inFolder.Workspace
	open := append(c.Real(c.Profile.Permissions.AddDirs), c.Workspace)
	if !slices.ContainsFunc(open, func(root string) bool { return paths.Within(root, folder) }) {
		err := fmt.Errorf("cwd: %s is outside the workspace; name a folder inside it, or pass --add-dir", folder)
		return nil, "", event.UsageError{Err: err}
	}
	if task.Command != "" {
		return c, folder, nil
	}
	return inFolder, folder, nil
}

// explainFolder returns why a step's folder cannot be entered, in the terms of a step. If it can be, the error stands.
func explainFolder(folder string, err error) error {
	// Only a folder that may be entered has a "." in it.
	_, statErr := os.Stat(folder + string(os.PathSeparator) + ".")
	if statErr == nil {
		return err
	}
	err = fmt.Errorf("cannot enter %s: %w; name an existing folder, or make it in an earlier step",
		folder, paths.Cause(statErr))
	return event.UsageError{Err: err}
}
