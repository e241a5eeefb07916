package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// language is how the exercises of one language are checked.
type language struct {
	check           string
	needsRegistries bool
	// skipMark matches what Exercism puts on the tests that a student has yet to reach. Its group is kept.
	skipMark *regexp.Regexp
}

var languages = map[string]language{
	"cpp":    {check: "cmake -S . -B build -DEXERCISM_RUN_ALL_TESTS=1 && cmake --build build"},
	"go":     {check: "go test ./..."},
	"python": {check: "timeout 180 pytest -q"},
	"rust":   {check: "cargo test -- --include-ignored", needsRegistries: true},
	"java": {
		check:           "gradle test",
		needsRegistries: true,
		skipMark:        regexp.MustCompile(`(?m)^( *)@Disabled.*`),
	},
	"javascript": {
		check:           "npm install --no-audit --no-fund && npm test",
		needsRegistries: true,
		skipMark:        regexp.MustCompile(`\bx(test\(|it\()`),
	},
}

// exerciseFiles is the part of an exercise's .meta/config.json that says what each file is for.
type exerciseFiles struct {
	Solution []string `json:"solution"`
	Example  []string `json:"example"`
}

// polyglotTasks returns one for each exercise in a clone of github.com/Aider-AI/polyglot-benchmark.
func polyglotTasks(clone fs.FS) ([]*task, error) {
	configs, err := fs.Glob(clone, "*/exercises/practice/*/.meta/config.json")
	if err != nil {
		return nil, err
	}

	var tasks []*task
	for _, config := range configs {
		dir := path.Dir(path.Dir(config))
		t, err := polyglotTask(clone, dir)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", dir, err)
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}

func polyglotTask(clone fs.FS, dir string) (*task, error) {
	languageName, _, _ := strings.Cut(dir, "/")
	language, known := languages[languageName]
	if !known {
		return nil, fmt.Errorf("there is no check for the language %s", languageName)
	}
	all, err := filesUnder(clone, dir)
	if err != nil {
		return nil, err
	}
	var config struct {
		Files exerciseFiles `json:"files"`
	}
	if err := json.Unmarshal(all[".meta/config.json"], &config); err != nil {
		return nil, fmt.Errorf(".meta/config.json: %w", err)
	}

	t := &task{
		ID:              languageName + "/" + path.Base(dir),
		Prompt:          exercisePrompt(all, config.Files, language.check),
		start:           files{},
		tests:           files{},
		check:           language.check,
		needsRegistries: language.needsRegistries,
		answer:          exerciseAnswer(all, config.Files),
	}
	for name, content := range all {
		isInHiddenFolder := strings.HasPrefix(name, ".") && strings.Contains(name, "/") // These have the answers.
		switch {
		case isInHiddenFolder:
		case slices.Contains(config.Files.Solution, name):
			t.start[name] = content
		case language.skipMark != nil:
			t.tests[name] = language.skipMark.ReplaceAll(content, []byte("$1"))
		default:
			t.tests[name] = content
		}
	}
	return t, nil
}

func filesUnder(clone fs.FS, dir string) (files, error) {
	all := files{}
	err := fs.WalkDir(clone, dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		all[strings.TrimPrefix(name, dir+"/")], err = fs.ReadFile(clone, name)
		return err
	})
	return all, err
}

func exercisePrompt(all files, roles exerciseFiles, check string) string {
	var parts []string
	for _, name := range []string{"introduction.md", "instructions.md", "instructions.append.md"} {
		if content, exists := all[".docs/"+name]; exists {
			parts = append(parts, strings.TrimSpace(string(content)))
		}
	}
	request := fmt.Sprintf("Write this in %s, so that `%s` passes. Change no other file.",
		strings.Join(roles.Solution, " and "), check)
	return strings.Join(append(parts, request), "\n\n")
}

// exerciseAnswer puts each of the exercise's examples where it belongs. Java's have their own names, and the others
// take the place of the file with the same extension.
func exerciseAnswer(all files, roles exerciseFiles) files {
	answer := files{}
	for _, example := range append(roles.Example, ".meta/Cargo-example.toml") {
		extension := path.Ext(example)
		index := slices.IndexFunc(roles.Solution, func(name string) bool { return path.Ext(name) == extension })
		content, exists := all[example]
		if index < 0 || !exists {
			continue
		}
		target := roles.Solution[index]
		if extension == ".java" {
			target = path.Join(path.Dir(target), path.Base(example))
		}
		answer[target] = content
	}
	return answer
}
