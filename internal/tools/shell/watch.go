package shell

import (
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/screen"
)

const (
	// matchWindow is how much earlier output a pattern is sure to be matched with, along with what is new.
	matchWindow = 8000
	// promptEnds are the characters that a question or a prompt ends with.
	promptEnds = ">$#:?)] "
)

// watcher looks at a job's output as it arrives, so that it misses nothing that is later drawn over or dropped.
type watcher struct {
	// until is nil if no pattern is waited for.
	until *regexp.Regexp
	// echo is the input that a terminal may show again, which is not the job's answer to it.
	echo     string
	terminal bool

	// matched is closed when the pattern has been seen.
	matched chan struct{}

	mu     sync.Mutex
	recent string
	lastAt time.Time
}

func newWatcher(job *job, until *regexp.Regexp, input string) *watcher {
	w := &watcher{until: until, terminal: job.terminal, matched: make(chan struct{})}
	if job.terminal {
		w.echo = input
	}
	return w
}

func (w *watcher) see(output string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lastAt = time.Now()
	w.recent += output
	if w.until != nil && !w.hasMatched() && w.until.MatchString(w.shown()) {
		close(w.matched)
	}

	if excess := len(w.recent) - matchWindow; excess > matchWindow {
		// Where it can, it cuts between lines, so that ^ matches only at the start of one.
		lineStart := strings.LastIndexAny(w.recent[:excess], "\r\n") + 1
		if excess-lineStart > matchWindow {
			lineStart = excess
		}
		w.recent = w.recent[lineStart:]
	}
}

// shown returns the recent output as a terminal would show it, less the echo. The caller holds w.mu.
func (w *watcher) shown() string {
	shown := screen.Render(w.recent)
	if w.terminal {
		shown = screen.RenderTerminal(w.recent)
	}
	return withoutEcho(strings.ReplaceAll(shown, "\r\n", "\n"), w.echo)
}

// withoutEcho removes each line of the input where it first ends a line of the output, or has begun to.
func withoutEcho(output, input string) string {
	var kept strings.Builder
	for line := range strings.FieldsFuncSeq(input, func(r rune) bool { return r == '\r' || r == '\n' }) {
		before, after, found := strings.Cut(output, line+"\n")
		if found {
			kept.WriteString(before)
			output = after
			continue
		}
		for length := len(line); length > 0; length-- {
			if strings.HasSuffix(output, line[:length]) {
				return kept.String() + output[:len(output)-length]
			}
		}
	}
	return kept.String() + output
}

func (w *watcher) hasMatched() bool {
	select {
	case <-w.matched:
		return true
	default:
		return false
	}
}

// silence returns how long the job has printed nothing, and whether the last that it printed looks like a prompt.
// The time is zero until it has printed something other than the echo.
func (w *watcher) silence() (length time.Duration, atPrompt bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	shown := w.shown()
	if shown == "" {
		return 0, false
	}
	return time.Since(w.lastAt), strings.ContainsAny(shown[len(shown)-1:], promptEnds)
}
