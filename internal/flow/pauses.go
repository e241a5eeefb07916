package flow

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	// handOverWait covers a run that has made its last search for answers, and has yet to exit.
	handOverWait = 2 * time.Second
	// maxKeptText is how much of a failed task's text the ledger keeps.
	maxKeptText = 2000
)

// Pauses keeps track of the tasks of one flow or batch that wait for approvals. The store of approvals says which those
// are, so a kill loses none. A nil Pauses has none, and is for an engine whose tasks cannot pause.
type Pauses struct {
	group string
	warn  func(string)
	// goingOn is true if an answer is what has started this process. It then redoes nothing, and has only what
	// is left of the budgets.
	goingOn bool
	tasks   map[string]*pausedTask // by name
	// stalled counts the tasks that count as failed in this process, and that the next will find paused.
	stalled int
	ledger  ledger
	begun   time.Time
	// lock is nil unless the run was asked to pause.
	lock *os.File
}

// taskMark is what a task's launch says of it: enough to find it again in a flow, and to do without a batch's input.
type taskMark struct {
	// Task has no prompt, since that is in its session.
	Task Task   `json:"task"`
	Hash string `json:"input_hash"`
	// Retried counts the tries that came before this one.
	Retried int `json:"retried,omitempty"`
	// RowID and Line are those of a batch's row.
	RowID json.RawMessage `json:"row_id,omitempty"`
	Line  int             `json:"line,omitempty"`
	// Worktree is kept for as long as the task is paused.
	Worktree *keptWorktree `json:"worktree,omitempty"`
}

// pausedTask is a task as the store of approvals has it.
type pausedTask struct {
	mark taskMark
	run  *approval.Run
	// isClaimed is true once this process has come upon the task in its flow or its input.
	isClaimed bool
	// isStuck is true if this process has seen it pause with no question open, so that to go on would only repeat that.
	isStuck bool
}

// ledger is what a run has done besides its paused tasks, as far as its other records do not say.
type ledger struct {
	Version    int       `json:"version"`
	Usage      llm.Usage `json:"usage"`
	CostUSD    *float64  `json:"cost_usd"`
	DurationMS int64     `json:"duration_ms"`

	// FailedTasks are those of a flow, by name.
	FailedTasks map[string]doneTask `json:"failed_tasks,omitempty"`

	// These are for a batch. ReadAll is true if it has reached the end of its input.
	OKRows     int  `json:"ok_rows,omitempty"`
	FailedRows int  `json:"failed_rows,omitempty"`
	ReadAll    bool `json:"read_all,omitempty"`
}

// OpenPauses finds the paused tasks that earlier runs of a group have left. Close it when done.
func OpenPauses(group string, warn func(string)) (*Pauses, error) {
	p := &Pauses{
		group:  group,
		warn:   warn,
		tasks:  map[string]*pausedTask{},
		ledger: ledger{Version: approval.Version, CostUSD: new(0.0), FailedTasks: map[string]doneTask{}},
		begun:  time.Now(),
	}
	runs, err := approval.List(warn)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		if run.Launch.Group == group && IsStillPaused(run) {
			p.add(run)
		}
	}
	return p, nil
}

// GoOnWithPauses is [OpenPauses] for a process that an answer has started. The error is [paths.ErrLocked] if another
// is still at work on the group. That one takes up the answer before it ends.
func GoOnWithPauses(group string, warn func(string)) (*Pauses, error) {
	lock, err := paths.Acquire(ledgerPath(group)+lockSuffix, handOverWait)
	if err != nil {
		return nil, err
	}
	p, err := OpenPauses(group, warn)
	if err == nil {
		err = p.loadLedger()
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	p.goingOn = true
	p.lock = lock
	p.begun = p.begun.Add(-time.Duration(p.ledger.DurationMS) * time.Millisecond)
	return p, nil
}

func ledgerPath(group string) string {
	return filepath.Join(approval.Folder(), "groups", digest(group)+".json")
}

func (p *Pauses) loadLedger() error {
	err := paths.ReadVersioned(ledgerPath(p.group), &p.ledger, &p.ledger.Version, approval.Version)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // The run was killed as its first task paused.
	}
	return err
}

// Hold tells other processes that this one is at work on the group, until it is closed.
func (p *Pauses) Hold() (err error) {
	if p.lock == nil {
		p.lock, err = paths.Acquire(ledgerPath(p.group)+lockSuffix, handOverWait)
	}
	return err
}

// Begun is when the run would have begun had it never waited, which is what its time budget counts from.
func (p *Pauses) Begun() time.Time { return p.begun }

// Restore charges a budget with what earlier processes have spent of it.
func (p *Pauses) Restore(budget *loop.Budget) { budget.Restore(p.ledger.Usage, p.ledger.CostUSD) }

// Close releases the group. It may be called again.
func (p *Pauses) Close() {
	if p == nil || p.lock == nil {
		return
	}
	_ = os.Remove(p.lock.Name())
	_ = p.lock.Close()
	p.lock = nil
}

func (p *Pauses) add(run *approval.Run) *pausedTask {
	paused := &pausedTask{run: run}
	if err := json.Unmarshal(run.Launch.Detail, &paused.mark); err == nil {
		p.tasks[paused.mark.Task.Name] = paused
	}
	return paused
}

// CanGoOn reports whether the task that has a session is paused, with all its answers.
func (p *Pauses) CanGoOn(session string) bool {
	return slices.ContainsFunc(p.sorted(), func(paused *pausedTask) bool {
		return paused.run.Session == session && paused.run.CanGoOn()
	})
}

// has reports whether a task is paused, and had this digest then.
func (p *Pauses) has(name, hash string) bool {
	return p != nil && p.tasks[name] != nil && p.tasks[name].mark.Hash == hash
}

