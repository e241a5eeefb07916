package gate

import (
	"strings"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/screen"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

const (
	// firstOutputAfter keeps a command that ends at once from reporting anything twice.
	firstOutputAfter = 400 * time.Millisecond
	outputInterval   = 200 * time.Millisecond
	// maxLivePiece is the most that one event holds. Of a command that prints faster, only the latest lines are shown.
	maxLivePiece = 16_000
	// lineEnds has the return with which a progress bar draws itself again.
	lineEnds = "\n\r"
	// keyMarker is in the first line of a private key, whose later lines could not be known by themselves.
	keyMarker = "PRIVATE KEY"
)

// liveOutput reports what a running command prints. It sends whole lines only, since part of a secret cannot be masked.
type liveOutput struct {
	gate    *Gate
	pending *pendingCall
	stop    chan struct{}
	stopped chan struct{}

	mu     sync.Mutex
	unsent []byte
	// skipped counts the bytes that have been dropped since the last event. If inLongLine is true, they end in the
	// middle of a line, and the rest of that is dropped too.
	skipped    int
	inLongLine bool
	// silenced is true once nothing more may be shown.
	silenced bool
}

// watchOutput returns what takes a command's output as it comes, and what must be called before its result is
// reported. Show is nil if nobody watches, or if a guard has to see the whole output first.
func (g *Gate) watchOutput(pending *pendingCall) (show func(string), stop func()) {
	if !g.Live || pending.action.Command == nil || g.Hooks.MayDecide(g.hookInput(hooks.PostToolUse, pending.call)) {
		return nil, func() {}
	}

	live := &liveOutput{gate: g, pending: pending, stop: make(chan struct{}), stopped: make(chan struct{})}
	go live.report()
	return live.add, func() {
		close(live.stop)
		<-live.stopped
	}
}

// add must be quick, since the command waits for it.
func (l *liveOutput) add(piece string) {
	l.mu.Lock()
	defer l.mu.Unlock()

	// The marker may have begun in an earlier piece, and may have colours in it.
	const longestMarker = 200
	latest := string(l.unsent[max(len(l.unsent)-longestMarker, 0):]) + piece
	l.silenced = l.silenced || strings.Contains(latest, keyMarker) || strings.Contains(screen.Render(latest), keyMarker)
	if l.silenced {
		l.unsent = nil
		return
	}

	l.unsent = append(l.unsent, piece...)
	if excess := len(l.unsent) - maxLivePiece; excess > 0 {
		l.unsent = l.unsent[excess:]
		l.skipped += excess
		l.inLongLine = true
	}
}

// take returns the whole lines that have not been sent, and how many bytes were dropped before them.
func (l *liveOutput) take() (lines string, skipped int) {
	l.mu.Lock()
	defer l.mu.Unlock()

	unsent := string(l.unsent)
	end := strings.LastIndexAny(unsent, lineEnds) + 1
	if end == 0 {
		return "", 0
	}
	start := 0
	if l.inLongLine {
		start = strings.IndexAny(unsent, lineEnds) + 1
	}

	skipped = l.skipped + start
	l.unsent = l.unsent[end:]
	l.skipped = 0
	l.inLongLine = false
	return unsent[start:end], skipped
}

func (l *liveOutput) report() {
	defer close(l.stopped)
	for wait := firstOutputAfter; ; wait = outputInterval {
		select {
		case <-l.stop:
			return
		case <-time.After(wait):
		}

		lines, skipped := l.take()
		if shown := l.clean(lines); shown != "" {
			l.gate.Emit(event.ToolOutput{ID: l.pending.call.ID, Text: shown, Skipped: skipped})
		}
	}
}

// clean does to some lines what is done to a whole result. Secrets are masked before the lines are drawn as well as
// after, since one that has been partly drawn over could no longer be found.
func (l *liveOutput) clean(lines string) string {
	if lines == "" {
		return ""
	}
	g := l.gate
	g.findSecretsAfter(l.pending.action, tools.Result{Text: lines})

	drawn := screen.Render(g.Secrets.HideInPart(lines))
	shown, _ := g.redact(l.pending.call.Name, text.Valid(drawn), g.Secrets.HideInPart) // What is blocked is empty.
	if shown != "" && !strings.HasSuffix(shown, "\n") {
		shown += "\n"
	}
	return shown
}
