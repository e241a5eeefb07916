package journal

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
)

// Session is a conversation as its journal leaves it, ready to go on.
type Session struct {
	// Cwd is where the latest turn ran, and Model the one that ended it.
	Cwd   string
	Model string

	// Profile is the one that the latest turn ran with. Where a journal does not say, Agent is the name that
	// the profile gave its agent, if that is known.
	Profile string
	Agent   string

	System   string
	Tools    []llm.ToolSpec
	Messages []*llm.Message
	// Tokens is the reported size of the prompt, the tools and the first Counted messages.
	Tokens  int
	Counted int

	// Holder is that of the last handoff.
	Holder []string
	// Finished is true if the last turn ended well.
	Finished bool
	// Paused is set if the last turn has paused, and has neither ended since nor been undone.
	Paused *PausedTurn
	// Warnings are about what had to be mended.
	Warnings []string

	origin string
	open   openCalls
}

// PausedTurn is the last step of a turn that can go on.
type PausedTurn struct {
	// Open are the calls of the last reply that have yet to run. There are none if the turn went on, and was killed.
	// The session's last message gives them results that hold only if the turn is given up, and are in no record.
	Open []llm.Call
}

// openCalls are the calls of the last reply, until they have been answered.
type openCalls struct {
	calls   []llm.Call
	started []string
	// waiting are those that a pause has left open, and that have not started since.
	waiting []string
	results map[string]*Record
}

// Resume opens a session for writing. Whatever a kill left unfinished is settled first: a torn
// record is cut off, and each call without a result gets one that says it was interrupted.
func Resume(id string) (*Writer, *Session, error) {
	w, err := open(Path(id), 0)
	if errors.Is(err, paths.ErrLocked) {
		return nil, nil, fmt.Errorf("cannot open session %s: %w; wait for that run to end", id, err)
	}
	if err != nil {
		return nil, nil, err
	}
	session, err := w.load()
	if err != nil {
		w.Close()
		return nil, nil, err
	}
	return w, session, nil
}

// Lock keeps other processes from a session that cannot be resumed. Every write to it fails with the cause.
func Lock(id string, cause error) (*Writer, error) {
	w, err := open(Path(id), 0)
	if err != nil {
		return nil, err
	}
	w.failed = cause
	return w, nil
}

// load reads in two passes, since the messages before the last compaction need not be decoded.
func (w *Writer) load() (*Session, error) {
	session := &Session{}
	found, lastCompaction, err := w.loadSettings(session)
	if err != nil {
		return nil, err
	}
	if err := w.loadMessages(session, lastCompaction); err != nil {
		return nil, err
	}
	return session, w.mend(session, found)
}

// loadSettings reads all but the messages, and finds the last compaction, if there is one.
func (w *Writer) loadSettings(session *Session) (found extent, lastCompaction line, err error) {
	empty := true
	found, err = scan(w.file, line{}, func(next line) error {
		if empty {
			empty = false
			return session.apply(next)
		}
		switch next.recordType() {
		case TypeCompact:
			lastCompaction = next
		case TypePrompt, TypeTurn, TypeEnd, TypeHandoff, TypePause, TypeUndo, "":
			return session.apply(next)
		}
		return nil
	})
	if err == nil && empty {
		err = notAJournal(w.file.Name())
	}
	return found, lastCompaction, err
}

