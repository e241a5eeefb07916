package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/text"
)

// The output formats.
const (
	FormatText       = "text"
	FormatJSON       = "json"
	FormatStreamJSON = "stream-json"
)

// Printer shows a run that nobody types into. Answers and JSON go to Out, and all else to Log.
type Printer struct {
	Out, Log       Stream
	Format         string
	Quiet, Verbose bool
	// Structured is true if the answer is JSON, which is printed from the result and not streamed.
	Structured bool
	// Failed is called with the error if Out cannot be written.
	Failed func(error)

	mu      sync.Mutex
	broken  bool
	open    *Stream // the stream whose last line is unfinished
	running []event.ToolStart
	spinner spinner
	asking  bool            // a question is waiting for its answer
	held    strings.Builder // the log meanwhile
}

// Print is an [event.Sink].
func (p *Printer) Print(e event.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	result, final := e.Body.(*event.Result)
	if final {
		p.stopSpinner()
		p.endLine()
	}
	if p.Format == FormatStreamJSON || final && p.Format == FormatJSON {
		p.write(&p.Out, string(e.JSON())+"\n")
	}
	switch warning, isWarning := e.Body.(event.Warning); {
	case final:
		p.finish(result)
	case isWarning:
		p.warn(warning.Message)
	case p.progress() && !e.Aside():
		p.show(e)
	}
}

// Warn writes a warning to the log alone, whatever the format.
func (p *Printer) Warn(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.warn(message)
}

// Note writes a line to the log, whatever the format.
func (p *Printer) Note(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.line(p.Log.Paint(Dim, text.Printable(line)))
}

func (p *Printer) warn(message string) {
	p.line(p.Log.describe(event.Warning{Message: message}, false)[0])
}

func (p *Printer) progress() bool { return !p.Quiet && (p.Format == FormatText || p.Verbose) }

func (p *Printer) streaming() bool {
	return p.Format == FormatText && p.Out.Terminal && !p.Quiet && !p.Structured
}

func (p *Printer) show(from event.Event) {
	switch e := from.Body.(type) {
	case event.RunStart:
		p.startSpinner()
	case event.TextDelta:
		if p.streaming() {
			p.piece(&p.Out, text.Printable(strings.ReplaceAll(e.Text, "\r", "")), Plain)
		}
	case event.ThinkingDelta:
		if p.Verbose {
			p.piece(&p.Log, text.Printable(e.Text), Dim)
		}
	case event.Message:
		if !p.streaming() && len(e.Calls) > 0 && e.Text != "" {
			p.line(text.Printable(strings.TrimSpace(e.Text)))
		}
		if !e.Partial {
			p.endLine()
		}
	case event.ToolStart:
		p.running = append(p.running, e)
	case event.ToolEnd:
		p.running = slices.DeleteFunc(p.running, func(s event.ToolStart) bool { return s.ID == e.ID })
	}
	for _, line := range p.Log.Describe(from, p.Verbose) {
		p.line(line)
	}
}

func (p *Printer) finish(r *event.Result) {
	if p.Format == FormatText && !p.streaming() {
		answer := r.Text
		if p.Structured {
			answer = string(r.Output)
		}
		if answer != "" {
			p.write(&p.Out, p.Out.Safe(strings.TrimSuffix(answer, "\n"))+"\n")
		}
	}
	if r.Message != "" {
		p.line(p.Log.Paint(Red, "bamboo: ") + text.Printable(r.Message))
	}
	if r.Stats != nil {
		p.line(statsTable(r.Stats))
	}
	if p.progress() && r.Usage.Total() > 0 {
		p.line(p.Log.Paint(Dim, closingLine(r)))
	}
}

// piece writes part of a line that is still streaming.
func (p *Printer) piece(to *Stream, content string, style Style) {
	if content == "" {
		return
	}
	if p.open != to {
		p.endLine()
	}
	p.open = to
	if strings.HasSuffix(content, "\n") {
		p.open = nil
	}
	p.write(to, to.Paint(style, content))
}

func (p *Printer) line(content string) {
	p.endLine()
	p.write(&p.Log, content+"\n")
}

func (p *Printer) endLine() {
	if p.open != nil {
		p.write(p.open, "\n")
		p.open = nil
	}
}

func (p *Printer) write(to *Stream, content string) {
	p.eraseSpinner()
	if to == &p.Out && p.broken {
		return
	} else if to == &p.Log && p.asking {
		p.held.WriteString(content)
		return
	}
	// Losing the log is no reason to stop a run; losing the answer is.
	if _, err := io.WriteString(to, content); err != nil && to == &p.Out {
		p.broken = true
		p.Failed(fmt.Errorf("cannot write the output: %w", err))
	}
}
