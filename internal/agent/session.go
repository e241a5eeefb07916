package agent

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/shellword"
	"github.com/bamboo/bamboo/internal/snapshot"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/undo"
)

// session is a conversation's record on disk.
type session struct {
	id string
	// journal is nil until the first request, and always if nothing is saved.
	journal *journal.Writer
	// saved is the session as it was resumed, until the first request.
	saved *journal.Session
	// holder lists the handoffs by which the present role came to hold the conversation.
	holder []string
	// toolsRestarted is true if the tools have forgotten what they knew in the last turn.
	toolsRestarted bool
	hadTurn        bool
}

func (a *Agent) resume() error {
	writer, saved, err := journal.Resume(a.session.id)
	if err != nil {
		return err
	}
	a.session.journal = writer
	a.session.saved = saved
	a.session.holder = saved.Holder
	a.session.toolsRestarted = true
	a.history = &loop.History{
		System:   saved.System,
		Tools:    saved.Tools,
		Messages: saved.Messages,
		Journal:  writer,
		Measured: saved.Tokens,
		Counted:  saved.Counted,
	}
	for _, warning := range saved.Warnings {
		a.Warn(warning)
	}
	if saved.Paused != nil && a.options.Conversational {
		a.Warn("this session waits for an approval, which a new request withdraws; see `bamboo approvals list`")
	}
	a.noteOtherProfile(saved)
	if !saved.Finished {
		undo.ClearAfterKill(a.session.id)
	}
	return nil
}

// noteOtherProfile warns if a session goes on under another profile than its last, and so with other rights.
func (a *Agent) noteOtherProfile(saved *journal.Session) {
	const change = "the session last ran with the profile %s, and goes on with the tools and permissions of %s; " +
		"to keep its own, pass --profile %s"
	present := a.first.Profile.Name()
	switch {
	case saved.Profile != "" && !sameProfile(saved.Profile, present):
		a.Warn(fmt.Sprintf(change, saved.Profile, present, shellword.Quote(saved.Profile)))
	case saved.Profile == "" && saved.Agent != "" && saved.Agent != config.NameOf(present):
		a.Warn(fmt.Sprintf(change, saved.Agent, present, shellword.Quote(saved.Agent)+", or the path of its file"))
	}
}

func sameProfile(a, b string) bool {
	if profile.IsPath(a) && profile.IsPath(b) {
		return paths.Real("", a) == paths.Real("", b)
	}
	return a == b
}

// recordRequest journals the start of a turn in one write, and adds its request to the history.
func (a *Agent) recordRequest(request *llm.Message) error {
	var records []journal.Record
	if saved := a.session.saved; saved != nil {
		a.session.saved = nil
		records = a.renewPrompt()
		a.noteMove(saved.Cwd, request)
	}
	a.noteSurroundings(request)
	circumstances := journal.Circumstances{
		Cwd:       a.role.config.Workspace,
		Profile:   a.first.Profile.Name(),
		Agent:     a.role.config.Name,
		Model:     a.role.model().Name,
		MaxOutput: a.role.toolbox.Gate.MaxOutput,
		Resumed:   a.session.toolsRestarted,
		Parent:    a.parentSession(),
	}
	if a.role.config.IsTemporary() {
		circumstances.CopyOf = a.role.config.LastingWorkspace()
	}
	records = append(records,
		journal.Record{Type: journal.TypeTurn, Circumstances: circumstances},
		journal.Record{Type: journal.TypeMessage, Message: request},
	)

	if a.session.journal == nil && !a.options.NoSession {
		header := journal.Header{ID: a.session.id, Title: titleOf(request), Origin: a.options.Origin, Job: a.job()}
		created, err := journal.Create(header, circumstances, slices.Insert(records, 0, a.promptRecord())...)
		if err != nil {
			return err
		}
		a.session.journal = created
		a.history.Journal = created
	} else if err := a.session.journal.Append(records...); err != nil {
		return err
	}

	a.history.Messages = append(a.history.Messages, request)
	a.session.toolsRestarted = false
	a.session.hadTurn = true
	return nil
}

