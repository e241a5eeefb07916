package tools

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	// spillLifetime is how long the whole text of a trimmed result is kept.
	spillLifetime = 7 * 24 * time.Hour
	// noticeRoom is fixed, so that a result is cut at the same place on every machine.
	noticeRoom = 250
)

// Trim shortens a result to about limit bytes, keeping both ends. The whole is saved to a file in
// dir, which the notice in the middle names.
func Trim(result string, limit int, dir string) string {
	if len(result) <= limit {
		return result
	}
	rest := "run it again with a filter to see them"
	if path, err := spill(result, dir); err != nil {
		rest += " (they could not be saved: " + paths.Cause(err).Error() + ")"
	} else {
		rest = "read or search them in " + path
	}
	head, tail := text.Ends(result, max(limit-noticeRoom, limit/2))
	cut := result[len(head) : len(result)-len(tail)]
	return fmt.Sprintf("%s\n[%s, %s, cut here; %s]\n%s",
		strings.TrimSuffix(head, "\n"), text.Count(strings.Count(cut, "\n"), "line"), text.Size(len(cut)), rest, tail)
}

// Trimmed is what can be told of a result from its trimmed form.
type Trimmed struct {
	Head, Tail []string
	Lines      int
}

// Untrim takes apart a result of [Trim]. It returns nil for one that was not cut.
func Untrim(result string) *Trimmed {
	lines := strings.Split(result, "\n")
	for i, line := range lines {
		var cut int
		if !strings.Contains(line, ", cut here; ") {
			continue
		} else if _, err := fmt.Sscanf(line, "[%d line", &cut); err == nil {
			return &Trimmed{lines[:i], lines[i+1:], len(lines) - 1 + cut}
		}
	}
	return nil
}

// spill names the file after its content, so that the same output gives the same result.
func spill(content, dir string) (string, error) {
	old, _ := os.ReadDir(dir) // tidying is optional
	for _, entry := range old {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > spillLifetime {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	sum := sha256.Sum256([]byte(content))
	path := filepath.Join(dir, fmt.Sprintf("%x.txt", sum[:8]))
	return path, paths.WriteFile(path, []byte(content))
}
