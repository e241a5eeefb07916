package sandbox

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/proc"
)

// Each command has a socket of its own, and gob would describe and compile its types again for each. So a command
// has the form below, and the reports on it are JSON. All else that bamboo and the launcher say is gob.

// report is what the launcher says: that it is ready, that a command has started, or that it has ended.
type report struct {
	Error string
	PID   int // of a command that has started
	Code  int // of a command that has ended
}

// decoder reads gob or JSON.
type decoder interface{ Decode(into any) error }

// receiveReport waits for the launcher's next report. One that tells of a failure is an error.
func receiveReport(from decoder) (report, error) {
	var received report
	if err := from.Decode(&received); err != nil {
		return report{}, fmt.Errorf("the sandbox has stopped: %w", err)
	}
	if received.Error != "" {
		return report{}, errors.New(received.Error)
	}
	return received, nil
}

// commandHeader goes before the strings of a command, which are its folder, its arguments and its environment. They
// travel as they are, since JSON would lose whatever is not UTF-8.
type commandHeader struct {
	Arguments uint32
	Variables uint32
	Terminal  bool
}

// sendCommand writes the header, the length of each string, and then the strings.
func sendCommand(to io.Writer, c proc.Command) error {
	header := commandHeader{Arguments: uint32(len(c.Argv)), Variables: uint32(len(c.Env)), Terminal: c.Terminal}
	message, err := binary.Append(nil, binary.NativeEndian, header)
	if err != nil {
		return err
	}

	all := slices.Concat([]string{c.Dir}, c.Argv, c.Env)
	for _, s := range all {
		message = binary.NativeEndian.AppendUint32(message, uint32(len(s)))
	}
	message = append(message, strings.Join(all, "")...)
	_, err = to.Write(message)
	return err
}

func receiveCommand(from io.Reader) (proc.Command, error) {
	from = bufio.NewReader(from)
	var header commandHeader
	if err := binary.Read(from, binary.NativeEndian, &header); err != nil {
		return proc.Command{}, err
	}
	lengths := make([]uint32, 1+header.Arguments+header.Variables)
	if err := binary.Read(from, binary.NativeEndian, lengths); err != nil {
		return proc.Command{}, err
	}

	all := make([]string, len(lengths))
	for i, length := range lengths {
		content := make([]byte, length)
		if _, err := io.ReadFull(from, content); err != nil {
			return proc.Command{}, err
		}
		all[i] = string(content)
	}

	firstVariable := 1 + header.Arguments
	return proc.Command{
		Dir:      all[0],
		Argv:     all[1:firstVariable],
		Env:      all[firstVariable:],
		Terminal: header.Terminal,
	}, nil
}
