package ui

import (
	"context"
	"os"
	"strings"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/text"
)

// Answer is what a person has said to a permission request.
type Answer struct {
	Allow bool
	// Always asks for the request's rules to be saved.
	Always bool
	Reason string
}

// Ask shows a permission request in full and reads a line from the terminal. Anything but a plain yes or always is
// a refusal, and what follows a no is the reason.
func (p *Printer) Ask(ctx context.Context, request event.PermissionRequest, terminal *os.File) Answer {
	discardTyped(terminal) // what was typed before the question is no answer to it
	p.openQuestion(request)
	line, err := ReadLine(ctx, terminal)
	p.closeQuestion(err == nil)

	if len(request.Always) > 0 && (strings.EqualFold(line, "a") || strings.EqualFold(line, "always")) {
		return Answer{Allow: true, Always: true}
	}
	allow, reason := parseAnswer(line)
	return Answer{Allow: allow, Reason: reason}
}

func parseAnswer(answer string) (allow bool, reason string) {
	firstWord, rest, _ := strings.Cut(answer, " ")
	switch strings.ToLower(strings.TrimRight(firstWord, ",.:")) {
	case "y", "yes":
		if rest == "" || strings.EqualFold(rest, "please") {
			return true, ""
		}
	case "n", "no":
		return false, rest
	}
	return false, answer
}

// openQuestion shows the question, and holds back the log, which would push it off the screen.
func (p *Printer) openQuestion(request event.PermissionRequest) {
	p.mu.Lock()
	defer p.mu.Unlock()

	for _, line := range p.Log.Question(request) {
		p.line(line)
	}
	choices := "y, or n and a reason"
	if len(request.Always) > 0 {
		choices += ", or a to always allow " + text.OneLine(strings.Join(request.Always, ", ")) + " here"
	}
	p.write(&p.Log, "Allow? ["+choices+"] ")
	p.asking = true
}

// closeQuestion ends the question's line, unless the user's Enter did, and shows the log that was held back.
func (p *Printer) closeQuestion(echoedNewline bool) {
	p.mu.Lock()
	defer p.mu.Unlock()

	p.asking = false
	if !echoedNewline {
		p.write(&p.Log, "\n")
	}
	p.write(&p.Log, p.held.String())
	p.held.Reset()
}