func (w *Writer) loadMessages(session *Session, from line) error {
	// Only the call records of the last reply matter, so they are decoded at the end.
	var lastCalls []line
	_, err := scan(w.file, from, func(next line) error {
		switch next.recordType() {
		case TypeCall:
			next.data = slices.Clone(next.data)
			lastCalls = append(lastCalls, next)
		case TypePause:
			lastCalls = lastCalls[:0] // Each of these has its result, or is left open.
			return session.leaveOpen(next)
		case TypeMessage:
			lastCalls = lastCalls[:0]
			return session.apply(next)
		case TypeResult, TypeStrip, TypeCompact:
			return session.apply(next)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, call := range lastCalls {
		if err := session.apply(call); err != nil {
			return err
		}
	}
	return nil
}

// mend leaves the file ending in a whole line, with a result for every call.
func (w *Writer) mend(session *Session, found extent) error {
	w.size = found.wholeBytes
	if found.torn {
		session.Warnings = append(session.Warnings, "the session's last record was half written, and has been dropped")
		if err := w.file.Truncate(found.wholeBytes); err != nil {
			return cannotSave(err)
		}
	}
	if found.lacksNewline {
		if err := w.write([]byte("\n")); err != nil {
			return err
		}
	}
	if session.Paused != nil {
		session.Paused.Open = session.open.stillWaiting()
	}
	madeUp := session.answerOpenCalls()
	return w.Append(madeUp...)
}

func (s *Session) apply(next line) error {
	record, err := next.decode()
	if err != nil {
		return err
	}
	switch record.Type {
	case TypeSession, TypeTurn:
		s.Cwd = record.Cwd
		s.Model = record.Model
		s.Finished = false
		s.noteProfile(record)
		s.Paused = nil
	case TypePause:
		s.Paused = &PausedTurn{}
	case TypeUndo:
		s.Paused = nil
	case TypePrompt:
		s.System = record.System
		s.Tools = record.Tools
	case TypeHandoff:
		s.Holder = record.Holder
		s.Model = record.Model
	case TypeEnd:
		s.Model = cmp.Or(record.Model, s.Model)
		s.Finished = record.Status == event.StatusOK
		if record.Status != event.StatusPaused {
			s.Paused = nil
		}
	case TypeMessage:
		s.addMessage(record)
	case TypeCall:
		s.open.started = append(s.open.started, record.Call.ID)
	case TypeResult:
		if len(s.open.calls) > 0 {
			s.open.results[record.Result.CallID] = record
		}
	case TypeStrip:
		for _, message := range s.Messages {
			message.Native = nil
		}
	case TypeCompact:
		s.Messages = record.Messages
		s.Tokens = 0
		s.Counted = 0
		s.open = openCalls{}
	}
	return nil
}

func (s *Session) noteProfile(record *Record) {
	s.Profile = record.Profile
	s.origin = cmp.Or(s.origin, record.Origin)
	// After a handoff an agent has the name of its holder, and in other sessions that of its task.
	namedByProfile := len(s.Holder) == 0 && (s.origin == "" || s.origin == OriginCron)
	if namedByProfile {
		s.Agent = record.Agent
	}
}

func (s *Session) leaveOpen(pause line) error {
	record, err := pause.decode()
	if err != nil {
		return err
	}
	s.open.waiting = record.Open
	return nil
}

func (s *Session) addMessage(record *Record) {
	s.answerOpenCalls()
	if record.Tokens > 0 {
		s.Tokens = record.Tokens
		s.Counted = len(s.Messages)
	}
	s.Messages = append(s.Messages, record.Message)
	s.open = openCalls{calls: record.Message.Calls, results: map[string]*Record{}}
}

// answerOpenCalls adds the message that answers the last reply's calls, in their order. It returns
// the results that it had to make up for calls that were interrupted.
func (s *Session) answerOpenCalls() []Record {
	if len(s.open.calls) == 0 {
		return nil
	}
	var madeUp []Record
	answer := &llm.Message{Role: llm.User}
	for _, call := range s.open.calls {
		record := s.open.results[call.ID]
		if s.open.isWaiting(call) {
			const explanation = "not run: it was waiting for an approval, and the user has moved on"
			record = &Record{Result: &llm.Result{CallID: call.ID, IsError: true, Text: explanation}}
		} else if record == nil {
			record = s.open.interrupted(call)
			madeUp = append(madeUp, *record)
		}
		answer.Results = append(answer.Results, *record.Result)
		answer.Parts = append(answer.Parts, record.After...)
	}
	s.Messages = append(s.Messages, answer)
	s.open = openCalls{}
	return madeUp
}

func (o openCalls) isWaiting(call llm.Call) bool {
	hasBegun := o.results[call.ID] != nil || slices.Contains(o.started, call.ID)
	return !hasBegun && slices.Contains(o.waiting, call.ID)
}

func (o openCalls) stillWaiting() []llm.Call {
	var waiting []llm.Call
	for _, call := range o.calls {
		if o.isWaiting(call) {
			waiting = append(waiting, call)
		}
	}
	return waiting
}

// interrupted is the result of a call that has none, which tells the model whether it had started.
func (o openCalls) interrupted(call llm.Call) *Record {
	explanation := "interrupted: bamboo was stopped before this call ran"
	if slices.Contains(o.started, call.ID) {
		explanation = "interrupted: bamboo was stopped while this call was running. " +
			"It may have had effects, so check before you repeat it."
	}
	return &Record{
		Type:        TypeResult,
		Interrupted: true,
		Result:      &llm.Result{CallID: call.ID, IsError: true, Text: explanation},
	}
}
