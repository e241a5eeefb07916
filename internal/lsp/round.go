package lsp

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/watchdog"
)

// The protocol has no way for a server to say that it has finished. It is taken to have when it has answered, has no
// work in progress, and has been quiet for a moment.
const (
	quietTime = 150 * time.Millisecond
	// quietTimeWithoutVersions is longer, since the first push may then be about the text before.
	quietTimeWithoutVersions = 400 * time.Millisecond
	// silenceTime is how long a push is waited for, or a sign of life from work in progress. Some servers push
	// nothing if nothing has changed, and some show a lasting notice as work.
	silenceTime     = 3 * time.Second
	coldSilenceTime = 15 * time.Second
	// workTime is the longest that a server is waited for, however busy.
	workTime     = 5 * time.Minute
	pollInterval = 10 * time.Millisecond
	maxPulls     = 10
)

// takeRound puts the waiting edits to the server in two steps. It has the server check the files as they were, so
// that every error from before is known, and then as they are.
func (s *server) takeRound() error {
	s.conn.traffic.Store(0)
	edits, editor := s.beginRound()
	s.record(s.causeOfLast) // What has come since the last round is late, and still follows from its edits.

	s.documents.closeOldest()
	stamps := stampTree(s.setting.Root)
	s.documents.refresh(stamps, s.withWaiting(edits))
	if err := s.checkBefore(edits); err != nil {
		return err
	}
	s.record(func(string) *Client { return nil })

	if len(edits) > 0 {
		s.lastEdits = edits
		s.lastEditor = editor
		s.apply(edits)
		if err := s.settle(); err != nil {
			return err
		}
		s.record(s.causeOfLast)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.current.done)
	s.current = nil
	return nil
}

func (s *server) beginRound() (map[string]*edit, *Client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edits := s.waiting
	s.waiting = map[string]*edit{}
	s.current = s.next
	s.next = nil
	return edits, s.waitingEditor
}

// withWaiting returns the first edit of each file that this round or the next has.
func (s *server) withWaiting(edits map[string]*edit) map[string]*edit {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := maps.Clone(s.waiting)
	maps.Copy(all, edits)
	return all
}

// checkBefore has the server check the files as they were. That includes those of the next round, which are already
// changed on disk, where the server would find them.
func (s *server) checkBefore(edits map[string]*edit) error {
	for range maxOpen {
		for path, e := range s.withWaiting(edits) {
			switch {
			case !e.Created:
				s.documents.set(path, e.Before)
			case s.isCold && !e.Deleted:
				s.documents.set(path, e.After) // The server finds it anyway, and so there is an answer to wait for.
			}
		}
		if !s.documents.unsettled {
			break
		}
		if err := s.settle(); err != nil {
			return err
		}
	}
	s.isCold = false
	return nil
}

// apply tells the server of the edits.
func (s *server) apply(edits map[string]*edit) {
	s.startLedgers(edits)
	var events []fileEvent
	for _, path := range slices.Sorted(maps.Keys(edits)) {
		e := edits[path]
		if e.Deleted {
			s.documents.close(path)
			events = append(events, fileEvent{URI: toURI(path), Type: fileDeleted})
			continue
		}
		s.documents.set(path, e.After)
		s.documents.save(path)
		if e.Created {
			events = append(events, fileEvent{URI: toURI(path), Type: fileCreated})
		} else {
			events = append(events, fileEvent{URI: toURI(path), Type: fileChanged})
		}
	}
	s.documents.announce(events)
}

// startLedgers has every error of a new file count as new, unless it was moved there with a deleted one.
func (s *server) startLedgers(edits map[string]*edit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var moved []entry
	for path, e := range edits {
		if e.Deleted {
			moved = append(moved, s.ledger[path]...)
			delete(s.ledger, path)
		}
	}
	for path, e := range edits {
		if e.Created && !e.Deleted {
			s.ledger[path] = slices.Clone(moved)
			s.board.touch(path)
		}
	}
}

// causeOfLast returns who is to hear of a new error in a file: whoever has just edited it, or else the last editor.
func (s *server) causeOfLast(path string) *Client {
	if e := s.lastEdits[path]; e != nil {
		return e.by
	}
	return s.lastEditor
}

// record brings the ledger up to date with what the server has said.
func (s *server) record(causeOf func(path string) *Client) {
	for path, findings := range s.board.takeTouched() {
		content := s.documents.read(path)
		s.mu.Lock()
		s.ledger.update(path, content, findings, causeOf(path))
		s.mu.Unlock()
	}
}

// settle waits until the server has checked what it has been sent.
func (s *server) settle() error {
	s.documents.unsettled = false
	defer s.board.stopWaiting()
	if err := s.awaitQuiet(); err != nil {
		return err
	}
	if s.pulls {
		return s.pull()
	}
	if !s.board.activity().unanswered {
		return nil
	}

	// A server must refuse a request that it does not know, which tells one with nothing to say from one that hangs.
	err := s.conn.call("$/ping", nil, nil, answerTime)
	if _, refused := errors.AsType[*responseError](err); err != nil && !refused {
		return err
	}
	return watchdog.Sleep(s.conn.ctx, quietTime)
}

func (s *server) awaitQuiet() error {
	started := time.Now()
	silence := silenceTime
	if s.isCold {
		silence = coldSilenceTime
	}

	for time.Since(started) < workTime {
		if err := watchdog.Sleep(s.conn.ctx, pollInterval); err != nil {
			return err
		}
		now := s.board.activity()
		quiet := quietTimeWithoutVersions
		if now.usesVersions || s.pulls {
			quiet = quietTime
		}
		quietFor := min(time.Since(started), time.Since(now.lastActive))
		awaitsPush := now.unanswered && !s.pulls
		switch {
		case awaitsPush && now.working:
			continue
		case awaitsPush || now.working:
			quiet = silence
		}
		if quietFor >= quiet {
			return nil
		}
	}
	return fmt.Errorf("it has not finished checking in %s", workTime)
}

// pull asks for the errors of every open document, since a change to one can break another.
func (s *server) pull() error {
	for _, path := range s.documents.open {
		result, err := s.pullOne(path)
		if refusal, ok := errors.AsType[*responseError](err); ok {
			return fmt.Errorf("it refused to give diagnostics: %w", refusal)
		}
		if err != nil {
			return err
		}
		if err := s.board.takePull(path, result); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) pullOne(path string) (pullResult, error) {
	params := object{"textDocument": object{"uri": toURI(path)}}
	for attempt := 1; ; attempt++ {
		var result pullResult
		err := s.conn.call("textDocument/diagnostic", params, &result, answerTime)
		refusal, refused := errors.AsType[*responseError](err)
		if !refused || !refusal.asksToRetry() || attempt == maxPulls {
			return result, err
		}
		if err := s.awaitQuiet(); err != nil {
			return result, err
		}
	}
}
