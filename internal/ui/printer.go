package ui

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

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
	Out     Stream
	Log     Stream
	Format  string
	Quiet   bool
	Verbose bool
	// Structured is true if the answer is JSON, which is printed from the result and not streamed.
	Structured bool
	// Failed is called with the error if Out cannot be written.
	Failed func(error)

	mu sync.Mutex
	// outBroken is true once a write to Out has failed.
	outBroken bool
	// open is the stream whose last line is unfinished, or nil.
	open *Stream
	// reply is the one that is being rendered, or nil.
	reply    *Reply
	activity Activity
	spinner  spinner
	ci       ciLog
	// asking is true while a question waits for its answer. What is logged meanwhile is kept in held.
	asking bool
	held   strings.Builder
	// lastAnswered belongs to whoever asks, which one call does at a time.
	lastAnswered time.Time
}

// Print is an [event.Sink].
func (p *Printer) Print(e event.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()

	result, isResult := e.Body.(*event.Result)
	if isResult {
		p.stopSpinner()
		p.endReply()
		p.activity = Activity{}
	}
	if p.Format == FormatStreamJSON || (p.Format == FormatJSON && isResult) {
		p.write(&p.Out, string(e.JSON())+"\n")
	}

	warning, isWarning := e.Body.(event.Warning)
	switch {
	case isResult:
		p.showResult(result)
	case isWarning:
		p.warn(warning.Message)
	case p.showsProgress() && !e.Aside():
		p.showProgress(e)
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
	lines := p.Log.describe(event.Warning{Message: message}, false)
	p.line(lines[0])
}

func (p *Printer) showsProgress() bool {
	return !p.Quiet && (p.Format == FormatText || p.Verbose || p.logsBesideJSON())
}

// streamsAnswer reports whether the answer is printed as it comes, and not from the result.
func (p *Printer) streamsAnswer() bool {
	return p.Format == FormatText && p.Out.Terminal && !p.Quiet && !p.Structured
}

// ShowsLive reports whether the printer has any use for the events that only show progress.
func (p *Printer) ShowsLive() bool {
	return p.Format == FormatStreamJSON || p.showsProgress() && p.Log.Live
}

func (p *Printer) showProgress(e event.Event) {
	e = p.activity.Follow(e)
	if p.logsBesideJSON() {
		p.showStart(e)
	}
	switch body := e.Body.(type) {
	case event.RunStart:
		p.startSpinner()
	case event.TextDelta:
		p.showText(body.Text)
	case event.ThinkingDelta:
		if p.Verbose {
			p.writePiece(&p.Log, text.Printable(body.Text), Dim)
		}
	case event.Message:
		p.showMessage(body)
	case event.Retry:
		if e.Caller == "" {
			p.reply = nil
		}
	}

	for _, line := range p.Log.Describe(e, p.Verbose) {
		p.line(line)
	}
}

// showText renders Markdown on a terminal that can show it. Any other gets the text as it is.
func (p *Printer) showText(piece string) {
	switch {
	case !p.streamsAnswer():
	case p.Out.Live:
		if p.reply == nil {
			p.reply = NewReply(p.Out)
		}
		p.writeReply(p.reply.Add(piece))
	default:
		p.writePiece(&p.Out, text.Printable(strings.ReplaceAll(piece, "\r", "")), Plain)
	}
}

func (p *Printer) writeReply(lines []string) {
	if len(lines) > 0 {
		p.endLine()
		p.write(&p.Out, strings.Join(lines, "\n")+"\n")
	}
}

func (p *Printer) endReply() {
	if p.reply != nil {
		p.writeReply(p.reply.End())
		p.reply = nil
	}
	p.endLine()
}

// showMessage logs what the model said along with its calls, unless that has been streamed.
func (p *Printer) showMessage(message event.Message) {
	commentsOnCalls := len(message.Calls) > 0 && message.Text != ""
	if commentsOnCalls && !p.streamsAnswer() {
		p.line(text.Printable(strings.TrimSpace(message.Text)))
	}
	if !message.Partial {
		p.endReply()
	}
}

func (p *Printer) showResult(result *event.Result) {
	if p.Format == FormatText && !p.streamsAnswer() {
		p.showAnswer(result)
	}
	if result.Message != "" {
		p.line(p.Log.Paint(Red, "bamboo: ") + text.Printable(result.Message))
	}
	if result.Stats != nil {
		p.line(statsTable(result.Stats))
	}
	if p.showsProgress() && result.Usage.Total() > 0 {
		p.line(p.Log.Paint(Dim, closingLine(result)))
	}
}

func (p *Printer) showAnswer(result *event.Result) {
	answer := result.Text
	if p.Structured {
		answer = string(result.Output)
	}
	if answer == "" {
		return
	}
	if p.Out.Live && !isJSON(answer) {
		p.reply = NewReply(p.Out)
		p.writeReply(p.reply.Add(answer))
		p.endReply()
		return
	}
	answer = strings.TrimSuffix(answer, "\n")
	p.write(&p.Out, p.Out.Safe(answer)+"\n")
}

// writePiece writes part of a line that is still streaming.
func (p *Printer) writePiece(to *Stream, content string, style Style) {
	if content == "" {
		return
	}
	if p.open != to {
		p.endLine()
	}

	if strings.HasSuffix(content, "\n") {
		p.open = nil
	} else {
		p.open = to
	}
	p.write(to, to.Paint(style, content))
}

// line writes a whole line to the log.
func (p *Printer) line(content string) {
	p.endLine()
	p.write(&p.Log, content+"\n")
}

// endLine finishes the line that is streaming, if there is one.
func (p *Printer) endLine() {
	if p.open != nil {
		p.write(p.open, "\n")
		p.open = nil
	}
}

// write writes to Out or to Log.
func (p *Printer) write(to *Stream, content string) {
	p.eraseSpinner()
	if to == &p.Out {
		p.writeOut(content)
	} else {
		p.writeLog(content)
	}
}

func (p *Printer) writeOut(content string) {
	if p.outBroken {
		return
	}
	if _, err := io.WriteString(&p.Out, content); err != nil {
		p.outBroken = true
		p.Failed(fmt.Errorf("cannot write the output: %w", err))
	}
}

func (p *Printer) writeLog(content string) {
	if p.asking {
		p.held.WriteString(content)
		return
	}
	if p.ci.active {
		content = p.ci.take(content)
	}
	_, _ = io.WriteString(&p.Log, content) // Losing the log is no reason to stop a run.
}
