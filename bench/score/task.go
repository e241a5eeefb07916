package main

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

//go:embed tasks
var archives embed.FS

// task is an archive whose comment is the prompt. It has the starting folder under start/, an optional
// setup.sh that completes that, check.sh, and solution.sh. The agent sees none of the scripts.
type task struct {
	ID     string `json:"id"`
	Prompt string `json:"prompt"`
	Cwd    string `json:"cwd"`

	scripts map[string]string
}

// unpackAll makes each task's starting folder under dir.
func unpackAll(dir string) ([]*task, error) {
	names, err := fs.Glob(archives, "tasks/*.txtar")
	if err != nil {
		return nil, err
	}

	var tasks []*task
	for _, name := range names {
		t, err := unpack(name, dir)
		if err != nil {
			return nil, fmt.Errorf("cannot unpack %s: %w", name, err)
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}

func unpack(name, dir string) (*task, error) {
	data, err := archives.ReadFile(name)
	if err != nil {
		return nil, err
	}
	archive := txtar.Parse(data)
	id := strings.TrimSuffix(path.Base(name), ".txtar")
	t := &task{
		ID:      id,
		Prompt:  strings.TrimSpace(string(archive.Comment)),
		Cwd:     filepath.Join(dir, id),
		scripts: map[string]string{},
	}

	if err := os.MkdirAll(t.Cwd, 0o755); err != nil {
		return nil, err
	}
	for _, file := range archive.Files {
		relative, isInFolder := strings.CutPrefix(file.Name, "start/")
		if !isInFolder {
			t.scripts[file.Name] = string(file.Data)
			continue
		}
		if err := writeWithFolders(filepath.Join(t.Cwd, relative), file.Data); err != nil {
			return nil, err
		}
	}

	setup := exec.Command("bash", "-c", t.scripts["setup.sh"])
	setup.Dir = t.Cwd
	setup.Stderr = os.Stderr
	if err := setup.Run(); err != nil {
		return nil, fmt.Errorf("setup.sh failed: %w", err)
	}
	return t, nil
}

func writeWithFolders(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, content, 0o644)
}

// run runs one of the task's scripts in bamboo's sandbox, since a check runs what a model wrote.
func (t *task) run(bamboo, script string) error {
	args, err := json.Marshal(map[string]string{"command": t.scripts[script]})
	if err != nil {
		return err
	}

	cmd := exec.Command(bamboo, "tools", "call", "shell", string(args),
		"--cwd", t.Cwd, "--no-hooks", "--allow", "shell")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", script, err, out)
	}
	return nil
}
