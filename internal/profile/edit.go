package profile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bamboo/bamboo/internal/paths"
)

// ErrExists and ErrAbsent report that an entry is not as an edit expects.
var (
	ErrExists = errors.New("it is already there")
	ErrAbsent = errors.New("it is not there")
)

// SetEntry adds the entry section.name to a config file, or removes it if value is nil. The rest of the
// file and its comments are kept, and nothing is written unless the result is a valid profile.
func SetEntry(path, section, name string, value []byte) error {
	data, err := paths.ReadFile(path, maxFileSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	l, err := parseLayer(path, data)
	if err != nil {
		return err
	}
	var doc yaml.Node
	var out bytes.Buffer
	source, _ := normalise(path, data) // parseLayer has done so
	if l.root == nil {
		out.WriteString(strings.TrimLeft(strings.TrimSpace(source)+"\n", "\n")) // there may be comments
		source = "{}"
	}
	if err := yaml.Unmarshal([]byte(source), &doc); err != nil || doc.Content[0].Kind != yaml.MappingNode {
		return fmt.Errorf("%s is not `key: value` lines", path)
	}
	if l.root == nil {
		unstyle(&doc)
	}
	if err := setEntry(doc.Content[0], section, name, value); err != nil {
		return err
	}
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(&doc), encoder.Close()); err != nil {
		return err
	}
	if l, err = parseLayer(path, out.Bytes()); err != nil {
		return err
	}
	l.inert = true
	if err := l.applyTo(&Profile{}); err != nil {
		return err
	}
	return replaceFile(paths.Real("", path), out.Bytes())
}

func setEntry(root *yaml.Node, section, name string, value []byte) error {
	key := func(s string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s} }
	find := func(in *yaml.Node, key string) int {
		for i := 0; i < len(in.Content); i += 2 {
			if in.Content[i].Value == key {
				return i
			}
		}
		return -1
	}
	if find(root, section) < 0 {
		root.Content = append(root.Content, key(section), &yaml.Node{})
	}
	entries := root.Content[find(root, section)+1]
	if len(entries.Content) == 0 {
		*entries = yaml.Node{Kind: yaml.MappingNode}
	}
	switch at := find(entries, name); {
	case value == nil && at < 0:
		return ErrAbsent
	case value == nil:
		entries.Content = slices.Delete(entries.Content, at, at+2)
	case at >= 0:
		return ErrExists
	default:
		var entry yaml.Node
		if err := yaml.Unmarshal(value, &entry); err != nil {
			return err
		}
		unstyle(&entry)
		entries.Content = append(entries.Content, key(name), entry.Content[0])
	}
	return nil
}

// replaceFile keeps the mode of a file that the user owns. A new one is private, as it may hold a key.
func replaceFile(path string, data []byte) error {
	info, absent := os.Stat(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := paths.WriteFile(path, data); err != nil || absent != nil {
		return err
	}
	return os.Chmod(path, info.Mode())
}
