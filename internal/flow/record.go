package flow

import (
	"encoding/json"
	"time"

	"github.com/bamboo/bamboo/internal/llm"
)

// The types of the lines that follow the header of a run's file. Format 1 has only results, and of those only the ok.
const (
	// lineResult is how a task has ended.
	lineResult = ""
	// lineBegin opens the lines of one process, and lineEnd closes them.
	lineBegin = "begin"
	lineEnd   = "end"
	lineStart = "start"
	// lineKept says that a task's last ok result still stands.
	lineKept = "kept"
	// lineDropped is the result of a task that was not started.
	lineDropped = "dropped"
	// lineStep is how a step has ended, without the texts of its tasks.
	lineStep = "step"
)

// stateLine is any line after the header.
type stateLine struct {
	Type string    `json:"type,omitempty"`
	Time time.Time `json:"time"`
	// Name is that of a task, or of a step.
	Name string `json:"task,omitempty"`
	// Hash is set only for a result that is ok, so that no release could keep another.
	Hash string `json:"input_hash,omitempty"`
	*StepResult

	// Steps are the ids of the flow's steps, as a process begins.
	Steps []string `json:"steps,omitempty"`
	End   *ending  `json:"end,omitempty"`
}

// ending is how a process has left a run. Its spending and its time are those of all the run's processes.
type ending struct {
	Summary
	Counts map[string]int `json:"counts"` // of steps, by status
}

// history is what the lines of a run's file add up to.
type history struct {
	// done has each task's last result that was ok, and last its last of any kind, by name.
	done map[string]doneTask
	last map[string]*StepResult
	// underWay are the tasks that have started since their last result.
	underWay map[string]bool
	// starts and successes count those of each step's tasks, by id.
	starts    map[string]int
	successes map[string]int
	// taskSuccesses counts those of each task, by name.
	taskSuccesses map[string]int
	// lines counts those after the header. By that count, startedAt says when each step last started a task, and
	// succeededAt when each task last was ok.
	lines       int
	startedAt   map[string]int
	succeededAt map[string]int
	// lastEnd is nil if no process has ended the run.
	lastEnd *ending

	latest attempt
}

// attempt is what one process has done with a run.
type attempt struct {
	stepIDs []string
	steps   map[string]*StepResult
	// tasks has nil for a task that has started and not ended.
	tasks map[string]*StepResult
}

func newHistory() history {
	return history{
		done:          map[string]doneTask{},
		last:          map[string]*StepResult{},
		underWay:      map[string]bool{},
		starts:        map[string]int{},
		successes:     map[string]int{},
		taskSuccesses: map[string]int{},
		startedAt:     map[string]int{},
		succeededAt:   map[string]int{},
		latest:        newAttempt(nil),
	}
}

func newAttempt(stepIDs []string) attempt {
	return attempt{stepIDs: stepIDs, steps: map[string]*StepResult{}, tasks: map[string]*StepResult{}}
}

// read takes in a line of the file, and reports whether it is one.
func (h *history) read(data []byte) bool {
	var line stateLine
	if err := json.Unmarshal(data, &line); err != nil {
		return false
	}
	if line.StepResult == nil {
		line.StepResult = &StepResult{}
	}
	h.add(line)
	return true
}

func (h *history) add(line stateLine) {
	h.lines++
	switch line.Type {
	case lineBegin:
		h.latest = newAttempt(line.Steps)
	case lineStart:
		h.underWay[line.Name] = true
		h.starts[stepOf(line.Name)]++
		h.startedAt[stepOf(line.Name)] = h.lines
		h.latest.tasks[line.Name] = nil
	case lineKept:
		h.latest.tasks[line.Name] = new(h.done[line.Name].StepResult)
	case lineDropped:
		h.latest.tasks[line.Name] = line.StepResult
	case lineResult:
		delete(h.underWay, line.Name)
		h.last[line.Name] = line.StepResult
		h.latest.tasks[line.Name] = line.StepResult
		if line.Status == StepOK {
			h.done[line.Name] = doneTask{Name: line.Name, Hash: line.Hash, StepResult: *line.StepResult}
			h.successes[stepOf(line.Name)]++
			h.taskSuccesses[line.Name]++
			h.succeededAt[line.Name] = h.lines
		}
	case lineStep:
		h.latest.steps[line.Name] = line.StepResult
	case lineEnd:
		h.lastEnd = line.End
	}
}

// What became of an earlier attempt at a task that begins again.
const (
	AgainCutOff  = "cut_off"
	AgainFailed  = "failed"
	AgainChanged = "changed"
)

// whyAgain says why a task that is about to start has to. It is empty if the task has never run, or has only paused.
func (h *history) whyAgain(name string) string {
	if h.underWay[name] {
		return AgainCutOff
	}
	switch last := h.last[name]; {
	case last == nil:
		return ""
	case last.Status == StepFailed:
		return AgainFailed
	case last.Status == StepOK:
		return AgainChanged
	}
	return ""
}

// spending is what one process has used.
type spending struct {
	usage    llm.Usage
	costUSD  *float64
	duration time.Duration
}

// withTotals returns a summary whose figures are those of the earlier processes and of this one together.
func (h *history) withTotals(summary Summary, own spending) Summary {
	summary.Usage = own.usage
	summary.CostUSD = own.costUSD
	summary.DurationMS = own.duration.Milliseconds()
	earlier := h.lastEnd
	if earlier == nil {
		return summary
	}

	summary.Usage = summary.Usage.Plus(earlier.Usage)
	summary.DurationMS += earlier.DurationMS
	summary.CostUSD = nil
	if own.costUSD != nil && earlier.CostUSD != nil {
		summary.CostUSD = new(llm.RoundCost(*own.costUSD + *earlier.CostUSD))
	}
	return summary
}
