package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// FrameTime is how long each frame of a spinner is shown.
const FrameTime = 100 * time.Millisecond

// spinner is the last few lines, which a printer redraws. It is guarded by the printer's mutex.
type spinner struct {
	timer   *time.Timer // nil when stopped
	started time.Time
	drawn   []string      // the lines that are on the screen
	label   func() string // if set, it says what is going on, in place of the running calls
}

// SpinnerFrame returns a spinner's look at some age.
func SpinnerFrame(age time.Duration) string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	framesShown := int64(age / FrameTime)
	return string(frames[framesShown%int64(len(frames))])
}

func (p *Printer) startSpinner() {
	if !p.Log.Live || p.spinner.timer != nil {
		return
	}
	p.spinner.started = time.Now()
	p.spinner.timer = time.AfterFunc(FrameTime, p.drawSpinner)
}

func (p *Printer) stopSpinner() {
	if p.spinner.timer != nil {
		p.spinner.timer.Stop()
		p.spinner.timer = nil
	}
	p.eraseSpinner()
}

// drawSpinner runs on the timer's goroutine, so unlike the spinner's other methods it takes the mutex itself.
func (p *Printer) drawSpinner() {
	p.mu.Lock()
	defer p.mu.Unlock()

	if p.spinner.timer == nil {
		return
	}
	p.spinner.timer.Reset(FrameTime)

	lineIsInUse := p.open != nil || p.asking
	if lineIsInUse {
		return
	}

	lines := p.spinnerLines()
	_, _ = io.WriteString(p.Log, p.spinnerEraser()+strings.Join(lines, "\n"))
	p.spinner.drawn = lines
}

// spinnerLines shows the text that is still streaming and the calls under way, above a line that always moves.
func (p *Printer) spinnerLines() []string {
	width := p.Log.Width() - 1
	height := p.Log.Height() / 4

	var preview []string
	if p.reply != nil {
		preview = LastLines(p.reply.Preview(), height)
	}
	doing := p.activity.Doing()
	if p.spinner.label != nil {
		doing = p.spinner.label()
	}
	age := time.Since(p.spinner.started)
	moving := p.Log.Paint(Dim, fmt.Sprintf("%s %s %s", SpinnerFrame(age), age.Truncate(time.Second), doing))

	lines := slices.Concat(preview, p.activity.Lines(p.Log, width, height), []string{moving})
	for i, line := range lines {
		lines[i] = ansi.Truncate(ExpandTabs(line), width, "…")
	}
	return lines
}

// spinnerEraser returns what erases the rows from the last upwards, and leaves the cursor at the start of the first.
func (p *Printer) spinnerEraser() string {
	rows := len(p.spinner.drawn) + RowsAdded(p.spinner.drawn, p.Log.Width())
	return "\r" + ansi.EraseLineRight + strings.Repeat(ansi.CursorUp(1)+ansi.EraseLineRight, max(rows-1, 0))
}

func (p *Printer) eraseSpinner() {
	if len(p.spinner.drawn) > 0 {
		_, _ = io.WriteString(p.Log, p.spinnerEraser())
		p.spinner.drawn = nil
	}
}
