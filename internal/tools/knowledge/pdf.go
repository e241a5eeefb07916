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

const pdfTime = time.Minute

// pdfText has pdftotext read a PDF. That may be anyone's, so it runs as commands do.
func (b *Base) pdfText(ctx context.Context, data []byte) (string, error) {
	program, err := exec.LookPath("pdftotext")
	if err != nil {
		return "", errors.New("a PDF needs pdftotext; install poppler")
	}
	var files proc.Files
	for i := range 2 {
		if files[i], err = os.CreateTemp("", "bamboo-pdf"); err != nil {
			return "", err
		}
		defer os.Remove(files[i].Name())
		defer files[i].Close()
	}
	if _, err := files[0].WriteAt(data, 0); err != nil {
		return "", err
	}
	p, err := b.Runner().Start(proc.Command{Argv: []string{program, "-layout", "-enc", "UTF-8", "-", "-"}, Dir: b.Workspace, Env: []string{"LANG=C.UTF-8"}}, files)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, pdfTime)
	defer cancel()
	defer context.AfterFunc(ctx, p.Stop)()
	if code := p.Wait(); code != 0 {
		return "", fmt.Errorf("pdftotext could not read it in %s (exit code %d)", pdfTime, code)
	}
	content, err := paths.ReadFile(files[1].Name(), maxText)
	if err == nil && strings.TrimSpace(string(content)) == "" {
		err = errors.New("it holds no text; a scan needs OCR first")
	}
	return string(content), err
}
