package journal

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
)

// Session is a conversation as its journal leaves it.
type Session struct {
	Header
	// Turn is the latest one's, with the model that ended it.
	Turn
	System   string
	Tools    []llm.ToolSpec
	Messages []*llm.Message
	// Tokens is the reported size of the prompt, the tools and the first Counted messages.
	Tokens, Counted int
	// Holder is that of the last handoff.
	Holder []string
	// Finished is true if the last turn ended well.
	Finished bool
	// Warnings are about what had to be mended.
	Warnings []string

	pending []llm.Call // of the last reply, until each has a result
	started []string
	results map[string]*Record
}

// Resume opens a session for writing. Whatever a kill left unfinished is settled first: a torn
// record is cut off, and each call without a result gets one that says it was interrupted.
func Resume(id string) (*Writer, *Session, error) {
	w, err := open(Path(id), 0)
	if errors.Is(err, paths.ErrLocked) {
		return nil, nil, fmt.Errorf("cannot open session %s: %w; wait for that run to end", id, err)
	} else if err != nil {
		return nil, nil, err
	}
	s, err := w.load()
	if err != nil {
		w.Close()
		return nil, nil, err
	}
	s.ID = id // the file may be a copy under another name
	return w, s, nil
}

func (w *Writer) load() (*Session, error) {
	s := &Session{}
	apply := func(l line) error {
		r, err := l.decode()
		if err == nil {
			s.apply(r)
		}
		return err
	}
	// Messages before the last compaction are not needed, so the first pass only looks for it.
	var from line
	e, err := scan(w.file, line{}, func(l line) error {
		switch kind := l.kind(); {
		case kind == TypeCompact:
			from = l
		case l.number == 1, kind == TypePrompt, kind == TypeTurn, kind == TypeEnd, kind == TypeHandoff, kind == "":
			return apply(l)
		}
		return nil
	})
	if err == nil && s.Version == 0 {
		_, err = line{path: w.file.Name(), number: 1}.decode()
	}
	if err != nil {
		return nil, err
	}
	var calls []line // only those of the last round matter
	_, err = scan(w.file, from, func(l line) error {
		switch l.kind() {
		case TypeCall:
			l.data = slices.Clone(l.data)
			calls = append(calls, l)
		case TypeMessage:
			calls = calls[:0]
			return apply(l)
		case TypeResult, TypeStrip, TypeCompact:
			return apply(l)
		}
		return nil
	})
	for _, l := range calls {
		err = cmp.Or(err, apply(l))
	}
	if err != nil {
		return nil, err
	}
	return s, w.mend(s, e)
}

func (w *Writer) mend(s *Session, e extent) error {
	w.size = e.whole
	if e.torn {
		s.Warnings = append(s.Warnings, "the session's last record was half written, and has been dropped")
		if err := w.file.Truncate(e.whole); err != nil {
			return cannotSave(err)
		}
	}
	if e.open {
		if err := w.write([]byte("\n")); err != nil {
			return err
		}
	}
	return w.Append(s.settle()...)
}

func (s *Session) apply(r *Record) {
	switch r.Type {
	case TypeSession:
		s.Header, s.Turn = r.Header, r.Turn
	case TypePrompt:
		s.System, s.Tools = r.System, r.Tools
	case TypeTurn:
		s.Turn, s.Finished = r.Turn, false
	case TypeHandoff:
		s.Holder, s.Model = r.Holder, r.Model
	case TypeEnd:
		s.Model, s.Finished = cmp.Or(r.Model, s.Model), r.Status == "ok"
	case TypeMessage:
		s.settle()
		if r.Tokens > 0 {
			s.Tokens, s.Counted = r.Tokens, len(s.Messages)
		}
		s.Messages, s.pending = append(s.Messages, r.Message), r.Message.Calls
		s.started, s.results = nil, map[string]*Record{}
	case TypeCall:
		s.started = append(s.started, r.Call.ID)
	case TypeResult:
		if len(s.pending) > 0 {
			s.results[r.Result.CallID] = r
		}
	case TypeStrip:
		for _, m := range s.Messages {
			m.Native = nil
		}
	case TypeCompact:
		s.Messages, s.pending, s.Tokens, s.Counted = r.Messages, nil, 0, 0
	}
}

// settle answers the last reply's calls, in their order, and returns the results that it had to make up.
func (s *Session) settle() (missing []Record) {
	if len(s.pending) == 0 {
		return nil
	}
	answer := &llm.Message{Role: llm.User}
	for _, call := range s.pending {
		r := s.results[call.ID]
		if r == nil {
			r = &Record{Type: TypeResult, Interrupted: true, Result: &llm.Result{CallID: call.ID, IsError: true, Text: "interrupted: bamboo was stopped before this call ran"}}
			if slices.Contains(s.started, call.ID) {
				r.Result.Text = "interrupted: bamboo was stopped while this call was running. It may have had effects, so check before you repeat it."
			}
			missing = append(missing, *r)
		}
		answer.Results, answer.Parts = append(answer.Results, *r.Result), append(answer.Parts, r.After...)
	}
	s.Messages, s.pending = append(s.Messages, answer), nil
	return missing
}
