package shell

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/text"
)

const (
	ctrlC = "\x03"
	ctrlD = "\x04"

	// maxJobInput bounds all that one job is typed, since the policy reads each input in the light of the earlier ones.
	maxJobInput = 1_000_000
)

// keyboard is the open input of a command.
type keyboard struct {
	// file is a pipe, or the controller of a terminal.
	file     *os.File
	terminal bool

	mu    sync.Mutex
	typed []string
	size  int
	// closed is true once a pipe has been given its end.
	closed bool
	// written is closed when the latest input has been written, or cannot be. It is nil until there is one.
	written chan struct{}
}

// send types text without waiting for the command to read it. A pipe has no keys, so there a last Ctrl-D closes it.
func (k *keyboard) send(input string) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.closed {
		return errors.New("the job's input has been closed")
	}
	if k.size+len(input) > maxJobInput {
		return fmt.Errorf("a job takes at most %s of input; use a file, or start a new job", text.Size(maxJobInput))
	}
	if k.terminal {
		if err := checkTerminalLines(strings.Join(k.typed, "") + input); err != nil {
			return err
		}
	} else {
		input, k.closed = strings.CutSuffix(input, ctrlD)
	}
	k.typed = append(k.typed, input)
	k.size += len(input)

	previous := k.written
	written := make(chan struct{})
	k.written = written
	closing := k.closed
	go func() {
		defer close(written)
		if previous != nil {
			<-previous
		}
		_, _ = k.file.WriteString(input) // The command need not read it.
		if closing {
			_ = k.file.Close()
		}
	}()
	return nil
}

// earlier returns what has been typed, call by call.
func (k *keyboard) earlier() []string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Clone(k.typed)
}

// isUnusedPipe reports whether a program that reads its input to the end, as `cat` does, would have got nothing yet.
func (k *keyboard) isUnusedPipe() bool { return !k.terminal && len(k.earlier()) == 0 }

// close also ends a write that the command never reads. A terminal is closed with its output.
func (k *keyboard) close() {
	if k != nil && !k.terminal {
		_ = k.file.Close()
	}
}

// checkTerminalLines refuses a line whose end the terminal driver would drop without a word.
func checkTerminalLines(input string) error {
	longest := 1000
	if runtime.GOOS == "linux" {
		longest = 4000
	}
	endsLine := func(r rune) bool { return strings.ContainsRune("\r\n"+ctrlC+ctrlD, r) }
	for line := range strings.FieldsFuncSeq(input, endsLine) {
		if len(line) > longest {
			return fmt.Errorf("a terminal takes at most %d bytes in a line; break it up, or put it in a file", longest)
		}
	}
	return nil
}

// typeIn gives a job input. Ctrl-C by itself interrupts a job even if that has no terminal.
func (j *job) typeIn(input string) error {
	if input == ctrlC && !j.keyboard.terminal {
		return j.Interrupt()
	}
	return j.keyboard.send(input)
}

// lacksEnter reports whether input stops in the middle of a line.
func lacksEnter(input string) bool { return input != "" && input[len(input)-1] >= ' ' }
