package modeltest

import (
	"fmt"
	"strings"
	"sync"
	"time"
)

// patience is how long a [PatientScript] waits for one text.
const patience = time.Minute

// Step is a turn, and a text that the model must have been told before it takes the next.
type Step struct {
	Turn  Turn
	Await string
}

// PatientScript is a script for what reaches the model at no certain step. While it waits it runs short commands,
// and after its last step it answers "done".
type PatientScript struct {
	Steps []Step

	mu    sync.Mutex
	taken int
	// takenAt is when the latest step was taken, and seenBefore is how often its text had been seen by then.
	takenAt    time.Time
	seenBefore int
	last       string
}

// Next is the script function for [Start].
func (s *PatientScript) Next(r *Request) (Turn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last = r.String()

	if s.taken > 0 {
		awaited := s.Steps[s.taken-1].Await
		if awaited != "" && strings.Count(s.last, awaited) == s.seenBefore {
			return s.wait(awaited)
		}
	}
	if s.taken == len(s.Steps) {
		return Turn{Text: "done"}, nil
	}
	step := s.Steps[s.taken]
	s.taken++
	s.takenAt = time.Now()
	s.seenBefore = strings.Count(s.last, step.Await)
	return step.Turn, nil
}

func (s *PatientScript) wait(awaited string) (Turn, error) {
	if time.Since(s.takenAt) > patience {
		return Turn{}, fmt.Errorf("never told %q in:\n%s", awaited, s.last)
	}
	// Each call differs, so that the model is not stopped for repeating itself.
	args := fmt.Sprintf(`{"command": "sleep 0.5 # %d"}`, len(s.last))
	return Turn{Calls: []Call{{Name: "shell", Args: args}}}, nil
}

// Last returns the latest request as text.
func (s *PatientScript) Last() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last
}
