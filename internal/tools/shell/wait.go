package shell

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"github.com/bamboo/bamboo/internal/watchdog"
)

const (
	// startWait is how long a new job is watched, so that one that fails at once says so at once.
	startWait = 200 * time.Millisecond
	// outputWait is how long reading a silent job waits, which keeps a model from polling in a tight loop.
	outputWait = 5 * time.Second
	// promptWait is how long a program on a terminal is given to ask, before it is typed the input of its first call.
	// One that asks for a password throws away what was typed before.
	promptWait = 2 * time.Second

	// A program is taken to wait for input when it has been silent for shortSilence at a prompt, or for longSilence
	// after other output.
	shortSilence = 200 * time.Millisecond
	longSilence  = time.Second
	// questionSilence is for a program that is waited for to its end, and may have asked in a form that is not known.
	questionSilence = 10 * time.Second
	// silencePoll is how often that is looked at.
	silencePoll = 50 * time.Millisecond
)

// wait says when a call on a job returns. The job's end always makes it.
type wait struct {
	limit time.Duration
	until *regexp.Regexp
	// forOutput ends the wait at any output.
	forOutput bool
	// These end it when the job has been silent for so long, unless they are zero.
	atPrompt    time.Duration
	afterOutput time.Duration
	// withoutOutput ends it when the job has printed nothing at all for so long, unless it is zero.
	withoutOutput time.Duration
	// reportsLimit is true if reaching the limit means that what was waited for has not happened.
	reportsLimit bool
}

// waitFor works out what a call that starts a job, or is about one, waits for.
func (s *Shell) waitFor(a args, until *regexp.Regexp, timeout time.Duration) wait {
	starts := a.Job == 0
	interactive := a.Input != "" || starts && a.TTY
	long := wait{limit: timeout, until: until, reportsLimit: true}
	if timeout == 0 {
		long.limit = s.Timeout
	}

	switch {
	case until != nil:
		return long
	case interactive && !a.Background && (timeout > 0 || a.Input == ""):
		long.atPrompt = longSilence
		if timeout == 0 {
			long.afterOutput = questionSilence
			long.withoutOutput = questionSilence
		}
		return long
	case interactive:
		return wait{limit: outputWait, atPrompt: shortSilence, afterOutput: longSilence}
	case starts:
		return wait{limit: startWait}
	case timeout > 0:
		return long
	default:
		return wait{limit: outputWait, forOutput: true}
	}
}

// awaitJob types any input and waits. It returns a note for the model on how the wait ended, which may be empty.
func (s *Shell) awaitJob(ctx context.Context, callID string, job *job, input string, w wait) (string, error) {
	watcher := newWatcher(job, w.until, input)
	// What came before the input is no answer to it.
	stopWatching := job.output.Watch(watcher.see, input == "")
	defer stopWatching()
	if input != "" {
		if err := job.typeIn(input); err != nil {
			return "", err
		}
	}

	var wake <-chan struct{}
	switch {
	case w.until != nil:
		wake = watcher.matched
	case w.forOutput:
		wake = job.output.Grew()
	case w.atPrompt > 0:
		watching, cancel := context.WithCancel(ctx)
		defer cancel()
		wake = whenSilent(watching, watcher, w)
	}
	timedOut := s.await(ctx, callID, job, w.limit, wake)
	if job.Exited() {
		job.output.Drain()
	}

	if watcher.hasMatched() {
		return "", nil
	}

	note := w.describeMiss(timedOut)
	waitedInVain := timedOut && (w.reportsLimit || w.forOutput)
	if waitedInVain && job.keyboard.isUnusedPipe() && !job.modelKnowsOpenInput.Swap(true) {
		note = joinNotes(note, `its stdin is open; if it is waiting for that, give input, or \u0004 to end it`)
	}
	return note, nil
}

// describeMiss says what a wait has not seen, if the model needs to be told.
func (w wait) describeMiss(timedOut bool) string {
	switch {
	case w.until != nil && timedOut:
		return fmt.Sprintf("timed out after %s with no match for until", w.limit)
	case w.until != nil:
		return "no match for until"
	case w.reportsLimit && timedOut:
		return fmt.Sprintf("timed out after %s of waiting for the end", w.limit)
	default:
		return ""
	}
}

// whenSilent returns a channel that is closed when the job seems to wait for input.
func whenSilent(ctx context.Context, watcher *watcher, w wait) <-chan struct{} {
	silent := make(chan struct{})
	started := time.Now()
	go func() {
		for watchdog.Sleep(ctx, silencePoll) == nil {
			length, atPrompt := watcher.silence()
			hasPrompted := atPrompt && length >= w.atPrompt
			hasPaused := w.afterOutput > 0 && length >= w.afterOutput
			isMute := w.withoutOutput > 0 && length == 0 && time.Since(started) >= w.withoutOutput
			if hasPrompted || hasPaused || isMute {
				close(silent)
				return
			}
		}
	}()
	return silent
}

// await returns when the job has exited, ctx has ended, the limit has passed, or wake, which may be nil, is ready.
// Meanwhile it asks about the hosts that commands reach for. The time that a person takes does not count.
func (s *Shell) await(
	ctx context.Context, callID string, job *job, limit time.Duration, wake <-chan struct{},
) (timedOut bool) {
	for {
		started := time.Now()
		select {
		case question := <-s.Gateway.Questions():
			limit -= time.Since(started)
			question.Put(ctx, callID)
			continue
		case <-job.Done():
		case <-ctx.Done():
		case <-time.After(limit):
			return true
		case <-wake:
		}
		return false
	}
}
