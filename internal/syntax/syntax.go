// Package syntax tells whether a change has broken a JSON, YAML or Go file. Where it cannot be sure, it says nothing.
package syntax

import (
	"path/filepath"
	"strings"

	"github.com/bamboo/bamboo/internal/text"
)

// maxSize is the size of the largest file that is checked.
const maxSize = 1_000_000

// Fault is the first place at which a file does not parse.
type Fault struct {
	Language string
	// Line starts at 1.
	Line int
	// Problem may quote the file.
	Problem string
}

// Broken returns the fault of a file that parsed before a change and does not after it, and otherwise nil.
// Before is empty for a new file.
func Broken(path, before, after string) *Fault {
	if len(before) > maxSize || len(after) > maxSize {
		return nil
	}
	check := checkerFor(path)
	if check == nil {
		return nil
	}

	before = normalise(before)
	after = normalise(after)
	if isBlank(after) {
		return nil
	}
	return check(path, before, after)
}

func checkerFor(path string) func(path, before, after string) *Fault {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".json", ".jsonc", ".ipynb", ".webmanifest":
		return brokenJSON
	case ".yaml", ".yml":
		return brokenYAML
	case ".go":
		return brokenGo
	default:
		return nil
	}
}

// normalise takes out what is a matter of encoding and not of syntax.
func normalise(source string) string {
	source = strings.TrimPrefix(source, "\ufeff")
	return strings.ToValidUTF8(text.LF(source), "x")
}

func isBlank(source string) bool { return strings.TrimSpace(source) == "" }

// lineAt returns the line of the byte at an offset. The end of the file counts as its last line with text.
func lineAt(source string, offset int) int {
	end := len(strings.TrimRight(source, " \t\n"))
	return 1 + strings.Count(source[:max(0, min(offset, end))], "\n")
}
