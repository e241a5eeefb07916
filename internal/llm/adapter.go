package llm

import (
	"bytes"
	"cmp"
	"slices"
	"sync"
)

// maxTrials bounds the workarounds that are tried for one request.
const maxTrials = 64

// Encoder is a [Client] that can show what it would send. Only the requests of such a client are adapted.
type Encoder interface {
	Encode(req *Request) Body
}

// Lessons are the workarounds that a model's server has turned out to need. All the agents of a run share them.
// The zero value is ready for concurrent use.
type Lessons struct {
	mu          sync.Mutex
	workarounds []*workaround
}

func (l *Lessons) all() []*workaround {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clip(l.workarounds)
}

// add reports whether the workaround is new. Another agent may have just found the same one.
func (l *Lessons) add(found *workaround) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if slices.ContainsFunc(l.workarounds, func(known *workaround) bool { return known.warning == found.warning }) {
		return false
	}
	l.workarounds = append(l.workarounds, found)
	return true
}

// Adapter fits the requests of one conversation to what one model's server accepts. A workaround is first on trial,
// and is kept only if the request then passes, so a wrong guess at a message leaves no trace.
type Adapter struct {
	encoder Encoder // nil if the client is not one
	shared  *Lessons
	own     []*workaround
	onTrial []*workaround
}

// NewAdapter returns an adapter that starts with what is already known of the model's server.
func NewAdapter(model *Model) *Adapter {
	encoder, _ := model.Client.(Encoder)
	return &Adapter{encoder: encoder, shared: cmp.Or(model.Lessons, &Lessons{})}
}

// Fit applies the workarounds to a request.
func (a *Adapter) Fit(req *Request) {
	for _, known := range slices.Concat(a.shared.all(), a.own, a.onTrial) {
		known.apply(req)
	}
}

// Try puts on trial the first remedy for a failure that would change the request, and reports whether there is one.
func (a *Adapter) Try(refused *Request, failure *Error) bool {
	return a.try(failure.remedies, refused, failure.Message)
}

// Guess is [Adapter.Try] for the remedies for images, when the server has not named one.
func (a *Adapter) Guess(refused *Request, failure *Error) bool {
	return a.try(failure.guesses, refused, failure.Message)
}

func (a *Adapter) try(remedies []remedy, refused *Request, message string) bool {
	if a.encoder == nil || len(remedies) == 0 || len(a.onTrial) >= maxTrials {
		return false
	}
	sent := bytes.Join(a.encoder.Encode(refused), nil)
	for _, remedy := range remedies {
		candidate := remedy(refused, message)
		if candidate == nil {
			continue
		}
		changed := *refused
		candidate.apply(&changed)
		if !bytes.Equal(bytes.Join(a.encoder.Encode(&changed), nil), sent) {
			a.onTrial = append(a.onTrial, candidate)
			return true
		}
	}
	return false
}

// Keep ends the trial of workarounds with which a request has passed. It returns a warning for each that is new,
// to follow the model's name.
func (a *Adapter) Keep() []string {
	var warnings []string
	for _, proven := range a.onTrial {
		if proven.personal {
			a.own = append(a.own, proven)
		}
		if proven.personal || a.shared.add(proven) {
			warnings = append(warnings, proven.warning)
		}
	}
	a.onTrial = nil
	return warnings
}

// Discard ends the trial of workarounds that did not help.
func (a *Adapter) Discard() { a.onTrial = nil }
