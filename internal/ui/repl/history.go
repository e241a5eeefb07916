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

const (
	historyVersion = 1
	// loadedHistorySize is how much of the end of the file is loaded, which keeps the start quick.
	loadedHistorySize = 256_000
	// maxHistoryEntry keeps one long paste from crowding out all that came before it.
	maxHistoryEntry = loadedHistorySize / 10
)

type historyEntry struct {
	Version int    `json:"version"`
	Text    string `json:"text"`
}

func historyPath() string {
	return filepath.Join(paths.Data(), "history.jsonl")
}

// loadHistory returns the latest entries, oldest first.
func loadHistory() []string {
	file, err := os.Open(historyPath())
	if err != nil {
		return nil
	}
	defer file.Close()

	_, _ = file.Seek(-loadedHistorySize, io.SeekEnd) // a shorter file is read from its start
	data, _ := io.ReadAll(file)

	var entries []string
	for line := range bytes.Lines(data) {
		var entry historyEntry
		if err := json.Unmarshal(line, &entry); err == nil && entry.Text != "" {
			entries = append(entries, entry.Text)
		}
	}
	return entries
}

func saveHistory(line string) {
	if len(line) > maxHistoryEntry {
		return
	}
	if err := os.MkdirAll(paths.Data(), 0o700); err != nil {
		return
	}
	file, err := os.OpenFile(historyPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return
	}
	defer file.Close()

	entry := llm.JSON(historyEntry{Version: historyVersion, Text: line})
	_, _ = file.Write(append(entry, '\n'))
}
