package ui

import (
	"fmt"
	"io"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/bamboo/bamboo/internal/text"
)

const frameTime = 100 * time.Millisecond

// spinner is the one line that a printer redraws. It is guarded by the printer's mutex.
type spinner struct {
	timer   *time.Timer // nil when stopped
	started time.Time
	drawn   bool
	label   func() string // if set, says what is going on
}

// Frame returns a spinner's look at some age.
func Frame(age time.Duration) string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return string(frames[age/frameTime%time.Duration(len(frames))])
}

func (p *Printer) startSpinner() {
	if p.Log.Live && p.spinner.timer == nil {
		p.spinner.started, p.spinner.timer = time.Now(), time.AfterFunc(frameTime, p.spin)
	}
}

func (p *Printer) stopSpinner() {
	if p.spinner.timer != nil {
		p.spinner.timer.Stop()
		p.spinner.timer = nil
	}
	p.eraseSpinner()
}

func (p *Printer) spin() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.spinner.timer == nil {
		return
	}
	p.spinner.timer.Reset(frameTime)
	if p.open != nil || p.asking {
		return
	}
	doing := "thinking"
	if len(p.running) > 0 {
		doing = text.OneLine(p.running[0].Name) + " " + Subject(p.running[0].Input)
	}
	if len(p.running) > 1 {
		doing = fmt.Sprintf("%d calls: %s", len(p.running), doing)
	}
	if p.spinner.label != nil {
		doing = p.spinner.label()
	}
	age := time.Since(p.spinner.started)
	line := fmt.Sprintf("%s %s %s", Frame(age), age.Truncate(time.Second), doing)
	_, _ = io.WriteString(p.Log, "\r"+p.Log.Paint(Dim, ansi.Truncate(line, p.Log.Width()-1, "…"))+ansi.EraseLineRight)
	p.spinner.drawn = true
}

func (p *Printer) eraseSpinner() {
	if p.spinner.drawn {
		_, _ = io.WriteString(p.Log, "\r"+ansi.EraseLineRight)
		p.spinner.drawn = false
	}
}
