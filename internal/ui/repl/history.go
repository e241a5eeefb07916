package repl

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
)

// History is a convenience, and the journal has every request, so failures here are not reported.

// recentHistory is how much of the end of the file is loaded, which keeps the start quick.
const recentHistory = 256_000

type historyEntry struct {
	Version int    `json:"version"`
	Text    string `json:"text"`
}

func historyPath() string { return filepath.Join(paths.Data(), "history.jsonl") }

func loadHistory() (entries []string) {
	f, err := os.Open(historyPath())
	if err != nil {
		return nil
	}
	defer f.Close()
	_, _ = f.Seek(-recentHistory, io.SeekEnd) // a shorter file is read from its start
	data, _ := io.ReadAll(f)
	for line := range bytes.Lines(data) {
		var entry historyEntry
		if json.Unmarshal(line, &entry) == nil && entry.Text != "" {
			entries = append(entries, entry.Text)
		}
	}
	return entries
}

func saveHistory(line string) {
	if len(line) > recentHistory/10 || os.MkdirAll(paths.Data(), 0o700) != nil {
		return
	}
	if f, err := os.OpenFile(historyPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err == nil {
		_, _ = f.Write(append(llm.JSON(historyEntry{1, line}), '\n'))
		_ = f.Close()
	}
}
