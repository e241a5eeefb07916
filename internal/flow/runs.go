package flow

import (
	"bufio"
	"bytes"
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
	"strconv"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
)

// This file reports on stored runs. It takes no lock and changes nothing, so a run may be under way.

// The statuses of a run, a step or an item that has no result.
const (
	statusRunning = "running"
	// statusUnfinished is for one whose process was killed.
	statusUnfinished = "unfinished"
	// statusUnknown is for a run of format 1, which does not say how it ended.
	statusUnknown = "unknown"
	// statusPending is for a step that has yet to begin, or a row of a table that has not been done.
	statusPending = "pending"
)

// maxEndLine is how far from the end of a file the line that ends its run is looked for.
const maxEndLine = 256_000

// ListedRun is a run as a list shows it.
type ListedRun struct {
	// ID and Run are the same. The first is the name that lists use, and the second that of a flow's report.
	ID      string                     `json:"id"`
	Run     string                     `json:"run"`
	Status  string                     `json:"status"`
	Message string                     `json:"message,omitempty"`
	File    string                     `json:"file"`
	Cwd     string                     `json:"cwd"`
	Inputs  map[string]json.RawMessage `json:"inputs"`
	Started time.Time                  `json:"started"`
	Updated time.Time                  `json:"updated"`

	// These are known once a process has ended the run. Counts are of its steps, by status.
	ExitCode   *int           `json:"exit_code"`
	Counts     map[string]int `json:"counts"`
	CostUSD    *float64       `json:"cost_usd"`
	Usage      llm.Usage      `json:"usage"`
	DurationMS int64          `json:"duration_ms"`
}

// ShownRun is a run with its steps.
type ShownRun struct {
	ListedRun
	Steps map[string]*StepResult `json:"steps"`
	// Order has the ids of the steps, as the flow has them.
	Order     []string         `json:"order"`
	Approvals []event.Approval `json:"approvals,omitempty"`
}

