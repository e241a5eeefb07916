//go:build unix

package ui

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// openTerminal returns a terminal, and the end at which what is written to it can be read.
func openTerminal(t *testing.T) (terminal, screen *os.File) {
	t.Helper()
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		terminal.Close()
		screen.Close()
	})
	return terminal, screen
}

func openPipe(t *testing.T) *os.File {
	t.Helper()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		writer.Close()
		reader.Close()
	})
	return writer
}

func TestIsTerminal(t *testing.T) {
	terminal, _ := openTerminal(t)
	if !IsTerminal(terminal) {
		t.Error("a terminal is not taken for one")
	}
	if IsTerminal(openPipe(t)) {
		t.Error("a pipe is taken for a terminal")
	}

	null, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer null.Close()
	if IsTerminal(null) {
		t.Error("the null device is taken for a terminal")
	}
}

func TestColorFollowsTheFlagThenTheEnvironment(t *testing.T) {
	terminal, _ := openTerminal(t)
	pipe := openPipe(t)
	for _, c := range []struct {
		flag       string
		env        string
		onTerminal bool
		onPipe     bool
	}{
		{flag: "auto", onTerminal: true},
		{flag: "auto", env: "NO_COLOR=1"},
		{flag: "auto", env: "CLICOLOR=0"},
		{flag: "auto", env: "TERM=dumb"},
		{flag: "auto", env: "CLICOLOR_FORCE=0", onTerminal: true},
		{flag: "auto", env: "CLICOLOR_FORCE=1", onTerminal: true, onPipe: true},
		{flag: "auto", env: "CLICOLOR_FORCE=1 NO_COLOR=1"},
		{flag: "always", env: "NO_COLOR=1 TERM=dumb", onTerminal: true, onPipe: true},
		{flag: "never", env: "CLICOLOR_FORCE=1"},
	} {
		t.Run(c.flag+" "+c.env, func(t *testing.T) {
			for entry := range strings.FieldsSeq("TERM=xterm NO_COLOR= CLICOLOR= CLICOLOR_FORCE= " + c.env) {
				name, value, _ := strings.Cut(entry, "=")
				t.Setenv(name, value)
			}
			isPainted := func(f *os.File) bool { return NewStream(f, c.flag).Paint(Red, "x") != "x" }
			if got := isPainted(terminal); got != c.onTerminal {
				t.Errorf("colour on a terminal is %v", got)
			}
			if got := isPainted(pipe); got != c.onPipe {
				t.Errorf("colour on a pipe is %v", got)
			}
		})
	}
}

func TestWidthFollowsTheTerminal(t *testing.T) {
	terminal, _ := openTerminal(t)
	stream := NewStream(terminal, "auto")
	for columns, want := range map[uint16]int{0: logWidth, 40: 40, 200: 200} {
		if err := pty.Setsize(terminal, &pty.Winsize{Rows: 24, Cols: columns}); err != nil {
			t.Fatal(err)
		}
		if got := stream.Width(); got != want {
			t.Errorf("with %d columns the width is %d, want %d", columns, got, want)
		}
	}
	if got := NewStream(openPipe(t), "auto").Width(); got != logWidth {
		t.Errorf("the width of a pipe is %d", got)
	}
}

func TestTheTerminalIsNotQueried(t *testing.T) {
	terminal, screen := openTerminal(t)
	stream := NewStream(terminal, "always")
	fmt.Fprintln(stream, stream.Paint(Accent, "first"))

	got, err := bufio.NewReader(screen).ReadString('\n')
	if want := "\x1b[35mfirst\x1b[m\r\n"; err != nil || got != want {
		t.Errorf("the terminal got %q, %v; want %q", got, err, want)
	}
}
