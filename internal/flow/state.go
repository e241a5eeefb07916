package flow

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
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

// StateVersion is the format of a run's file.
const StateVersion = 1

// Header is the first line of a run's file. Each later one is a task that has succeeded.
type Header struct {
	Version int                        `json:"version"`
	File    string                     `json:"file"`
	Cwd     string                     `json:"cwd"`
	Inputs  map[string]json.RawMessage `json:"inputs"`
}

type doneTask struct {
	Name string `json:"task"`
	Hash string `json:"input_hash"`
	StepResult
}

// State is the record of one run of a flow, from which it can be resumed. It is locked until it is closed.
type State struct {
	ID string
	Header
	done map[string]doneTask
	file *os.File
}

func statePath(id string) string { return filepath.Join(paths.Data(), "flows", id+".jsonl") }

// NewState starts the record of a run in a workspace.
func NewState(f *Flow, workspace string) *State {
	path, _ := filepath.Abs(f.Path)
	return &State{ID: journal.NewID(), Header: Header{StateVersion, path, workspace, map[string]json.RawMessage{}}, done: map[string]doneTask{}}
}

// SetInputs gives each input that has no value yet its setting or its default. One that has may not change.
func (s *State) SetInputs(f *Flow, set map[string]string) (err error) {
	names := slices.Sorted(maps.Keys(f.inputs))
	for name := range set {
		if !slices.Contains(names, name) {
			err = errors.Join(err, fmt.Errorf("the flow has no input %q; it has: %s", name, strings.Join(names, ", ")))
		}
	}
	for _, name := range names {
		value := f.inputs[name].Default.JSON
		written, given := set[name]
		if typed := value != nil && value[0] != '"'; given && typed && json.Valid([]byte(written)) {
			value = llm.JSON(json.RawMessage(written))
		} else if given {
			value = llm.JSON(text.Valid(written))
		}
		switch earlier := s.Inputs[name]; {
		case earlier != nil && given && string(earlier) != string(value):
			err = errors.Join(err, fmt.Errorf("this run began with %s set to %s; start a new one to change that", name, earlier))
		case earlier == nil && value == nil:
			err = errors.Join(err, fmt.Errorf("the input %s has no default; pass --set %[1]s=VALUE", name))
		case earlier == nil:
			s.Inputs[name] = value
		}
	}
	return err
}

// ResumeState opens the run whose id starts with prefix.
func ResumeState(prefix string) (*State, error) {
	found, _ := filepath.Glob(filepath.Join(paths.EscapeGlob(filepath.Dir(statePath(""))), paths.EscapeGlob(filepath.Base(prefix))+"*.jsonl"))
	if len(found) != 1 {
		return nil, fmt.Errorf("%d runs have an id that starts with %q; give the one that `flow run` printed", len(found), prefix)
	}
	s := &State{ID: strings.TrimSuffix(filepath.Base(found[0]), ".jsonl"), done: map[string]doneTask{}}
	var err error
	if s.file, err = paths.Acquire(found[0], 500*time.Millisecond); err != nil {
		return nil, fmt.Errorf("cannot open the run %s: %w", s.ID, err)
	}
	err = wholeLines(s.file, "{", func(line []byte, offset int64) error {
		var t doneTask
		if offset == 0 && json.Unmarshal(line, &s.Header) == nil && s.Version == StateVersion {
			return nil
		} else if offset == 0 || json.Unmarshal(line, &t) != nil {
			return fmt.Errorf("%s is damaged or from a newer bamboo; upgrade, or start a new run", found[0])
		}
		s.done[t.Name] = t
		return nil
	})
	if err != nil || s.Version == 0 {
		return nil, errors.Join(cmp.Or(err, fs.ErrNotExist), s.file.Close())
	}
	return s, nil
}

// wholeLines visits a file's lines, and leaves it ready to be appended to. A last line that a kill
// has left unfinished is cut off, if it starts as the file's lines do.
func wholeLines(f *os.File, start string, visit func(line []byte, offset int64) error) error {
	lines, offset := bufio.NewReader(f), int64(0)
	for {
		line, err := lines.ReadBytes('\n')
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case err != nil && !json.Valid(line) && strings.HasPrefix(start, string(line[:min(len(line), len(start))])):
			_, err := f.Seek(offset, io.SeekStart)
			return cmp.Or(err, f.Truncate(offset))
		}
		if err := visit(line, offset); err != nil {
			return err
		}
		if offset += int64(len(line)); err != nil {
			_, err := f.WriteString("\n")
			return err
		}
	}
}

// Begin puts the record on disk, if it is not there yet.
func (s *State) Begin() (err error) {
	if s.file != nil {
		return nil
	} else if s.file, err = paths.Acquire(statePath(s.ID), 0); err != nil {
		return err
	}
	return s.append(llm.JSON(s.Header))
}

func (s *State) append(record []byte) error {
	_, err := s.file.Write(append(record, '\n'))
	if err = cmp.Or(err, s.file.Sync()); err != nil {
		return fmt.Errorf("cannot save the flow's state: %w; make room in %s", err, paths.Data())
	}
	return nil
}

// Close releases the record.
func (s *State) Close() { _ = s.file.Close() } // each line has been synced
