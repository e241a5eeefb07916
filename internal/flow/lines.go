package flow

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
	"time"
)

// lockWait is how long another process is given to let go of a run's state or a batch's results.
const lockWait = 500 * time.Millisecond

// lineVisitor is given a line with its ending, and the place in the file at which it starts.
type lineVisitor func(line []byte, offset int64) error

// readForAppending visits each line of a file of JSON Lines, and leaves the file ready to be appended to.
//
// A kill may have left the last line unfinished. That line is cut off, but only if it starts as ours do, with
// linePrefix, since the file may be something else that must not be harmed.
func readForAppending(file *os.File, linePrefix string, visit lineVisitor) error {
	rest, offset, err := visitEndedLines(file, visit)
	if err != nil {
		return err
	}
	return mendLastLine(file, rest, offset, linePrefix, visit)
}

// readWholeLines visits the same lines as [readForAppending], and changes nothing.
func readWholeLines(file io.Reader, linePrefix string, visit lineVisitor) error {
	rest, offset, err := visitEndedLines(file, visit)
	if err != nil || isUnfinished(rest, linePrefix) {
		return err
	}
	return visit(rest, offset)
}

// visitEndedLines returns what follows the last newline, and where that starts.
func visitEndedLines(file io.Reader, visit lineVisitor) (rest []byte, offset int64, err error) {
	reader := bufio.NewReader(file)
	for {
		line, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return line, offset, nil
		}
		if err != nil {
			return nil, 0, err
		}
		if err := visit(line, offset); err != nil {
			return nil, 0, err
		}
		offset += int64(len(line))
	}
}

// isUnfinished reports whether a last line is empty, or is one of ours that a kill has cut short.
func isUnfinished(line []byte, linePrefix string) bool {
	startsAsOurs := strings.HasPrefix(string(line), linePrefix) || strings.HasPrefix(linePrefix, string(line))
	return startsAsOurs && !json.Valid(line)
}

// mendLastLine cuts off or ends whatever follows the file's last newline, which is usually nothing.
func mendLastLine(file *os.File, line []byte, offset int64, linePrefix string, visit lineVisitor) error {
	if isUnfinished(line, linePrefix) {
		if _, err := file.Seek(offset, io.SeekStart); err != nil {
			return err
		}
		return file.Truncate(offset)
	}

	if err := visit(line, offset); err != nil {
		return err
	}
	_, err := file.WriteString("\n")
	return err
}
