package ui

import (
	"bufio"
	"context"
	"os"
	"strings"

	"github.com/bamboo/bamboo/internal/event"
)

// Ask shows a permission request in full and reads a line from the terminal. Anything but a plain yes is
// a refusal, and what follows a no is the reason.
func (p *Printer) Ask(ctx context.Context, request event.PermissionRequest, terminal *os.File) (allow bool, reason string) {
	discardTyped(terminal) // what was typed before the question is no answer to it
	p.question(request)
	typed := make(chan string, 1)
	go func() { // a terminal read cannot be cancelled, but ctx ends only when the process is about to
		line, _ := bufio.NewReader(terminal).ReadString('\n')
		typed <- line
	}()
	var line string
	select {
	case line = <-typed:
	case <-ctx.Done():
	}
	p.answered(strings.HasSuffix(line, "\n"))
	word, reason, _ := strings.Cut(strings.TrimSpace(line), " ")
	switch strings.ToLower(strings.TrimRight(word, ",.:")) {
	case "y", "yes":
		if reason == "" || strings.EqualFold(reason, "please") {
			return true, ""
		}
	case "n", "no":
		return false, reason
	}
	return false, strings.TrimSpace(line)
}

func (p *Printer) question(request event.PermissionRequest) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, line := range p.Log.Question(request) {
		p.line(line)
	}
	p.write(&p.Log, "Allow? [y, or n and a reason] ")
	p.asking = true
}

// answered shows what happened meanwhile, which would have pushed the question off the screen.
func (p *Printer) answered(echoedNewline bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.asking = false; !echoedNewline {
		p.write(&p.Log, "\n")
	}
	p.write(&p.Log, p.held.String())
	p.held.Reset()
}
