package file

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unsafe"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// fileState is a file as it is before or after a change.
type fileState struct {
	exists  bool
	data    []byte
	content string // decoded
	// notText says why there is no content, for a file that can only be moved or deleted.
	notText  error
	encoding text.Encoding
	// charset is set if content was converted from it, and so must be converted back.
	charset   text.Charset
	knowledge knowledge
	// reviewed is true if a person is shown what the call does to this very content.
	reviewed bool
}

// draft is what a call makes of one file.
type draft struct {
	path   tools.Path
	name   string // as it is shown to the model
	before fileState
	after  fileState
	// movedFrom is set if after is another file under a new name.
	movedFrom *draft
	// movedAway is true if what the file held lives on under another name.
	movedAway bool
}

// setContent gives the file new content, in the encoding that it has.
func (d *draft) setContent(content string) error {
	if note := text.NewStandIn(d.after.content, content); note != "" {
		return fmt.Errorf("%s was not changed: %w", d.name, tools.StandInError(note))
	}
	encoded, err := d.after.charset.Encode(content)
	if err != nil {
		return fmt.Errorf("cannot change %s: %w", d.name, err)
	}
	data := bytesOf(encoded)
	if d.after.encoding != text.Plain {
		data = d.after.encoding.Encode(encoded)
	}
	if len(data) > maxEditSize {
		return fmt.Errorf("%s would be over the limit of %s; use a shell command", d.name, text.Size(maxEditSize))
	}
	d.after.exists = true
	d.after.content = content
	d.after.data = data
	return nil
}

// plan is what a call makes of all its files.
type plan struct {
	drafts  []*draft
	summary string
}

// change is one call of file_write, file_edit or apply_patch.
type change struct {
	files *Files
	tool  string
	// paths has each file once.
	paths []tools.Path
	// revise is called for the preview and again for the run, since the files may change in between.
	revise reviseFunc
	// reviewed is the SHA-256, in hex and by real path, of what a person is shown a diff of.
	reviewed map[string]string
}

// reviseFunc changes the drafts, of which there is one for each path, and returns a summary for the model.
type reviseFunc func(drafts []*draft) (string, error)

// prepareChange prepares a call that changes one file.
func (f *Files) prepareChange(tool, givenPath string, revise func(*draft) (string, error)) (*tools.Action, error) {
	path, err := f.resolveFile(givenPath)
	if err != nil {
		return nil, err
	}
	c := &change{
		files:  f,
		tool:   tool,
		paths:  []tools.Path{path},
		revise: func(drafts []*draft) (string, error) { return revise(drafts[0]) },
	}
	action := c.action()
	action.Path = path
	return action, nil
}

func (f *Files) resolveFile(givenPath string) (tools.Path, error) {
	if strings.HasSuffix(givenPath, "/") {
		err := fmt.Errorf("%s names a folder; name a file, and its folders are created with it", givenPath)
		return tools.Path{}, err
	}
	return f.resolve(givenPath)
}

func (c *change) action() *tools.Action {
	return &tools.Action{
		Writes:   true,
		Preview:  c.preview,
		Reviewed: func(sums map[string]string) { c.reviewed = sums },
		Run:      c.run,
	}
}

// plan works out the change from the files as load gives them.
func (c *change) plan(load func(tools.Path) ([]byte, error)) (*plan, error) {
	planned := &plan{}
	total := 0
	for _, path := range c.paths {
		d := &draft{path: path, name: c.files.show(path)}
		data, err := load(path)
		switch {
		case err == nil:
			d.before = c.stateOf(path, data)
		case !errors.Is(err, fs.ErrNotExist):
			return nil, c.files.explain("change", path, err)
		}
		total += len(data)
		if total > maxPatchedSize {
			return nil, fmt.Errorf("the files are over the limit of %s in all; change fewer at a time",
				text.Size(maxPatchedSize))
		}
		d.after = d.before
		planned.drafts = append(planned.drafts, d)
	}

	var err error
	planned.summary, err = c.revise(planned.drafts)
	return planned, err
}

func (c *change) stateOf(path tools.Path, data []byte) fileState {
	sum := sha256.Sum256(data)
	state := fileState{
		exists:    true,
		data:      data,
		knowledge: c.files.knowledgeOf(path, sum),
		reviewed:  c.reviewed[path.Real] == fmt.Sprintf("%x", sum),
	}
	state.content, state.encoding, state.notText = decodeLosslessly(data)
	state.content, state.charset = c.files.Charset.DecodeLosslessly(state.content)
	return state
}

func (c *change) preview() (string, error) {
	planned, err := c.plan(c.files.load)
	if err != nil {
		return "", err
	}
	var diffs strings.Builder
	for _, d := range planned.changed() {
		diffs.WriteString(c.diff(d, d.before.content, d.after.content))
	}
	return diffs.String(), nil
}

// diff also shows that a file of a patch comes or goes, even if it has no lines to show.
func (c *change) diff(d *draft, before, after string) string {
	diff := text.Diff(d.name, before, after)
	if c.tool != tools.ApplyPatch || d.before.exists == d.after.exists {
		return diff
	}
	hunks := strings.TrimPrefix(diff, fmt.Sprintf("--- a/%s\n+++ b/%[1]s\n", d.name))
	if d.after.exists {
		return fmt.Sprintf("--- /dev/null\n+++ b/%s\n%s", d.name, hunks)
	}
	return fmt.Sprintf("--- a/%s\n+++ /dev/null\n%s", d.name, hunks)
}

func (c *change) run(ctx context.Context, _ tools.Permit) (tools.Result, error) {
	planned, err := c.apply(ctx)
	if err != nil {
		return tools.Result{}, err
	}

	var made []Change
	var shown []event.FileChange
	var diffs strings.Builder
	for _, d := range planned.changed() {
		made = append(made, Change{
			Path:    d.path,
			Name:    d.name,
			Before:  d.before.content,
			After:   d.after.content,
			Created: !d.before.exists,
			Deleted: !d.after.exists,
		})

		// Content that a guardrail blocks is shown as empty.
		before, _ := c.files.Screen(c.tool, d.before.content)
		after, _ := c.files.Screen(c.tool, d.after.content)
		shown = append(shown, event.FileChange{Path: d.path.Named, Before: before, After: after})
		diffs.WriteString(c.diff(d, before, after))
	}

	result := tools.Result{
		Text: c.files.withFeedback(ctx, planned.summary, made),
		Diff: text.Clip(diffs.String(), maxDiffSize),
	}
	if len(shown) > 0 {
		result.Change = &shown[0]
		result.OtherChanges = slices.Clip(shown[1:])
	}
	return result, nil
}

// decodeLosslessly refuses data that could not be written back as it is.
func decodeLosslessly(data []byte) (string, text.Encoding, error) {
	if encoding, err := text.Sniff(data); err == nil && encoding == text.Plain {
		return stringOf(data), encoding, nil
	}
	content, encoding, err := text.Decode(data)
	if err != nil {
		return "", encoding, err
	}
	if !bytes.Equal(encoding.Encode(content), data) {
		return "", encoding, errors.New("it is damaged UTF-16, and saving it would alter other parts")
	}
	return content, encoding, nil
}

// stringOf and bytesOf share memory with their argument. Nothing writes into a [fileState]'s data, and with copies an
// edit would hold four times its file.
func stringOf(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

func bytesOf(content string) []byte { return unsafe.Slice(unsafe.StringData(content), len(content)) }
