package profile

import (
	"bytes"
	"cmp"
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
//
// The change must be the user's own: if the file is in a .bamboo folder that is trusted or new, the folder is
// trusted afterwards. Several processes may edit one file at once.
func SetEntry(path, section, name string, value []byte) error {
	return editKeepingTrust(path, section, func(e *sectionEditor) error {
		if value == nil {
			return e.remove(name)
		}
		return e.add(name, value)
	})
}

// SetKey gives a top-level key of a config file a string as its value, in the manner of [SetEntry].
func SetKey(path, key, value string) error {
	return editKeepingTrust(path, key, func(e *sectionEditor) error { return e.set(value) })
}

func editKeepingTrust(path, section string, edit func(*sectionEditor) error) error {
	folder := WholePlace(filepath.Dir(path))
	if !folder.isProjectFolder() {
		return editFile(path, section, edit)
	}
	return folder.keepTrust(func() error { return editFile(path, section, edit) })
}

func editFile(path, section string, edit func(*sectionEditor) error) error {
	lock, err := lockFile(path)
	if err != nil {
		return err
	}
	defer lock.Close()

	original, err := paths.ReadFile(path, maxFileSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	editor, err := newSectionEditor(path, original, section)
	if err != nil {
		return err
	}
	if err := edit(editor); err != nil {
		return err
	}

	edited := []byte(strings.Join(editor.lines, ""))
	if bytes.Contains(original, []byte("\r\n")) {
		edited = bytes.ReplaceAll(edited, []byte("\n"), []byte("\r\n"))
	}
	if err := checkProfile(path, edited); err != nil {
		return err
	}
	return replaceFile(paths.Real("", path), edited)
}

// sectionEditor makes one change to a top-level mapping of a YAML file. It works on the lines of the file, because
// encoding the document again would lose its layout.
type sectionEditor struct {
	path    string
	section string
	lines   []string // each ends in a line feed

	root    *yaml.Node // nil if the file is empty
	heading *yaml.Node // the section's key, or nil if the file has no such section
	entries *yaml.Node // the section's value, or nil likewise
}

func newSectionEditor(path string, data []byte, section string) (*sectionEditor, error) {
	source, err := normalise(path, data)
	if err != nil {
		return nil, err
	}
	parsed, err := parseLayer(path, data)
	if err != nil {
		return nil, err
	}
	if source != "" && !strings.HasSuffix(source, "\n") {
		source += "\n"
	}

	heading, entries := findKey(parsed.root, section)
	return &sectionEditor{
		path:    path,
		section: section,
		lines:   slices.Collect(strings.Lines(source)),
		root:    parsed.root,
		heading: heading,
		entries: entries,
	}, nil
}

// set makes a string the whole of the section. A comment on its line stays.
func (e *sectionEditor) set(value string) error {
	if err := e.requireBlockStyle(); err != nil {
		return err
	}
	line, err := ToYAML(llm.JSON(map[string]string{e.section: value}))
	if err != nil {
		return err
	}
	if e.heading == nil {
		e.lines = append(e.lines, line)
		return nil
	}

	if comment := cmp.Or(e.entries.LineComment, e.heading.LineComment); comment != "" {
		line = strings.TrimSuffix(line, "\n") + " " + comment + "\n"
	}
	start, end := e.extent(e.heading)
	e.lines = slices.Replace(e.lines, start, end, indentLines(line, e.heading.Column-1))
	return nil
}

// add puts an entry at the top of the section, and adds the section to the end of the file if need be.
func (e *sectionEditor) add(name string, value []byte) error {
	if key, _ := findKey(e.entries, name); key != nil {
		return ErrExists
	}
	if err := e.requireBlockStyle(); err != nil {
		return err
	}
	entry, err := ToYAML(llm.JSON(map[string]json.RawMessage{name: value}))
	if err != nil {
		return err
	}

	if e.heading == nil {
		e.lines = append(e.lines, e.section+":\n", indentLines(entry, defaultIndent))
		return nil
	}
	indent := defaultIndent
	if len(e.entries.Content) > 0 {
		indent = e.entries.Content[0].Column - 1
	}
	e.lines = slices.Insert(e.lines, e.heading.Line, indentLines(entry, indent))
	return nil
}

// remove deletes the line of an entry's key and the lines indented under it. Blank lines after the entry stay.
func (e *sectionEditor) remove(name string) error {
	key, _ := findKey(e.entries, name)
	if key == nil {
		return ErrAbsent
	}
	if err := e.requireBlockStyle(); err != nil {
		return err
	}

	start, end := e.extent(key)
	e.lines = slices.Delete(e.lines, start, end)
	return nil
}

// extent returns the range of a key's line and those indented under it.
func (e *sectionEditor) extent(key *yaml.Node) (start, end int) {
	// Lines and columns count from 1.
	start = key.Line - 1
	end = key.Line
	deeperIndent := strings.Repeat(" ", key.Column)
	for i := end; i < len(e.lines); i++ {
		if strings.TrimSpace(e.lines[i]) == "" {
			continue
		}
		if !strings.HasPrefix(e.lines[i], deeperIndent) {
			break
		}
		end = i + 1
	}
	return start, end
}

// requireBlockStyle refuses a section between braces, whose entries need not have lines of their own.
func (e *sectionEditor) requireBlockStyle() error {
	if isFlowStyle(e.root) || isFlowStyle(e.entries) {
		return fmt.Errorf("%s has %s between braces, which bamboo cannot edit; "+
			"edit it yourself, or put each entry on a line of its own", e.path, e.section)
	}
	return nil
}

func isFlowStyle(node *yaml.Node) bool {
	return node != nil && node.Style == yaml.FlowStyle
}

// findKey returns a key of a mapping and its value, or nils. The mapping may be nil.
func findKey(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	if mapping == nil {
		return nil, nil
	}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return mapping.Content[i], mapping.Content[i+1]
		}
	}
	return nil, nil
}

func indentLines(lines string, spaces int) string {
	indent := strings.Repeat(" ", spaces)
	var indented strings.Builder
	for line := range strings.Lines(lines) {
		indented.WriteString(indent + line)
	}
	return indented.String()
}

// checkProfile reports the first fault of a profile. The variables that it uses need not be set.
func checkProfile(path string, data []byte) error {
	parsed, err := parseLayer(path, data)
	if err != nil {
		return err
	}
	parsed.checkOnly = true
	return parsed.applyTo(&Profile{})
}

// replaceFile keeps the mode of a file that the user owns. A new file is private, as it may hold a key.
func replaceFile(path string, data []byte) error {
	info, err := os.Stat(path)
	existed := err == nil

	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := paths.WriteDurably(path, data); err != nil {
		return err
	}
	if !existed {
		return nil
	}
	return os.Chmod(path, info.Mode())
}
