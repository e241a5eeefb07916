package main

import (
	"embed"
	"encoding/json"
	"errors"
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

// unpack makes each task's starting folder under dir.
func unpack(dir string) (tasks []*task, _ error) {
	names, _ := fs.Glob(archives, "tasks/*.txtar")
	for _, name := range names {
		data, _ := archives.ReadFile(name)
		archive, id := txtar.Parse(data), strings.TrimSuffix(path.Base(name), ".txtar")
		t := &task{id, strings.TrimSpace(string(archive.Comment)), filepath.Join(dir, id), map[string]string{}}
		err := os.MkdirAll(t.Cwd, 0o755)
		for _, f := range archive.Files {
			if file, ok := strings.CutPrefix(f.Name, "start/"); ok {
				file = filepath.Join(t.Cwd, file)
				err = errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, f.Data, 0o644))
			} else {
				t.scripts[f.Name] = string(f.Data)
			}
		}
		setup := exec.Command("bash", "-c", t.scripts["setup.sh"])
		setup.Dir, setup.Stderr = t.Cwd, os.Stderr
		if err = errors.Join(err, setup.Run()); err != nil {
			return nil, fmt.Errorf("%s: %w", id, err)
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}

// run runs one of the task's scripts in bamboo's sandbox, since a check runs what a model wrote.
func (t *task) run(bamboo, script string) error {
	input, _ := json.Marshal(map[string]string{"command": t.scripts[script]})
	out, err := exec.Command(bamboo, "tools", "call", "--cwd", t.Cwd, "--no-hooks", "--allow", "shell", "shell", string(input)).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s: %w: %s", script, err, out)
	}
	return nil
}
