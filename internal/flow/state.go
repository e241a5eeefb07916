package flow

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

// StateVersion is the format of a run's file.
const StateVersion = 1

const stateExtension = ".jsonl"

// Header is the first line of a run's file. Each later one is a task that has succeeded.
type Header struct {
	Version int                        `json:"version"`
	File    string                     `json:"file"`
	Cwd     string                     `json:"cwd"`
	Inputs  map[string]json.RawMessage `json:"inputs"`
}

// doneTask is the line of a task that has succeeded.
type doneTask struct {
	Name string `json:"task"`
	Hash string `json:"input_hash"`
	StepResult
}

// State is the record of one run of a flow, from which it can be resumed. It is locked until it is closed.
type State struct {
	ID string
	Header
	done map[string]doneTask // by earlier runs, under the task's name
	file *os.File            // nil until the record is on disk
}

func stateDir() string {
	return filepath.Join(paths.Data(), "flows")
}

// NewState starts the record of a run in a workspace. Nothing is written before [State.Begin].
func NewState(f *Flow, workspace string) *State {
	path, _ := filepath.Abs(f.Path)
	return &State{
		ID: journal.NewID(),
		Header: Header{
			Version: StateVersion,
			File:    path,
			Cwd:     workspace,
			Inputs:  map[string]json.RawMessage{},
		},
		done: map[string]doneTask{},
	}
}

// ResumeState opens the run whose id starts with prefix.
func ResumeState(prefix string) (*State, error) {
	path, err := findState(prefix)
	if err != nil {
		return nil, err
	}
	id := strings.TrimSuffix(filepath.Base(path), stateExtension)
	file, err := paths.Acquire(path, lockWait)
	if err != nil {
		return nil, fmt.Errorf("cannot open the run %s: %w", id, err)
	}

	s := &State{ID: id, done: map[string]doneTask{}, file: file}
	if err := s.load(path); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return s, nil
}

// findState returns the path of the only run whose id starts with prefix.
func findState(prefix string) (string, error) {
	name := paths.EscapeGlob(filepath.Base(prefix)) + "*" + stateExtension
	found, _ := filepath.Glob(filepath.Join(paths.EscapeGlob(stateDir()), name)) // the pattern is well formed
	if len(found) == 0 {
		return "", fmt.Errorf("no run has an id that starts with %q; give the one that `flow run` printed", prefix)
	}
	if len(found) > 1 {
		return "", fmt.Errorf("%d runs have an id that starts with %q; give the one that `flow run` printed",
			len(found), prefix)
	}
	return found[0], nil
}

func (s *State) load(path string) error {
	damaged := fmt.Errorf("%s is damaged or from a newer bamboo; upgrade, or start a new run", path)
	err := readForAppending(s.file, "{", func(line []byte, offset int64) error {
		if offset == 0 {
			if err := json.Unmarshal(line, &s.Header); err != nil || s.Version != StateVersion {
				return damaged
			}
			return nil
		}

		var task doneTask
		if err := json.Unmarshal(line, &task); err != nil {
			return damaged
		}
		s.done[task.Name] = task
		return nil
	})
	if err != nil {
		return err
	}
	if s.Version == 0 {
		return fmt.Errorf("the run %s ended before anything was saved; start a new run", s.ID)
	}
	return nil
}

// SetInputs gives each input that has no value yet its setting or its default. One that has may not change.
func (s *State) SetInputs(f *Flow, settings map[string]string) error {
	names := slices.Sorted(maps.Keys(f.inputs))
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if !slices.Contains(names, name) {
			problems = append(problems,
				fmt.Errorf("the flow has no input %q; it has: %s", name, strings.Join(names, ", ")))
		}
	}

	for _, name := range names {
		declared := f.inputs[name]
		setting, isSet := settings[name]
		if isSet {
			problems = append(problems, s.setInput(name, declared.parse(setting)))
		} else {
			problems = append(problems, s.defaultInput(name, declared.Default.JSON))
		}
	}
	return errors.Join(problems...)
}

func (s *State) setInput(name string, value json.RawMessage) error {
	if earlier := s.Inputs[name]; earlier != nil && !bytes.Equal(earlier, value) {
		return fmt.Errorf("this run began with %s set to %s; start a new one to change that", name, earlier)
	}
	s.Inputs[name] = value
	return nil
}

func (s *State) defaultInput(name string, value json.RawMessage) error {
	if s.Inputs[name] != nil {
		return nil
	}
	if value == nil {
		return fmt.Errorf("the input %s has no default; pass --set %s=VALUE", name, name)
	}
	s.Inputs[name] = value
	return nil
}

// parse takes a setting as a string, unless it is JSON and the input's default is something other than a string.
func (in input) parse(setting string) json.RawMessage {
	takesJSON := in.Default.JSON != nil && in.Default.JSON[0] != '"'
	if takesJSON && json.Valid([]byte(setting)) {
		return llm.JSON(json.RawMessage(setting))
	}
	return llm.JSON(text.Valid(setting))
}

// Begin puts the record on disk, if it is not there yet.
func (s *State) Begin() error {
	if s.file != nil {
		return nil
	}
	file, err := paths.Acquire(filepath.Join(stateDir(), s.ID+stateExtension), 0)
	if err != nil {
		return err
	}
	s.file = file
	return s.appendLine(llm.JSON(s.Header))
}

// earlierResult returns what an earlier run made of a task, unless the task has changed since.
func (s *State) earlierResult(task *Task) (*StepResult, bool) {
	earlier, ok := s.done[task.Name]
	if !ok || earlier.Hash != task.digest() {
		return nil, false
	}
	return &earlier.StepResult, true
}

func (s *State) saveResult(task *Task, result *StepResult) error {
	return s.appendLine(llm.JSON(doneTask{Name: task.Name, Hash: task.digest(), StepResult: *result}))
}

func (s *State) appendLine(line []byte) error {
	if _, err := s.file.Write(append(line, '\n')); err != nil {
		return cannotSaveState(err)
	}
	if err := s.file.Sync(); err != nil {
		return cannotSaveState(err)
	}
	return nil
}

func cannotSaveState(cause error) error {
	return fmt.Errorf("cannot save the flow's state: %w; make room in %s", cause, paths.Data())
}

// Close releases the record.
func (s *State) Close() {
	_ = s.file.Close() // each line has been synced
}
