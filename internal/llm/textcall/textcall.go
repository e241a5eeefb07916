// Package textcall finds the tool calls that a model has written as text. That happens when a server does not
// parse the markup that the model was trained on, or when a small model does not keep to it.
//
// A reply is one of three things: calls that can be run, an attempt at a call that cannot, or an answer, which
// may well quote a call. forms.go lists the markup, and quotation.go tells an attempt from a quotation.
// Reading takes time in proportion to the length of the reply.
package textcall

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
)

// Setting is what a reply answers.
type Setting struct {
	// Tools are those on offer. Without any, every reply is an answer.
	Tools []llm.ToolSpec
	// KnowsOtherName, if set, reports whether a call is of an offered tool under another name.
	KnowsOtherName func(Call) bool
	// Request is the user's own words, which may ask for a call to be shown.
	Request string
	// Format is the JSON Schema that the answer must fit, if there is one.
	Format json.RawMessage
	// Continues is the start of the answer, if that was cut off and the reply is the rest.
	Continues string
	// Outputs are what tools have returned, and what the user has sent. No call is taken from them, and one that
	// repeats them is not run.
	Outputs []string
}

// Call is a call of an offered tool.
type Call struct {
	Name string
	// Arguments is a JSON object, or nil if none were written.
	Arguments json.RawMessage
}

// Reading is what a reply turns out to be. An answer has neither calls nor a problem.
type Reading struct {
	Calls []Call
	// Problem says why an attempt at a call cannot be run. There are then no calls, since the others may
	// depend on that one.
	Problem error
	// Prose is the reply without its calls, or up to the attempt.
	Prose string
}

// IsAnswer reports whether the reply made no attempt to call a tool.
func (r Reading) IsAnswer() bool { return len(r.Calls) == 0 && r.Problem == nil }

var (
	errOnlyShown = errors.New("it stands in a code block or among other words")
	errEcho      = errors.New("it repeats what a tool returned or the user sent")
	errUnnamed   = errors.New("its arguments have no names")
	errSplit     = errors.New("it is split over two replies")
)

// Read finds the calls in the text of a whole reply.
func Read(reply string, setting Setting) Reading {
	if len(setting.Tools) == 0 {
		return Reading{Prose: reply}
	}
	reading := read(reply, setting)
	if setting.Continues == "" {
		return reading
	}

	// The reply may begin inside a code block, or inside a call.
	switch {
	case read(setting.Continues+reply, setting).IsAnswer():
		return Reading{Prose: reply}
	case reading.IsAnswer():
		return Reading{Problem: errSplit}
	default:
		return reading
	}
}

func read(reply string, setting Setting) Reading {
	tools := newToolSet(setting.Tools)
	said := skipThought(reply)

	if tools.isPositionalCall(said) {
		return Reading{Problem: errUnnamed}
	}
	reading, settled := readBare(said, tools, setting)
	if !settled {
		reading = newScanner(said, tools, setting).scan()
	}
	if reading.IsAnswer() {
		return Reading{Prose: reply}
	}
	return reading
}

// check returns an error if any of the calls is of a tool that was not offered.
func (t toolSet) check(calls []Call, knowsOtherName func(Call) bool) error {
	for _, call := range calls {
		if !t.has(call.Name) && (knowsOtherName == nil || !knowsOtherName(call)) {
			return fmt.Errorf("there is no tool named %.64q", call.Name)
		}
	}
	return nil
}

// joinProse puts together the pieces of a reply that stood around its calls.
func joinProse(pieces []string) string {
	var kept []string
	for _, piece := range pieces {
		piece = strings.TrimSuffix(strings.TrimSpace(piece), "<|end|>") // gpt-oss ends each message with this.
		if piece != "" {
			kept = append(kept, piece)
		}
	}
	return strings.Join(kept, "\n\n")
}
