package profile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
)

// ErrExists and ErrAbsent report that an entry is not as an edit expects.
var (
	ErrExists = errors.New("it is already there")
	ErrAbsent = errors.New("it is not there")
)

// SetEntry adds the entry section.name, given as JSON, to a config file, or removes it if value is nil.
// Every other line stays as it is, and nothing is written unless the result is a valid profile.
func SetEntry(path, section, name string, value []byte) error {
	data, err := paths.ReadFile(path, maxFileSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	l, err := parseLayer(path, data)
	if err != nil {
		return err
	}
	source, _ := normalise(path, data) // parseLayer has done so
	if source != "" && !strings.HasSuffix(source, "\n") {
		source += "\n"
	}
	lines := slices.Collect(strings.Lines(source))
	heading, entries := child(l.root, section)
	key, _ := child(entries, name)
	switch {
	case value == nil && key == nil:
		return ErrAbsent
	case value != nil && key != nil:
		return ErrExists
	case l.root != nil && l.root.Style == yaml.FlowStyle, entries != nil && entries.Style == yaml.FlowStyle:
		return fmt.Errorf("%s has %s between braces, which is left for you to edit; or put each entry on a line of its own", path, section)
	case value == nil:
		end := key.Line
		for i := key.Line; i < len(lines) && (strings.TrimSpace(lines[i]) == "" || strings.HasPrefix(lines[i], strings.Repeat(" ", key.Column))); i++ {
			if strings.TrimSpace(lines[i]) != "" {
				end = i + 1
			}
		}
		lines = slices.Delete(lines, key.Line-1, end)
	default:
		written, err := ToYAML(llm.JSON(map[string]json.RawMessage{name: value}))
		if err != nil {
			return err
		}
		indent, at := "  ", len(lines)+1
		if heading == nil {
			lines = append(lines, section+":\n")
		} else if at = heading.Line; len(entries.Content) > 0 {
			indent = strings.Repeat(" ", entries.Content[0].Column-1)
		}
		lines = slices.Insert(lines, at, indent+strings.ReplaceAll(strings.TrimSuffix(written, "\n"), "\n", "\n"+indent)+"\n")
	}
	edited := strings.Join(lines, "")
	if strings.Contains(string(data), "\r\n") {
		edited = strings.ReplaceAll(edited, "\n", "\r\n")
	}
	if l, err = parseLayer(path, []byte(edited)); err != nil {
		return err
	}
	l.inert = true
	if err := l.applyTo(&Profile{}); err != nil {
		return err
	}
	return replaceFile(paths.Real("", path), []byte(edited))
}

// child finds a key of a mapping, which may be nil, and its value.
func child(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for i := 0; mapping != nil && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return mapping.Content[i], mapping.Content[i+1]
		}
	}
	return nil, nil
}

// replaceFile keeps the mode of a file that the user owns. A new one is private, as it may hold a key.
func replaceFile(path string, data []byte) error {
	info, absent := os.Stat(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := paths.WriteDurably(path, data); err != nil || absent != nil {
		return err
	}
	return os.Chmod(path, info.Mode())
}
