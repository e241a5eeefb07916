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

// fileState is a file as it is before a change.
type fileState struct {
	exists   bool
	content  string // decoded
	encoding text.Encoding
	// charset is set if content was converted from it, and so must be converted back.
	charset text.Charset
	// wasRead is true if the agent has seen this content.
	wasRead bool
}

// revision is what a call makes of a file.
type revision struct {
	content string // decoded
	// isKnown is true if the agent knows all of the new content, and so need not read it before the next change.
	isKnown bool
	summary string
}

// change is one call of file_write or file_edit.
type change struct {
	files *Files
	tool  string
	path  tools.Path
	name  string // as it is shown to the model
	// revise is called for the preview and again for the run, since the file may change in between.
	revise reviseFunc
}

// reviseFunc computes a file's new content from its old.
type reviseFunc func(name string, before fileState) (revision, error)

func (f *Files) prepareWrite(a writeArgs) (*tools.Action, error) {
	return f.prepareChange("file_write", a.Path, func(name string, before fileState) (revision, error) {
		if !before.exists {
			return wholeFile("Created", name, a.Content), nil
		}
		if err := f.checkReplaceable(name, before, a.Content); err != nil {
			return revision{}, err
		}

		// The file keeps its own byte order mark and line endings.
		content := strings.TrimPrefix(a.Content, "\ufeff")
		if mostlyCRLF(before.content) {
			content = toCRLF(content)
		}
		return wholeFile("Wrote", name, content), nil
	})
}

// checkReplaceable refuses a write that would destroy something that the model has not seen.
func (f *Files) checkReplaceable(name string, before fileState, content string) error {
	if !before.wasRead && before.content != "" {
		return fmt.Errorf("%s exists and you have not read it; read it first, or use file_edit", name)
	}
	if strings.Contains(content, secret.Mask) &&
		(!strings.Contains(before.content, secret.Mask) || f.hidesPartOf(before.content)) {
		return fmt.Errorf(
			"the content holds %s, which would replace what was hidden from you; use file_edit around it", secret.Mask)
	}
	if !utf8.ValidString(before.content) {
		return fmt.Errorf(
			"%s is not UTF-8, so replacing it would lose its encoding; use file_edit, or name that with --encoding",
			name)
	}
	return nil
}

// hidesPartOf reports whether the model is shown the mask in place of some of a file's content.
func (f *Files) hidesPartOf(content string) bool {
	visible, err := f.Screen("file_read", content)
	return err == nil && visible != content
}

// wholeFile returns the revision of a call that gives all of a file's content.
func wholeFile(verb, name, content string) revision {
	lines := strings.Count(content, "\n")
	if content != "" && !strings.HasSuffix(content, "\n") {
		lines++
	}
	return revision{
		content: content,
		isKnown: true,
		summary: fmt.Sprintf("%s %s (%s)", verb, name, text.Count(lines, "line")),
	}
}

func (f *Files) prepareEdit(a editArgs) (*tools.Action, error) {
	if a.Old == "" {
		return nil, errors.New("old_string is empty; to create a file use file_write, " +
			"and to insert, quote a neighbouring line in both strings")
	}
	if a.Old == a.New {
		return nil, errors.New("old_string and new_string are the same, so there is nothing to change")
	}

	return f.prepareChange("file_edit", a.Path, func(name string, before fileState) (revision, error) {
		if !before.exists {
			return revision{}, f.explainMissing(name)
		}
		content, where, err := edit(before.content, a.Old, a.New, a.All)
		quotesMask := errors.Is(err, errNotFound) && strings.Contains(a.Old, secret.Mask)
		addsMask := err == nil && strings.Count(a.New, secret.Mask) > strings.Count(a.Old, secret.Mask)
		if (quotesMask || addsMask) && f.hidesPartOf(before.content) {
			return revision{}, fmt.Errorf("%s was not changed: %s stands for text that is hidden from you, "+
				"and is not in the file; leave it out of both strings, and edit around it", name, secret.Mask)
		}
		if err != nil {
			return revision{}, fmt.Errorf("%s was not changed: %w", name, f.advise(err, before.content, a.Old))
		}
		return revision{content: content, isKnown: before.wasRead, summary: "Edited " + name + where}, nil
	})
}

