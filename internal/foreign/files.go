package foreign

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/bamboo/bamboo/internal/paths"
)

// These bound a search for Markdown files, which follows links and so may go round in circles.
const (
	maxSearchDepth   = 5
	maxSearchFolders = 2000
)

// areDistinctFiles reports whether both paths exist, and neither is a link to the other.
func areDistinctFiles(a, b string) bool {
	return paths.Exists(a) && paths.Exists(b) && paths.Real("", a) != paths.Real("", b)
}

// firstFile returns the first of the paths that is a regular file.
func firstFile(candidates ...string) (string, bool) {
	for _, path := range candidates {
		if paths.IsRegularFile(path) {
			return path, true
		}
	}
	return "", false
}

func isMarkdown(path string) bool {
	return strings.EqualFold(filepath.Ext(path), ".md")
}

// fileSearch looks for files under a folder, breadth first and through links.
type fileSearch struct {
	// matches is given the name of each regular file.
	matches func(name string) bool
	// stopAtMatch leaves out the folders below one that has a match.
	stopAtMatch bool
}

func markdownFiles(dir string) []string {
	return fileSearch{matches: isMarkdown}.under(dir)
}

func (s fileSearch) under(root string) []string {
	type folder struct {
		path  string
		depth int
	}

	var found []string
	queue := []folder{{path: root}}
	for i := 0; i < len(queue) && i < maxSearchFolders; i++ {
		current := queue[i]
		files, subfolders := s.list(current.path)
		found = append(found, files...)

		if current.depth == maxSearchDepth || (s.stopAtMatch && len(files) > 0) {
			continue
		}
		for _, path := range subfolders {
			queue = append(queue, folder{path: path, depth: current.depth + 1})
		}
	}
	return found
}

// list returns the files of one folder that match, and the folders in it that are worth searching.
func (s fileSearch) list(dir string) (files, subfolders []string) {
	entries, _ := os.ReadDir(dir) // The folder is usually absent.
	for _, entry := range entries {
		name := entry.Name()
		path := filepath.Join(dir, name)
		info, err := os.Stat(path)
		if err != nil {
			continue
		}

		switch {
		case info.Mode().IsRegular() && s.matches(name):
			files = append(files, path)
		case info.IsDir() && name != ".git" && name != "node_modules":
			subfolders = append(subfolders, path)
		}
	}
	return files, subfolders
}

// wrongTypeError reports a value of the wrong type in a JSON file. The rest of the file has been read.
type wrongTypeError struct {
	line     int
	field    string
	jsonType string
}

func (e *wrongTypeError) Error() string {
	return fmt.Sprintf("line %d: %s cannot be a JSON %s", e.line, e.field, e.jsonType)
}

func isWrongType(err error) bool {
	_, ok := errors.AsType[*wrongTypeError](err)
	return ok
}

// readJSON reads a file that may have comments and trailing commas, or be empty. With a [wrongTypeError], it also
// returns what it could read.
func readJSON[T any](path string) (T, error) {
	var value T
	content, err := paths.ReadText(path, maxFileSize)
	if err != nil {
		return value, err
	}
	if strings.TrimSpace(content) == "" {
		return value, nil
	}

	// The line feed ends a comment on the last line.
	data, err := hujson.Standardize([]byte(content + "\n"))
	if err != nil {
		fault := errors.New("not valid JSON: " + strings.TrimPrefix(err.Error(), "hujson: "))
		return value, &paths.FileError{Path: path, Err: fault}
	}

	err = json.Unmarshal(data, &value)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		fault := &wrongTypeError{
			line:     1 + strings.Count(string(data[:wrong.Offset]), "\n"),
			field:    strings.ToLower(wrong.Field),
			jsonType: wrong.Value,
		}
		return value, &paths.FileError{Path: path, Err: fault}
	}
	return value, err
}
