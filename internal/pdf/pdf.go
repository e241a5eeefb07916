// Package pdf extracts the text of PDFs, through poppler's pdftotext.
package pdf

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
)

const (
	// Signature is what a PDF starts with.
	Signature = "%PDF-"
	// MaxFileBytes is the size of the largest PDF that is read.
	MaxFileBytes = 100_000_000

	maxTextBytes      = 10_000_000
	maxComplaintBytes = 300
	timeout           = time.Minute
)

// Text returns the text of a PDF, with a form feed after each page. The PDF may come from anyone, so the runner
// should confine the program, which runs in dir.
func Text(ctx context.Context, runner proc.Runner, dir string, data []byte) (string, error) {
	program, err := exec.LookPath("pdftotext")
	if err != nil {
		return "", errors.New("a PDF needs pdftotext; install poppler (the package poppler-utils on Linux)")
	}

	input, err := os.CreateTemp("", "bamboo-pdf")
	if err != nil {
		return "", err
	}
	defer discard(input)
	output, err := os.CreateTemp("", "bamboo-pdf")
	if err != nil {
		return "", err
	}
	defer discard(output)
	complaints, err := os.CreateTemp("", "bamboo-pdf")
	if err != nil {
		return "", err
	}
	defer discard(complaints)
	// WriteAt leaves the offset at the start, where the program begins to read.
	if _, err := input.WriteAt(data, 0); err != nil {
		return "", err
	}

	command := proc.Command{
		Argv: []string{program, "-layout", "-enc", "UTF-8", "-", "-"},
		Dir:  dir,
		Env:  []string{"LANG=C.UTF-8"},
	}
	process, err := runner.Start(command, proc.Files{input, output, complaints})
	if err != nil {
		return "", fmt.Errorf("pdftotext could not be started: %w", err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it took more than %s", timeout))
	defer cancel()
	stopWatching := context.AfterFunc(ctx, process.Stop)
	defer stopWatching()
	code := process.Wait()
	if ctx.Err() != nil {
		return "", fmt.Errorf("pdftotext was stopped: %w", context.Cause(ctx))
	}
	if code != 0 {
		said, _ := paths.ReadAll(io.NewSectionReader(complaints, 0, maxComplaintBytes), maxComplaintBytes)
		return "", fmt.Errorf("pdftotext could not read it (exit code %d): %s", code, strings.TrimSpace(string(said)))
	}

	extracted, err := paths.ReadFile(output.Name(), maxTextBytes)
	if err != nil {
		return "", fmt.Errorf("its text cannot be used, since %w", paths.Fault(output.Name(), err))
	}
	content := string(extracted)
	if strings.TrimSpace(content) == "" {
		return "", errors.New("it holds no text; a scan needs OCR first")
	}
	return content, nil
}

// discard closes and deletes a temporary file.
func discard(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
}
