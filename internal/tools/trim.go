package tools

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/event"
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
// dir, which the notice in the middle names. The cut is nil if the result is short enough as it is.
func Trim(result string, limit int, dir string) (string, *event.Cut) {
	if len(result) <= limit {
		return result, nil
	}
	path, err := spill(result, dir)
	advice := "read or search them in " + path
	if err != nil {
		advice = "run it again with a filter to see them (they could not be saved: " + paths.Cause(err).Error() + ")"
	}

	head, tail := text.Ends(result, max(limit-noticeRoom, limit/2))
	removed := result[len(head) : len(result)-len(tail)]
	head = strings.TrimSuffix(head, "\n")
	cut := &event.Cut{At: strings.Count(head, "\n") + 1, Lines: strings.Count(removed, "\n")}
	if err == nil {
		cut.File = path
	}
	notice := text.CutHere.With(text.Count(cut.Lines, "line"), text.Size(len(removed)), advice)
	return head + "\n" + notice + "\n" + tail, cut
}

// SpillDir returns the folder for the long results of a workspace. Each has its own, so that the others' can be hidden.
func SpillDir(workspace string) string { return filepath.Join(allSpills(), shortHash(workspace)) }

func allSpills() string { return paths.Real("", filepath.Join(paths.Cache(), "output")) }

func shortHash(content string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(content))) }

// spill names the file after its content, so that the same output gives the same result.
func spill(content, dir string) (string, error) {
	path := filepath.Join(dir, shortHash(content)+".txt")
	err := paths.WriteFile(path, []byte(content))
	if all := allSpills(); paths.Within(all, dir) {
		removeOldSpills(all)
	}
	return path, err
}

// removeOldSpills only tidies, so it ignores errors, such as the one for a folder that is not empty.
func removeOldSpills(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := entry.Info()
		if entry.IsDir() {
			removeOldSpills(path)
		}
		if err == nil && time.Since(info.ModTime()) > spillLifetime {
			_ = os.Remove(path)
		}
	}
}