// recordUsage journals what a reply came to, here and for each agent that this one works for. The topmost
// journal then has all that the run has spent, whatever becomes of the others.
//
// A journal that fails refuses every later record too, so the error ends its turn before another call runs.
func (a *Agent) recordUsage(used event.Usage) {
	for above := a.options.Parent; above != nil; above = above.options.Parent {
		_ = above.session.journal.Usage(used, a.session.id)
	}
	_ = a.session.journal.Usage(used, "")
}

// parentSession is the nearest saved session of the agents that this one works for, or empty.
func (a *Agent) parentSession() string {
	for above := a.options.Parent; above != nil; above = above.options.Parent {
		if id := above.SavedID(); id != "" {
			return id
		}
	}
	return ""
}

// job names the cron job, flow or batch that the agent works for, itself or through its parent.
func (a *Agent) job() string {
	if a.options.Job == "" && a.options.Parent != nil {
		return a.options.Parent.job()
	}
	return a.options.Job
}

// renewPrompt gives a resumed conversation the present system prompt, if that was asked for. It returns
// the records that say so.
func (a *Agent) renewPrompt() []journal.Record {
	if !a.options.NewPrompt || a.role.config != a.first {
		return nil
	}
	system := a.role.toolbox.SystemPrompt()
	if system == a.history.System {
		return nil
	}
	a.history.ChangePrompt(system, a.history.Tools)
	return []journal.Record{a.promptRecord(), {Type: journal.TypeStrip}}
}

func (a *Agent) promptRecord() journal.Record {
	return journal.Record{Type: journal.TypePrompt, System: a.history.System, Tools: a.history.Tools}
}

// noteMove tells the user and the model if a session goes on in another folder.
func (a *Agent) noteMove(from string, request *llm.Message) {
	workspace := a.role.config.Workspace
	if from != workspace {
		a.Warn(fmt.Sprintf("the session was last in %s, and goes on in %s", from, workspace))
		request.AddText("(The workspace is now " + workspace + ".)")
	}
}

// noteSurroundings corrects a system prompt that was written under other flags or for another front end.
// The note holds for its own request only, so none has to be taken back when the flags change again.
func (a *Agent) noteSurroundings(request *llm.Message) {
	surroundings := a.role.toolbox.Surroundings()
	if !strings.Contains(a.history.System, surroundings) {
		request.AddText("(For this request, whatever was said before: " + surroundings + ")")
	}
}

func titleOf(request *llm.Message) string {
	return text.Clip(text.OneLine(text.Head(request.Text(), 1000)), 100)
}

// newRecorder returns what takes the snapshots of the turn. A sub-agent's changes are part of its parent's turn.
func (a *Agent) newRecorder() *undo.Recorder {
	if a.inParentTurn() {
		return a.options.Parent.turn.recorder
	}
	c := a.role.config
	isElsewhere := func(dir string) bool { return !paths.Within(c.Workspace, dir) }
	return &undo.Recorder{
		Journal:         a.session.journal,
		Workspace:       c.Workspace,
		HasAddedFolders: slices.ContainsFunc(c.Real(c.Profile.Permissions.AddDirs), isElsewhere),
		Policy:          a.role.toolbox.Rights.Policy,
		Authorship:      &a.authorship,
		Lookahead:       a.lookAhead(),
		Warn:            a.Warn,
	}
}

// lookAhead starts on the first snapshot, once for a conversation. The many agents of a flow or a batch would all read
// the same files, and one that may only read has no use for it.
func (a *Agent) lookAhead() *snapshot.Lookahead {
	mayWrite := a.role.toolbox.Rights.Policy.Mode != policy.ReadOnly
	if a.lookahead == nil && mayWrite && a.session.journal != nil && a.options.Shared == nil {
		a.lookahead = snapshot.Open().LookAhead(a.role.config.Workspace)
	}
	return a.lookahead
}

// beginHook lets the turn's recorder know what a hook does to files.
func (a *Agent) beginHook() (end func()) {
	if a.turn == nil || a.turn.recorder == nil {
		return func() {}
	}
	return a.turn.recorder.BeginHook()
}

func (a *Agent) finishRecording() error {
	if a.turn.recorder == nil || a.inParentTurn() {
		return nil
	}
	return a.turn.recorder.Finish()
}

// inParentTurn is false for the sub-agent of a call that was made outside any turn, as by `bamboo tools call`.
func (a *Agent) inParentTurn() bool {
	parent := a.options.Parent
	return parent != nil && parent.turn != nil && parent.turn.recorder != nil
}
