package lsp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	// startTime is how long a server has to answer the first request, and answerTime any other.
	startTime  = 30 * time.Second
	answerTime = 20 * time.Second
)

var errClosed = errors.New("the run has ended")

// edit is a change that a server has yet to be told of, and who made it.
type edit struct {
	Change
	by *Client
}

// mergeInto adds an edit to a set, in which it continues any earlier one of the same file.
func (e *edit) mergeInto(edits map[string]*edit) {
	if earlier := edits[e.Path]; earlier != nil {
		e.Before = earlier.Before
		e.Created = earlier.Created
	}
	edits[e.Path] = e
}

// round is one pass in which the waiting edits are put to the server.
type round struct {
	asked time.Time
	done  chan struct{}
}

func (r *round) isDone() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// server is one language server, at work in a goroutine of its own so that no client waits longer than it wants to.
type server struct {
	definition Definition
	setting    Setting
	conn       *conn
	board      *board
	// wake holds a value while a round has been asked for.
	wake chan struct{}
	// closing is closed to end the server, and closed once nothing is left of it.
	closing chan struct{}
	closed  chan struct{}

	// Only the server's goroutine uses these.
	documents documents
	pulls     bool
	// isCold is true until the first round has its errors from before the edits.
	isCold bool
	// lastEdits are those of the latest round that had any, and lastEditor made the last of them.
	lastEdits  map[string]*edit
	lastEditor *Client

	mu sync.Mutex
	// waiting are the edits for the next round, of which the last is by waitingEditor.
	waiting       map[string]*edit
	waitingEditor *Client
	// next is nil unless a round has been asked for, and current unless one is under way.
	next    *round
	current *round
	ledger  ledger
	// failure is why the server has ended.
	failure error
}

func startServer(definition Definition, setting Setting) *server {
	s := &server{
		definition: definition,
		setting:    setting,
		board:      newBoard(setting.Root),
		wake:       make(chan struct{}, 1),
		closing:    make(chan struct{}),
		closed:     make(chan struct{}),
		isCold:     true,
		waiting:    map[string]*edit{},
		ledger:     ledger{},
	}
	s.conn = &conn{handle: s.board.handle, unsent: make(chan []byte, maxUnsent), calls: map[string]chan message{}}
	s.conn.ctx, s.conn.end = context.WithCancelCause(context.Background())
	s.documents = documents{conn: s.conn, board: s.board, content: map[string]string{}}
	go s.run()
	return s
}

func (s *server) run() {
	defer close(s.closed)
	var program process
	defer program.close()

	s.conn.end(s.serve(&program))
	failure := program.explain(s.conn)

	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = failure
	for _, unfinished := range []*round{s.current, s.next} {
		if unfinished != nil {
			close(unfinished.done)
		}
	}
	s.current = nil
	s.next = nil
}

// serve returns why the server has to end.
func (s *server) serve(program *process) error {
	argv, err := s.definition.find(s.setting)
	if err != nil {
		return err
	}
	if err := program.start(argv, s.setting, s.conn); err != nil {
		return err
	}
	if err := s.initialize(); err != nil {
		return err
	}

	for {
		select {
		case <-s.conn.ctx.Done():
			return context.Cause(s.conn.ctx)
		case <-s.closing:
			if s.conn.call("shutdown", nil, nil, exitTime) == nil {
				s.conn.notify("exit", nil)
				program.awaitExit()
			}
			return errClosed
		case <-s.wake:
			if err := s.takeRound(); err != nil {
				return err
			}
		}
	}
}

func (s *server) initialize() error {
	s.documents.stamps = stampTree(s.setting.Root)
	var result initializeResult
	err := s.conn.call("initialize", initializeParams(s.setting.Root), &result, startTime)
	if refusal, ok := errors.AsType[*responseError](err); ok {
		return fmt.Errorf("it refused to start: %w", refusal)
	}
	if err != nil {
		return err
	}
	provider := result.Capabilities.DiagnosticProvider
	s.pulls = provider != nil && provider != false
	s.conn.notify("initialized", object{})
	s.conn.notify("workspace/didChangeConfiguration", object{"settings": object{}})
	return nil
}

// submit asks for a round with a client's changes, of which there may be none.
func (s *server) submit(client *Client, changes []Change) *round {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure != nil {
		ended := &round{done: make(chan struct{})}
		close(ended.done)
		return ended
	}

	for _, change := range changes {
		made := &edit{Change: change, by: client}
		made.mergeInto(s.waiting)
		s.waitingEditor = client
	}
	if s.next == nil {
		s.next = &round{asked: time.Now(), done: make(chan struct{})}
		s.wake <- struct{}{}
	}
	return s.next
}

// isBehind reports whether a round has outlasted the time for which an edit waits.
func (s *server) isBehind() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	oldest := s.current
	if oldest == nil {
		oldest = s.next
	}
	return oldest != nil && time.Since(oldest.asked) >= holdTime
}

// mayOwe reports whether a round with no edits could have anything for a client.
func (s *server) mayOwe(client *Client) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ledger.owes(client) || s.board.hasNews()
}

// takeOwed returns the errors that a client has yet to be told of.
func (s *server) takeOwed(client *Client) []Error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ledger.settleWith(client)
}

func (s *server) failed() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure
}

// close ends the server, and waits for that. A server that is busy is not asked first.
func (s *server) close() {
	close(s.closing)
	s.mu.Lock()
	isBusy := s.current != nil || s.next != nil
	s.mu.Unlock()
	if isBusy {
		s.conn.end(errClosed)
	}
	<-s.closed
}
