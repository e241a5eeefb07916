//go:build unix

package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// Keys, as a terminal sends them.
const (
	ctrlC      = "\x03"
	ctrlD      = "\x04"
	ctrlG      = "\x07"
	ctrlL      = "\x0c"
	ctrlO      = "\x0f"
	ctrlR      = "\x12"
	ctrlU      = "\x15"
	ctrlY      = "\x19"
	ctrlZ      = "\x1a"
	backspace  = "\x7f"
	escape     = "\x1b[27u" // which, unlike a lone ESC, cannot run into the next key
	shiftTab   = "\x1b[Z"
	arrowDown  = "\x1b[B"
	arrowUp    = "\x1b[A"
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
)

// terminal is bamboo in a pseudo-terminal.
type terminal struct {
	t   testing.TB
	cmd *exec.Cmd
	pty *os.File
	// matched is how much of the text has been matched already.
	matched int

	mu  sync.Mutex
	raw strings.Builder
	// emulator knows what all the output has left on the screen.
	emulator *vt.Emulator
}

func (r *rig) terminal(args ...string) *terminal {
	return r.inTerminal(r.command(args...))
}

func (r *rig) inTerminal(cmd *exec.Cmd) *terminal {
	const rows, columns = 24, 60
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: rows, Cols: columns})
	must(r.t, err)
	term := &terminal{t: r.t, cmd: cmd, pty: tty, emulator: vt.NewEmulator(columns, rows)}
	r.t.Cleanup(func() {
		_ = tty.Close()
		_ = term.emulator.InputPipe().(io.Closer).Close()
	})

	go func() { _, _ = io.Copy(term, tty) }()
	go func() { _, _ = io.Copy(io.Discard, term.emulator) }() // Its answers to queries are not passed on.
	return term
}

// repl starts a conversation, and waits until it has a model.
func (r *rig) repl(args ...string) *terminal {
	r.t.Helper()
	term := r.terminal(args...)
	term.shows("", "% context")
	return term
}

// Write takes what bamboo prints.
func (term *terminal) Write(printed []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.raw.Write(printed)
	return term.emulator.Write(printed)
}

// screen returns the rows that are in view.
func (term *terminal) screen() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.emulator.String()
}

// words returns what a person could scroll through, with each run of spaces and line ends as one space.
func (term *terminal) words() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	var all strings.Builder
	for _, line := range term.emulator.Scrollback().Lines() {
		all.WriteString(line.String() + "\n")
	}
	return strings.Join(strings.Fields(all.String()+term.emulator.String()), " ") + " "
}

// shows types keys, and waits until the words hold all the texts at once.
func (term *terminal) shows(keys string, wants ...string) {
	term.t.Helper()
	fmt.Fprint(term.pty, keys)
	missing := ""
	err := eventually(func() bool {
		words := term.words()
		for _, missing = range wants {
			if !strings.Contains(words, missing) {
				return false
			}
		}
		return true
	})
	if err != nil {
		term.t.Fatalf("after %q, no %q in:\n%s", keys, missing, term.screen())
	}
}

// hides types keys, and waits until a text has gone from the screen.
func (term *terminal) hides(keys, unwanted string) {
	term.t.Helper()
	fmt.Fprint(term.pty, keys)
	if err := eventually(func() bool { return !strings.Contains(term.screen(), unwanted) }); err != nil {
		term.t.Fatalf("after %q, there is still %q in:\n%s", keys, unwanted, term.screen())
	}
}

// finishes is shows, and then waits until nothing is under way.
func (term *terminal) finishes(keys string, wants ...string) {
	term.t.Helper()
	term.shows(keys, wants...)
	term.hides("", "Esc stops")
}

// emits waits for something in the raw output, such as an escape sequence.
func (term *terminal) emits(want string) {
	term.t.Helper()
	if err := eventually(func() bool { return strings.Contains(term.output(), want) }); err != nil {
		term.t.Fatalf("no %q in %q", want, term.output())
	}
}

func paste(content string) string {
	return pasteStart + content + pasteEnd
}

// output returns all that has been printed, escape sequences included.
func (term *terminal) output() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.raw.String()
}

// unmatched returns the text that follows the last match.
func (term *terminal) unmatched() string {
	return ansi.Strip(term.output())[term.matched:]
}

// then types keys, and waits for each text to be shown in turn.
func (term *terminal) then(keys string, wants ...string) {
	term.t.Helper()
	fmt.Fprint(term.pty, keys)
	for _, want := range wants {
		isShown := func() bool { return strings.Contains(term.unmatched(), want) }
		if err := eventually(isShown); err != nil {
			term.t.Fatalf("after %q, no %q in:\n%s", keys, want, term.unmatched())
		}
		term.matched += strings.Index(term.unmatched(), want) + len(want)
	}
}

func (term *terminal) leave() {
	term.t.Helper()
	term.then(ctrlD, "To resume: bamboo -r ")
	must(term.t, term.cmd.Wait())
}
