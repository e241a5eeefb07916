package ui

import (
	"fmt"
	"io"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/bamboo/bamboo/internal/text"
)

// FrameTime is how long each frame of a spinner is shown.
const FrameTime = 100 * time.Millisecond

// spinner is the one line that a printer redraws. It is guarded by the printer's mutex.
type spinner struct {
	timer   *time.Timer // nil when stopped
	started time.Time
	drawn   bool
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

	age := time.Since(p.spinner.started)
	line := fmt.Sprintf("%s %s %s", SpinnerFrame(age), age.Truncate(time.Second), p.activity())
	line = ansi.Truncate(line, p.Log.Width()-1, "…")
	_, _ = io.WriteString(p.Log, "\r"+p.Log.Paint(Dim, line)+ansi.EraseLineRight)
	p.spinner.drawn = true
}

// activity says what the run is waiting for.
func (p *Printer) activity() string {
	if p.spinner.label != nil {
		return p.spinner.label()
	}
	if len(p.running) == 0 {
		return "thinking"
	}

	oldest := text.OneLine(p.running[0].Name) + " " + Subject(p.running[0].Input)
	if len(p.running) == 1 {
		return oldest
	}
	return fmt.Sprintf("%d calls: %s", len(p.running), oldest)
}

func (p *Printer) eraseSpinner() {
	if p.spinner.drawn {
		_, _ = io.WriteString(p.Log, "\r"+ansi.EraseLineRight)
		p.spinner.drawn = false
	}
}
