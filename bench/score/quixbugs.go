package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
)

// quixBugsTasks returns one for each Python program in a clone of github.com/jkoppel/QuixBugs.
func quixBugsTasks(clone fs.FS) ([]*task, error) {
	tests, err := fs.Glob(clone, "python_testcases/test_*.py")
	if err != nil {
		return nil, err
	}

	var tasks []*task
	for _, test := range tests {
		t, err := quixBugsTask(clone, test)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}

// quixBugsTask gives the agent one program and its tests, where the clone has them.
func quixBugsTask(clone fs.FS, test string) (*task, error) {
	name := strings.TrimSuffix(strings.TrimPrefix(path.Base(test), "test_"), ".py")
	program := "python_programs/" + name + ".py"
	check := "timeout 20 pytest -q -x --tb=short " + test // Some of the bugs are endless loops.
	t := &task{
		ID:     name,
		Prompt: fmt.Sprintf("%s has a bug in one line. Fix it, so that `%s` passes.", program, check),
		start:  files{},
		tests:  files{},
		check:  check,
		answer: files{},
	}

	var err error
	if t.start[program], err = fs.ReadFile(clone, program); err != nil {
		return nil, err
	}
	if t.answer[program], err = fs.ReadFile(clone, "correct_"+program); err != nil {
		return nil, err
	}
	for _, file := range []string{
		test, "conftest.py", "python_testcases/load_testdata.py", "python_testcases/node.py", "python_programs/node.py",
		"json_testcases/" + name + ".json",
	} {
		content, err := fs.ReadFile(clone, file)
		if errors.Is(err, fs.ErrNotExist) {
			continue // A program on graphs has its cases in its test.
		}
		if err != nil {
			return nil, err
		}
		t.tests[file] = content
	}
	return t, nil
}
