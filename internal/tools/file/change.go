package file

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

type writeArgs struct {
	Path    string `json:"file_path" jsonschema:"Relative to the workspace"`
	Content string `json:"content"`
}

type editArgs struct {
	Path string `json:"file_path" jsonschema:"Relative to the workspace"`
	Old  string `json:"old_string"`
	New  string `json:"new_string"`
	All  bool   `json:"replace_all,omitempty"`
}

// change is a file's content before and after a call, decoded, and how to store it.
type change struct {
	before, after string
	encoding      text.Encoding
	exists        bool
	// known is true if the agent has seen the content before, and so knows the content after.
	known   bool
	summary string
}

func (f *Files) prepareWrite(a writeArgs) (*tools.Action, error) {
	return f.changing("file_write", a.Path, func(name string, c *change) error {
		switch {
		case !c.exists:
			c.after, c.known, c.summary = a.Content, true, "Created "+name
		case !c.known && c.before != "":
			return fmt.Errorf("%s exists and you have not read it; read it first, or use file_edit", name)
		case strings.Contains(a.Content, secret.Mask) && !strings.Contains(c.before, secret.Mask):
			return fmt.Errorf("the content holds %s, which would replace what was hidden from you; use file_edit around it", secret.Mask)
		case !utf8.ValidString(c.before):
			return fmt.Errorf("%s is not UTF-8, so replacing it would lose its encoding; use file_edit, or convert it with iconv", name)
		default:
			c.after, c.known, c.summary = strings.TrimPrefix(a.Content, "\ufeff"), true, "Wrote "+name
			if mostlyCRLF(c.before) {
				c.after = crlf(c.after)
			}
		}
		c.summary += " (" + text.Count(strings.Count(strings.TrimSuffix(c.after, "\n"), "\n")+min(len(c.after), 1), "line") + ")"
		return nil
	})
}

func (f *Files) prepareEdit(a editArgs) (*tools.Action, error) {
	switch a.Old {
	case "":
		return nil, errors.New("old_string is empty; to create a file use file_write, and to insert, quote a neighbouring line in both strings")
	case a.New:
		return nil, errors.New("old_string and new_string are the same, so there is nothing to change")
	}
	return f.changing("file_edit", a.Path, func(name string, c *change) (err error) {
		if !c.exists {
			return f.missing(name)
		}
		if c.after, c.summary, err = edit(c.before, a.Old, a.New, a.All); err != nil {
			return fmt.Errorf("%s was not changed: %w", name, f.advise(err, c.before, a.Old))
		}
		c.summary = "Edited " + name + c.summary
		return nil
	})
}

// changing builds the action of a tool that computes a file's new content from its old.
func (f *Files) changing(tool, named string, compute func(name string, c *change) error) (*tools.Action, error) {
	path, err := f.resolve(named)
	if err != nil {
		return nil, err
	}
	name := f.show(path)
	if strings.HasSuffix(named, "/") {
		return nil, fmt.Errorf("%s names a folder; name a file, and its folders are created with it", named)
	}
	plan := func() (*change, error) {
		c, err := f.current(path)
		if err != nil {
			return nil, err
		}
		return c, compute(name, c)
	}
	preview := func() (string, error) {
		c, err := plan()
		if err != nil {
			return "", err
		}
		return text.Diff(name, c.before, c.after), nil
	}
	return &tools.Action{Path: path, Writes: true, Preview: preview, Run: func(context.Context, tools.Permit) (tools.Result, error) {
		c, err := plan()
		if err != nil {
			return tools.Result{}, err
		}
		content := c.encoding.Encode(c.after)
		if len(content) > maxEditSize {
			return tools.Result{}, fmt.Errorf("%s would be over the limit of %s; use a shell command", name, text.Size(maxEditSize))
		}
		if err := f.store(path, content); err != nil {
			return tools.Result{}, f.explain("write", path, err)
		}
		if c.known {
			f.remember(path, sha256.Sum256(content))
		}
		before, _ := f.Screen(tool, c.before) // nothing, if it is blocked
		after, _ := f.Screen(tool, c.after)
		return tools.Result{Text: c.summary, Diff: text.Diff(name, before, after), Change: &event.FileChange{Path: path.Named, Before: before, After: after}}, nil
	}}, nil
}

// current loads a file, refusing one that could not be written back as it is.
func (f *Files) current(path tools.Path) (*change, error) {
	data, err := f.load(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &change{}, nil
	}
	c := &change{exists: true}
	if err == nil {
		c.before, c.encoding, err = text.Decode(data)
	}
	if err == nil && c.encoding != text.Plain && !bytes.Equal(c.encoding.Encode(c.before), data) {
		err = errors.New("it is damaged UTF-16, and saving it would alter other parts")
	}
	if err != nil {
		return nil, f.explain("change", path, err)
	}
	c.known, err = f.known(path, data)
	return c, err
}

func mostlyCRLF(s string) bool { return 2*strings.Count(s, "\r\n") > strings.Count(s, "\n") }

func crlf(s string) string { return strings.ReplaceAll(text.LF(s), "\n", "\r\n") }
