package knowledge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
)

const pdfTimeout = time.Minute

// pdfText has pdftotext extract the text of a PDF. The PDF may come from anyone, so the program is confined
// as the agent's commands are.
func (b *Base) pdfText(ctx context.Context, data []byte) (string, error) {
	program, err := exec.LookPath("pdftotext")
	if err != nil {
		return "", errors.New("a PDF needs pdftotext; install poppler")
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
	// WriteAt leaves the offset at the start, where the program begins to read.
	if _, err := input.WriteAt(data, 0); err != nil {
		return "", err
	}

	command := proc.Command{
		Argv: []string{program, "-layout", "-enc", "UTF-8", "-", "-"},
		Dir:  b.Workspace,
		Env:  []string{"LANG=C.UTF-8"},
	}
	process, err := b.Runner().Start(command, proc.Files{input, output, nil})
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, pdfTimeout)
	defer cancel()
	stopWatching := context.AfterFunc(ctx, process.Stop)
	defer stopWatching()
	if code := process.Wait(); code != 0 {
		return "", fmt.Errorf("pdftotext could not read it in %s (exit code %d)", pdfTimeout, code)
	}

	extracted, err := paths.ReadFile(output.Name(), maxTextBytes)
	if err != nil {
		return "", err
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
