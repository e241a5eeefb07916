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
	"time"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

// StateVersion is the format in which a run's file is begun, and the newest that is read.
const StateVersion = 2

const stateExtension = ".jsonl"

// Header is the first line of a run's file. Each later one is a [stateLine].
type Header struct {
	Version int                        `json:"version"`
	File    string                     `json:"file"`
	Cwd     string                     `json:"cwd"`
	Inputs  map[string]json.RawMessage `json:"inputs"`
	// MaskedInputs are the inputs as they are shown. It is nil if the run has not noted that.
	MaskedInputs map[string]json.RawMessage `json:"masked_inputs,omitempty"`
	// FromEvent names the inputs whose values a stranger may have chosen.
	FromEvent []string `json:"from_event,omitempty"`
	// Started is zero in format 1.
	Started time.Time `json:"started,omitzero"`
}

func (h Header) isReadable() bool { return h.Version >= 1 && h.Version <= StateVersion }

// doneTask is the result of a task, with the digest that the task then had.
type doneTask struct {
	Name string `json:"task"`
	Hash string `json:"input_hash"`
	StepResult
}

// State is the record of one run of a flow, from which it can be resumed. It is locked until it is closed.
type State struct {
	ID string
	Header
	history
	file     *os.File // nil until the record is on disk
	writeErr error
}

func stateDir() string {
	return filepath.Join(paths.Data(), "flows")
}

func statePath(id string) string {
	return filepath.Join(stateDir(), id+stateExtension)
}

func damagedState(path string) error {
	return fmt.Errorf("%s is damaged or from a newer bamboo; upgrade, or start a new run", path)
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
			Started: now(),
		},
		history: newHistory(),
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

	s := &State{ID: id, history: newHistory(), file: file}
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
		return "", fmt.Errorf("no run has an id that starts with %q; `bamboo flow list` shows them", prefix)
	}
	if len(found) > 1 {
		return "", fmt.Errorf("%d runs have an id that starts with %q; give the one that `flow run` printed",
			len(found), prefix)
	}
	return found[0], nil
}

func (s *State) load(path string) error {
	err := readForAppending(s.file, "{", func(line []byte, offset int64) error {
		if offset == 0 {
			if err := json.Unmarshal(line, &s.Header); err != nil || !s.isReadable() {
				return damagedState(path)
			}
			return nil
		}
		if !s.read(line) {
			return damagedState(path)
		}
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
		shown := folderSecrets{}.shownInputs(s.Header)[name]
		return fmt.Errorf("this run began with %s set to %s; start a new one to change that", name, shown)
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
	file, err := paths.Acquire(statePath(s.ID), lockWait)
	if err != nil {
		return err
	}
	s.file = file
	if err := s.appendLine(llm.JSON(s.Header)); err != nil {
		return err
	}
	return s.sync()
}

// earlierResult returns what an earlier run made of a task, unless the task has changed since.
func (s *State) earlierResult(task *Task) (*StepResult, bool) {
	earlier, ok := s.done[task.Name]
	if !ok || earlier.Hash != task.digest() {
		return nil, false
	}
	return &earlier.StepResult, true
}

// inFull returns a task's last failure as it was saved here, in place of the abridged one that a ledger has.
func (s *State) inFull(name string, abridged *StepResult) *StepResult {
	if last := s.last[name]; last != nil && last.Status == StepFailed {
		return last
	}
	return abridged
}

func (s *State) saveBegin(stepIDs []string) error {
	return s.save(stateLine{Type: lineBegin, Steps: stepIDs})
}

func (s *State) saveStart(name string) error { return s.save(stateLine{Type: lineStart, Name: name}) }

func (s *State) saveKept(name string) error { return s.save(stateLine{Type: lineKept, Name: name}) }

func (s *State) saveDropped(name string, result *StepResult) error {
	return s.save(stateLine{Type: lineDropped, Name: name, StepResult: result})
}

func (s *State) saveStep(id string, result *StepResult) error {
	return s.save(stateLine{Type: lineStep, Name: id, StepResult: result.verdict()})
}

// saveResult waits for the disk, since a result has been paid for.
func (s *State) saveResult(task *Task, result *StepResult) error {
	line := stateLine{Type: lineResult, Name: task.Name, StepResult: result}
	if result.Status == StepOK {
		line.Hash = task.digest()
	}
	if err := s.save(line); err != nil {
		return err
	}
	return s.sync()
}

func (s *State) saveEnd(report *Report, own spending) error {
	end := &ending{Summary: s.withTotals(report.Summary, own), Counts: map[string]int{}}
	end.Message = text.Clip(end.Message, maxKeptText)
	end.Approvals = nil // The store of approvals has them as they are now.
	for _, result := range report.Steps {
		end.Counts[result.Status]++
	}
	if err := s.save(stateLine{Type: lineEnd, End: end}); err != nil {
		return err
	}
	return s.sync()
}

// save writes a line, which outlasts a kill, and takes it into the history.
func (s *State) save(line stateLine) error {
	line.Time = now()
	s.add(line)
	return s.appendLine(llm.JSON(line))
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// appendLine writes nothing once a write has failed, since only the last line of a file may be unfinished.
func (s *State) appendLine(line []byte) error {
	if s.writeErr != nil {
		return s.writeErr
	}
	if _, err := s.file.Write(append(line, '\n')); err != nil {
		s.writeErr = cannotSaveState(err)
	}
	return s.writeErr
}

func (s *State) sync() error {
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
	_ = s.file.Close() // whatever matters has been synced
}