func (f *Files) prepareChange(tool, givenPath string, revise reviseFunc) (*tools.Action, error) {
	path, err := f.resolve(givenPath)
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(givenPath, "/") {
		return nil, fmt.Errorf("%s names a folder; name a file, and its folders are created with it", givenPath)
	}

	change := &change{
		files:  f,
		tool:   tool,
		path:   path,
		name:   f.show(path),
		revise: revise,
	}
	return &tools.Action{
		Path:    path,
		Writes:  true,
		Preview: change.preview,
		Run:     change.run,
	}, nil
}

// plan works out the change from the file as it is now.
func (c *change) plan() (fileState, revision, error) {
	before, err := c.files.currentState(c.path)
	if err != nil {
		return fileState{}, revision{}, err
	}
	after, err := c.revise(c.name, before)
	return before, after, err
}

func (c *change) preview() (string, error) {
	before, after, err := c.plan()
	if err != nil {
		return "", err
	}
	return text.Diff(c.name, before.content, after.content), nil
}

func (c *change) run(ctx context.Context, _ tools.Permit) (tools.Result, error) {
	before, after, err := c.plan()
	if err != nil {
		return tools.Result{}, err
	}

	encoded, err := before.charset.Encode(after.content)
	if err != nil {
		return tools.Result{}, c.files.explain("change", c.path, err)
	}
	data := before.encoding.Encode(encoded)
	if len(data) > maxEditSize {
		err := fmt.Errorf("%s would be over the limit of %s; use a shell command", c.name, text.Size(maxEditSize))
		return tools.Result{}, err
	}
	if err := c.files.store(c.path, data); err != nil {
		return tools.Result{}, c.files.explain("write", c.path, err)
	}
	if after.isKnown {
		c.files.remember(c.path, sha256.Sum256(data))
	}

	// Content that a guardrail blocks is shown as empty.
	shownBefore, _ := c.files.Screen(c.tool, before.content)
	shownAfter, _ := c.files.Screen(c.tool, after.content)
	made := Change{Path: c.path, Name: c.name, Before: before.content, After: after.content, Created: !before.exists}
	return tools.Result{
		Text:   c.files.withFeedback(ctx, after.summary, []Change{made}),
		Diff:   text.Diff(c.name, shownBefore, shownAfter),
		Change: &event.FileChange{Path: c.path.Named, Before: shownBefore, After: shownAfter},
	}, nil
}

// currentState loads a file that is about to be changed.
func (f *Files) currentState(path tools.Path) (fileState, error) {
	data, err := f.load(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fileState{}, nil
	}
	if err != nil {
		return fileState{}, f.explain("change", path, err)
	}

	content, encoding, err := decodeLosslessly(data)
	if err != nil {
		return fileState{}, f.explain("change", path, err)
	}
	content, charset := f.Charset.DecodeLosslessly(content)
	wasRead, err := f.hasRead(path, data)
	if err != nil {
		return fileState{}, err
	}
	return fileState{
		exists:   true,
		content:  content,
		encoding: encoding,
		charset:  charset,
		wasRead:  wasRead,
	}, nil
}

// decodeLosslessly refuses data that could not be written back as it is.
func decodeLosslessly(data []byte) (string, text.Encoding, error) {
	content, encoding, err := text.Decode(data)
	if err != nil {
		return "", encoding, err
	}
	if encoding != text.Plain && !bytes.Equal(encoding.Encode(content), data) {
		return "", encoding, errors.New("it is damaged UTF-16, and saving it would alter other parts")
	}
	return content, encoding, nil
}
