package file

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// staleNote follows the summary of an edit to a file that the agent knows only as it once was.
const staleNote = "; it had changed since you read it, so read it again before you rely on the rest"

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

func (f *Files) prepareWrite(a writeArgs) (*tools.Action, error) {
	return f.prepareChange("file_write", a.Path, func(d *draft) (string, error) { return f.writeWhole(d, a.Content) })
}

// writeWhole gives a file all of its content, and returns a summary.
func (f *Files) writeWhole(d *draft, content string) (string, error) {
	verb := "Created"
	if d.after.exists {
		if err := f.checkReplaceable(d, content); err != nil {
			return "", err
		}
		verb = "Wrote"

		// The file keeps its own byte order mark and line endings.
		content = strings.TrimPrefix(content, "\ufeff")
		if mostlyCRLF(d.after.content) {
			content = toCRLF(content)
		}
	} else if err := f.checkNoLookalike(d.name); err != nil {
		return "", err
	}
	if err := d.setContent(content); err != nil {
		return "", err
	}
	d.after.knowledge = current

	lines := strings.Count(content, "\n")
	if content != "" && !strings.HasSuffix(content, "\n") {
		lines++
	}
	return fmt.Sprintf("%s %s (%s)", verb, d.name, text.Count(lines, "line")), nil
}

// checkReplaceable refuses a write that would destroy something that the model has not seen.
func (f *Files) checkReplaceable(d *draft, content string) error {
	if err := checkStaysNotebook(d.name, d.after.content, content); err != nil {
		return err
	}
	old := d.after
	if old.notText != nil {
		return f.explain("change", d.path, old.notText)
	}
	if err := d.checkNotStale(); err != nil {
		return err
	}
	if old.knowledge == unread && !old.reviewed && old.content != "" {
		return fmt.Errorf("%s exists and you have not read it; read it first, or use file_edit", d.name)
	}
	if strings.Contains(content, secret.Mask) &&
		(!strings.Contains(old.content, secret.Mask) || f.hidesPartOf(old.content)) {
		return fmt.Errorf(
			"the content holds %s, which would replace what was hidden from you; use file_edit around it", secret.Mask)
	}
	if !utf8.ValidString(old.content) {
		return fmt.Errorf(
			"%s is not UTF-8, so replacing it would lose its encoding; use file_edit, or name that with --encoding",
			d.name)
	}
	return nil
}

// checkNotStale refuses a change that could reach what others have written since the agent read the file.
func (d *draft) checkNotStale() error {
	if d.after.knowledge == stale && !d.after.reviewed {
		return fmt.Errorf("%s has changed since you read it; read it again first", d.name)
	}
	return nil
}

// hidesPartOf reports whether the model is shown the mask in place of some of a file's content.
func (f *Files) hidesPartOf(content string) bool {
	visible, err := f.Screen("file_read", content)
	return err == nil && visible != content
}

func (f *Files) prepareEdit(a editArgs) (*tools.Action, error) {
	if a.Old == "" {
		return nil, errors.New("old_string is empty; to create a file use file_write, " +
			"and to insert, quote a neighbouring line in both strings")
	}
	if a.Old == a.New {
		return nil, errors.New("old_string and new_string are the same, so there is nothing to change")
	}
	return f.prepareChange("file_edit", a.Path, func(d *draft) (string, error) { return f.editPart(d, a) })
}

// editPart makes an edit, and returns a summary. The agent knows the file no better afterwards than it did before.
func (f *Files) editPart(d *draft, a editArgs) (string, error) {
	if err := f.checkEditable(d); err != nil {
		return "", err
	}
	old := d.after.content
	if a.All && strings.Count(text.LF(old), text.LF(a.Old)) > 1 {
		if err := d.checkNotStale(); err != nil {
			return "", err
		}
	}

	content, where, err := editFile(d.name, old, a.Old, a.New, a.All)
	quotesMask := errors.Is(err, errNotFound) && strings.Contains(a.Old, secret.Mask)
	addsMask := err == nil && strings.Count(a.New, secret.Mask) > strings.Count(a.Old, secret.Mask)
	if (quotesMask || addsMask) && f.hidesPartOf(old) {
		return "", fmt.Errorf("%s was not changed: %s stands for text that is hidden from you, "+
			"and is not in the file; leave it out of both strings, and edit around it", d.name, secret.Mask)
	}
	if err != nil {
		return "", fmt.Errorf("%s was not changed: %s%w", d.name, d.staleReason(), f.advise(err, d.after, a.Old))
	}
	if note := text.NewStandIn(old+"\n"+a.Old, a.New); note != "" { // It may land in the middle of a line.
		return "", fmt.Errorf("%s was not changed: %w", d.name, tools.StandInError(note))
	}
	if err := d.setContent(content); err != nil {
		return "", err
	}
	return d.withStaleNote("Edited " + d.name + where), nil
}

func (f *Files) checkEditable(d *draft) error {
	switch {
	case !d.after.exists:
		return f.explainMissing(d.name)
	case d.after.notText != nil:
		return f.explain("change", d.path, d.after.notText)
	}
	return nil
}

func (d *draft) withStaleNote(summary string) string {
	if d.after.knowledge == stale {
		return summary + staleNote
	}
	return summary
}

// staleReason opens the reason why an edit does not fit, if that may be because others have changed the file.
func (d *draft) staleReason() string {
	if d.after.knowledge == stale {
		return "it has changed since you read it, and "
	}
	return ""
}
