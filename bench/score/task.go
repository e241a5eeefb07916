package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
)

// checkSeconds is how long a check may take, which may have to compile a test framework first.
const checkSeconds = 600

// task is some work, and the check of it.
type task struct {
	ID     string `json:"id"`
	Prompt string `json:"prompt"`
	Cwd    string `json:"cwd"`

	// start is what the agent's folder holds, and setup is a script that completes it.
	start files
	setup string
	// tests are in the folder too. They are put back before the check, in case the agent has changed them.
	tests files
	// check is a script that exits 0 if the work is done.
	check string
	// needsRegistries is true if the check downloads packages.
	needsRegistries bool

	// answer and solution do the work. The agent sees neither.
	answer   files
	solution string
}

// files are contents by relative path.
type files map[string][]byte

func (f files) writeTo(dir string) error {
	// A root keeps a link that the agent has left from leading out of its folder.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	for name, content := range f {
		if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := root.WriteFile(name, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// unpack makes the task's starting folder under dir.
func (t *task) unpack(dir string) error {
	// A workspace that is named like its program is taken for a part of that file's path.
	t.Cwd = filepath.Join(dir, t.ID, "repo")
	if err := os.MkdirAll(t.Cwd, 0o755); err != nil {
		return err
	}
	all := files{}
	maps.Copy(all, t.start)
	maps.Copy(all, t.tests)
	if err := all.writeTo(t.Cwd); err != nil {
		return err
	}

	setup := exec.Command("bash", "-c", t.setup)
	setup.Dir = t.Cwd
	setup.Stderr = os.Stderr
	if err := setup.Run(); err != nil {
		return fmt.Errorf("cannot set up %s: %w", t.ID, err)
	}
	return nil
}

// runCheck returns an error unless the work is done.
func (t *task) runCheck(bamboo string) error {
	if err := t.tests.writeTo(t.Cwd); err != nil {
		return err
	}
	return t.run(bamboo, t.check)
}

// solve does the work as the task's authors did.
func (t *task) solve(bamboo string) error {
	if err := t.answer.writeTo(t.Cwd); err != nil {
		return err
	}
	if t.solution == "" {
		return nil
	}
	return t.run(bamboo, t.solution)
}

// run runs a script in bamboo's sandbox, since a check runs what a model wrote.
func (t *task) run(bamboo, script string) error {
	args, err := json.Marshal(map[string]any{"command": script, "timeout": checkSeconds})
	if err != nil {
		return err
	}

	cmd := exec.Command(bamboo, "tools", "call", "shell", string(args),
		"--cwd", t.Cwd, "--no-hooks", "--no-project-config", "--allow", "shell")
	if t.needsRegistries {
		cmd.Args = append(cmd.Args, "--allow-host", "registries")
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}
