package main

import (
	"embed"
	"io/fs"
	"path"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
)

// archives are bamboo's own tasks. The comment of each is its prompt. It has the starting folder under start/, an
// optional setup.sh, check.sh, and solution.sh.
//
//go:embed tasks
var archives embed.FS

func ownTasks() ([]*task, error) {
	names, err := fs.Glob(archives, "tasks/*.txtar")
	if err != nil {
		return nil, err
	}

	var tasks []*task
	for _, name := range names {
		data, err := archives.ReadFile(name)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, taskIn(txtar.Parse(data), strings.TrimSuffix(path.Base(name), ".txtar")))
	}
	return tasks, nil
}

func taskIn(archive *txtar.Archive, id string) *task {
	t := &task{ID: id, Prompt: strings.TrimSpace(string(archive.Comment)), start: files{}}
	for _, file := range archive.Files {
		switch file.Name {
		case "setup.sh":
			t.setup = string(file.Data)
		case "check.sh":
			t.check = string(file.Data)
		case "solution.sh":
			t.solution = string(file.Data)
		default:
			t.start[strings.TrimPrefix(file.Name, "start/")] = file.Data
		}
	}
	return t
}