// find returns the pause of a task. If the task has changed since, its approvals are withdrawn and it has none.
func (p *Pauses) find(name, hash string) *pausedTask {
	if p == nil || p.tasks[name] == nil {
		return nil
	}
	paused := p.tasks[name]
	if paused.mark.Hash != hash {
		why := "has changed since it paused"
		if paused.run.Step != "" {
			why += ", or a step before or after it has"
		}
		p.withdraw(paused, why)
		return nil
	}
	paused.isClaimed = true
	return paused
}

// withdrawUnclaimed gives up the paused tasks that a run has not come upon, though it has been through all its work.
func (p *Pauses) withdrawUnclaimed() {
	for _, paused := range p.sorted() {
		if !paused.isClaimed {
			p.withdraw(paused, "has been removed since it paused")
		}
	}
}

// giveUp withdraws the approvals of a task that a stopped run is about to clean up after.
func (p *Pauses) giveUp(name string) {
	if p != nil && p.tasks[name] != nil {
		p.withdraw(p.tasks[name], "was paused when the run was stopped")
	}
}

// closeQuestion ends the pause of an approval step that is ok, which a kill may have left open.
func (p *Pauses) closeQuestion(name string) error {
	if p == nil || p.tasks[name] == nil || p.tasks[name].run.Step == "" {
		return nil
	}
	session := p.tasks[name].run.Session
	delete(p.tasks, name)
	return approval.End(session)
}

func (p *Pauses) withdraw(paused *pausedTask, why string) {
	name := paused.mark.Task.Name
	delete(p.tasks, name)
	consequence := "the call that it waited with will not run"
	if paused.run.Step != "" {
		consequence = "its question is withdrawn"
	}
	p.warn(fmt.Sprintf("%s %s, so %s", name, why, consequence))
	if err := approval.End(paused.run.Session); err != nil {
		p.warn(err.Error())
	}
	if kept := paused.mark.Worktree; kept != nil {
		kept.open().remove()
	}
}

// note takes the outcome of a task.
func (p *Pauses) note(task *Task, outcome Outcome) error {
	if p == nil {
		return nil
	}
	delete(p.tasks, task.Name)
	if task.hasStalled(outcome) {
		p.stalled++
	}
	if !outcome.Paused() {
		return nil
	}
	run, err := approval.Load(outcome.Session)
	if run != nil {
		paused := p.add(run)
		paused.isClaimed = true
		paused.isStuck = len(outcome.Approvals) == 0
	}
	return err
}

// noteFailure keeps the result of a flow's task, so that an answer to another task does not set this one off again.
func (p *Pauses) noteFailure(task *Task, result *StepResult) {
	if p == nil {
		return
	}
	kept := doneTask{Name: task.Name, Hash: task.digest(), StepResult: *result}
	kept.Text = text.Abridge(kept.Text, maxKeptText)
	kept.Stderr = text.Abridge(kept.Stderr, maxKeptText)
	p.ledger.FailedTasks[task.Name] = kept
}

// earlierFailure returns what [Pauses.noteFailure] has kept in an earlier process, unless the task has changed.
func (p *Pauses) earlierFailure(name, hash string) (*StepResult, bool) {
	if p == nil || p.ledger.FailedTasks[name].Hash != hash {
		return nil, false
	}
	return new(p.ledger.FailedTasks[name].StepResult), true
}

// answered returns the paused tasks that now have all their answers, in the order of their rows.
func (p *Pauses) answered() []*pausedTask {
	var ready []*pausedTask
	for _, paused := range p.sorted() {
		if run, err := approval.Load(paused.run.Session); err == nil && run != nil {
			paused.run = run
		}
		if paused.run.CanGoOn() && !paused.isStuck {
			ready = append(ready, paused)
		}
	}
	return ready
}

func (p *Pauses) sorted() []*pausedTask {
	if p == nil {
		return nil
	}
	return slices.SortedFunc(maps.Values(p.tasks), func(a, b *pausedTask) int {
		return cmp.Or(cmp.Compare(a.mark.Line, b.mark.Line), cmp.Compare(a.mark.Task.Name, b.mark.Task.Name))
	})
}

// unanswered returns all that the paused tasks wait for.
func (p *Pauses) unanswered() []event.Approval {
	var all []event.Approval
	for _, paused := range p.sorted() {
		all = append(all, paused.run.Turn.Unanswered()...)
	}
	return all
}

// save writes the ledger if any task is paused, and otherwise leaves none.
func (p *Pauses) save(budget *loop.Budget) error {
	if p == nil {
		return nil
	}
	if len(p.tasks) == 0 && p.stalled == 0 {
		_ = os.Remove(ledgerPath(p.group)) // There is seldom one.
		return nil
	}
	p.ledger.Usage, p.ledger.CostUSD = budget.Spent()
	p.ledger.DurationMS = time.Since(p.begun).Milliseconds()
	if err := paths.WriteFile(ledgerPath(p.group), append(llm.JSON(p.ledger), '\n')); err != nil {
		return fmt.Errorf("cannot save what the paused run has done: %w; make room in %s", err, paths.Data())
	}
	return nil
}

// outcome is that of a task which is still waiting, and so has not been started again.
func (t *pausedTask) outcome() Outcome { return Outcome{Result: t.run.Result()} }

// stopForPauses is how a flow or a batch ends that has paused tasks. Noun is what it calls a task.
func stopForPauses(noun string, progress Progress) error {
	message := text.Count(progress.Paused, noun) + " paused for approval"
	if progress.Failed > 0 {
		message += fmt.Sprintf(", and %d failed", progress.Failed)
	}
	return &event.Stop{Reason: event.ReasonApproval, Message: message + "; see `bamboo approvals list`"}
}