// ListRuns returns every run that can be read, the latest first. Warn is told of the others.
func ListRuns(warn func(string)) ([]ListedRun, error) {
	entries, err := os.ReadDir(stateDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	var runs []ListedRun
	secrets := folderSecrets{}
	for _, entry := range entries {
		info, err := entry.Info()
		isEmpty := err != nil || info.Size() == 0 // Its run is just beginning, or was killed as it did.
		if isEmpty || !strings.HasSuffix(entry.Name(), stateExtension) {
			continue
		}
		run, err := describeRun(filepath.Join(stateDir(), entry.Name()), secrets)
		if err != nil {
			warn(err.Error())
			continue
		}
		runs = append(runs, run)
	}
	slices.SortStableFunc(runs, func(a, b ListedRun) int { return b.Started.Compare(a.Started) })

	isPaused := func(run ListedRun) bool { return run.Status == StepPaused }
	if !slices.ContainsFunc(runs, isPaused) {
		return runs, nil
	}
	pauses, err := pausesByRun(warn)
	for i := range runs {
		runs[i].updateAdvice(pauses[runs[i].ID])
	}
	return runs, err
}

// describeRun reads only the first and the last line of a run's file.
func describeRun(path string, secrets folderSecrets) (ListedRun, error) {
	// The lock is looked at first, so that a run which ends meanwhile is not taken for one that was killed.
	isRunning := paths.IsLocked(path)
	file, err := os.OpenFile(path, paths.ReadFlags, 0)
	if err != nil {
		return ListedRun{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return ListedRun{}, err
	}

	var header Header
	if err := json.NewDecoder(file).Decode(&header); err != nil || !header.isReadable() {
		return ListedRun{}, damagedState(path)
	}
	id := strings.TrimSuffix(filepath.Base(path), stateExtension)
	run := ListedRun{
		ID:      id,
		Run:     id,
		File:    header.File,
		Cwd:     header.Cwd,
		Inputs:  secrets.shownInputs(header),
		Started: cmp.Or(header.Started, info.ModTime().UTC()),
		Updated: info.ModTime().UTC(),
	}

	switch last := lastLine(file, info.Size()); {
	case last.End != nil:
		run.setEnding(last.End)
	case isRunning:
		run.Status = statusRunning
	case header.Version == 1 && last.Time.IsZero():
		run.Status = statusUnknown
	default:
		run.Status = statusUnfinished
	}
	return run, nil
}

func (r *ListedRun) setEnding(end *ending) {
	r.Status = string(end.Status)
	r.Message = end.Message
	r.ExitCode = &end.ExitCode
	r.Counts = end.Counts
	r.CostUSD = end.CostUSD
	r.Usage = end.Usage
	r.DurationMS = end.DurationMS
}

// lastLine returns an empty line in place of one that is unfinished or very long.
func lastLine(file *os.File, size int64) stateLine {
	tail := make([]byte, min(size, maxEndLine))
	if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
		return stateLine{}
	}
	tail = bytes.TrimSuffix(tail, []byte("\n"))

	var line stateLine
	if err := json.Unmarshal(tail[bytes.LastIndexByte(tail, '\n')+1:], &line); err != nil {
		return stateLine{}
	}
	return line
}

// ShowRun returns the run whose id starts with prefix.
func ShowRun(prefix string, warn func(string)) (*ShownRun, error) {
	path, err := findState(prefix)
	if err != nil {
		return nil, err
	}
	listed, err := describeRun(path, folderSecrets{})
	if err != nil {
		return nil, err
	}
	past, err := readHistory(path)
	if err != nil {
		return nil, err
	}

	withoutResult := statusUnfinished
	if listed.Status == statusRunning {
		withoutResult = statusRunning
	}
	shown := &ShownRun{ListedRun: listed, Steps: map[string]*StepResult{}, Order: past.latest.stepIDs}
	tasks := past.latest.tasksByStep(withoutResult)
	if shown.Order == nil {
		shown.Order = append([]string{}, slices.Sorted(maps.Keys(tasks))...)
	}
	for _, id := range shown.Order {
		shown.Steps[id] = showStep(tasks[id], past.latest.steps[id], withoutResult)
	}
	pauses, err := pausesByRun(warn)
	shown.setPauses(pauses[listed.ID])
	return shown, err
}

// readHistory passes over a last line that is still being written, or that a kill has cut short.
func readHistory(path string) (*history, error) {
	file, err := os.OpenFile(path, paths.ReadFlags, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	past := newHistory()
	lines := bufio.NewReader(file)
	for number := 1; ; number++ {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return &past, nil
		}
		if err != nil {
			return nil, err
		}
		if number > 1 && !past.read(line) {
			return nil, fmt.Errorf("line %d of %w", number, damagedState(path))
		}
	}
}

// storedTasks are the results of one step's tasks: its only one, or else its items.
type storedTasks struct {
	only  *StepResult
	items []StepResult
}

// tasksByStep gives the status withoutResult to the tasks that have started and not ended.
func (a attempt) tasksByStep(withoutResult string) map[string]storedTasks {
	byStep := map[string]storedTasks{}
	for name, result := range a.tasks {
		result = cmp.Or(result, &StepResult{Status: withoutResult})
		id, item, _ := strings.Cut(name, "[")
		tasks := byStep[id]

		index, err := strconv.Atoi(strings.TrimSuffix(item, "]"))
		if err != nil || index < 0 || index >= maxItems {
			tasks.only = result
		} else {
			for len(tasks.items) <= index {
				tasks.items = append(tasks.items, StepResult{Status: statusPending})
			}
			tasks.items[index] = *result
		}
		byStep[id] = tasks
	}
	return byStep
}

// showStep puts a step's result together. Ended is nil if the step has no line of its own.
func showStep(tasks storedTasks, ended *StepResult, withoutResult string) *StepResult {
	shown := &StepResult{Status: statusPending}
	switch {
	case tasks.only != nil:
		shown = tasks.only
	case tasks.items != nil:
		shown = joinItems(tasks.items)
		shown.Status = withoutResult
	}
	if ended != nil {
		shown.Status = ended.Status
		shown.Message = ended.Message
		shown.Continued = ended.Continued
	}
	return shown
}
