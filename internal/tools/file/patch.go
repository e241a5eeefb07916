package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/patch"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

const patchDescription = "Change files, all or none. Format:\n*** Begin Patch\n*** Update File: PATH\n" +
	"*** Move to: PATH (optional)\n@@ a line above (optional)\n context\n-old\n+new\n" +
	"*** Add File: PATH\n+line\n*** Delete File: PATH\n*** End Patch\nEach chunk must match one place."

type patchArgs struct {
	Patch string `json:"patch"`
}

// PatchTool returns apply_patch.
func (f *Files) PatchTool() tools.Tool {
	tool := tools.Typed(tools.ApplyPatch, patchDescription, f.preparePatch)
	tool.Freeform = "patch"
	return tool
}

// PatchInShell turns a call of the shell whose line runs apply_patch into a call of that tool.
func (f *Files) PatchInShell(call llm.Call) (llm.Call, bool) {
	args := gjson.GetManyBytes(call.Input, "command", "cwd")
	written, ok := patch.FromShell(args[0].Str, f.Workspace, args[1].Str)
	if !ok {
		return call, false
	}
	return llm.Call{ID: call.ID, Name: tools.ApplyPatch, Input: llm.JSON(patchArgs{Patch: written})}, true
}

// step is a section of a patch, with the indexes of its files among those of the call.
type step struct {
	patch.Section
	from, to int
	// named is the section's own name for its file, which other sections may reach through a link.
	named string
}

func (f *Files) preparePatch(a patchArgs) (*tools.Action, error) {
	sections, err := patch.Parse(a.Patch)
	if err != nil {
		return nil, nothingChanged(err)
	}

	c := &change{files: f, tool: tools.ApplyPatch}
	action := c.action()
	var steps []step
	for _, section := range sections {
		files, err := f.filesOf(section)
		if err != nil {
			return nil, nothingChanged(err)
		}
		action.Files = append(action.Files, files...)
		steps = append(steps, step{
			Section: section,
			from:    c.include(files[0].Path),
			to:      c.include(files[len(files)-1].Path),
			named:   files[0].Path.Named,
		})
	}
	c.revise = func(drafts []*draft) (string, error) { return f.takeSteps(steps, drafts) }
	action.Preview = func() (string, error) {
		diff, err := c.preview()
		return diff, nothingChanged(err)
	}
	action.Run = func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
		result, err := c.run(ctx, permit)
		return result, nothingChanged(err)
	}
	return action, nil
}

// nothingChanged tells the model that it must send the whole of a patch again.
func nothingChanged(err error) error {
	if err == nil || errors.Is(err, errLeftChanged) {
		return err
	}
	return fmt.Errorf("no file was changed: %w", err)
}

// include returns the index of a path among the call's, and adds it if it is new.
func (c *change) include(path tools.Path) int {
	i := slices.IndexFunc(c.paths, func(known tools.Path) bool { return known.Real == path.Real })
	if i >= 0 {
		return i
	}
	c.paths = append(c.paths, path)
	return len(c.paths) - 1
}

// filesOf declares the file of a section, and then the one that it is moved to.
func (f *Files) filesOf(section patch.Section) ([]tools.File, error) {
	path, err := f.resolveFile(section.Path)
	if err != nil {
		return nil, err
	}
	var oldLines, newLines []string
	for _, chunk := range section.Chunks {
		oldLines = append(oldLines, chunk.Old()...)
		newLines = append(newLines, chunk.New()...)
	}
	old := strings.Join(oldLines, "\n")
	written := section.Content + strings.Join(newLines, "\n")

	asWrite := func(name string) llm.Call {
		return llm.Call{Name: "file_write", Input: llm.JSON(writeArgs{Path: name, Content: written})}
	}
	asEdit := func(name string) llm.Call {
		return llm.Call{Name: "file_edit", Input: llm.JSON(editArgs{Path: name, Old: old, New: written})}
	}
	file := tools.File{
		Path:    path,
		Calls:   []llm.Call{asWrite(section.Path), asEdit(section.Path)},
		Removed: section.Operation == patch.Delete,
	}
	if section.Operation == patch.Update {
		slices.Reverse(file.Calls)
	}
	if section.MoveTo == "" {
		return []tools.File{file}, nil
	}

	target, err := f.resolveFile(section.MoveTo)
	if err != nil {
		return nil, err
	}
	file.Removed = target.Real != path.Real
	moved := tools.File{Path: target, Calls: []llm.Call{asWrite(section.MoveTo), asEdit(section.MoveTo)}}
	return []tools.File{file, moved}, nil
}

// takeSteps goes on past a section that fails, so that one more try can mend them all.
func (f *Files) takeSteps(steps []step, drafts []*draft) (string, error) {
	const maxFaults = 5
	var summaries []string
	var faults []error
	for _, s := range steps {
		summary, err := f.takeStep(s, drafts[s.from], drafts[s.to])
		if err != nil {
			faults = append(faults, err)
		}
		if len(faults) == maxFaults {
			break
		}
		summaries = append(summaries, summary)
	}
	if len(faults) > 0 {
		return "", errors.Join(faults...)
	}
	return strings.Join(summaries, "\n"), nil
}

func (f *Files) takeStep(s step, d, target *draft) (string, error) {
	switch s.Operation {
	case patch.Add:
		return f.add(d, s.Content)
	case patch.Delete:
		if err := f.checkRemovable(s, d); err != nil {
			return "", err
		}
		if err := d.checkNotStale(); err != nil {
			return "", err
		}
		d.after = fileState{}
		return "Deleted " + d.name, nil
	default:
		return f.update(s, d, target)
	}
}

// add is held to the same rules as file_write, also if the patch has deleted the file first.
func (f *Files) add(d *draft, content string) (string, error) {
	if !d.after.exists && !d.movedAway {
		d.after = d.before
	}
	return f.writeWhole(d, content)
}

func (f *Files) checkRemovable(s step, d *draft) error {
	if !d.after.exists {
		return f.explainMissing(d.name)
	}
	if info, err := os.Lstat(s.named); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return fmt.Errorf("%s is a symbolic link; use rm or mv for it", s.Path)
	}
	return nil
}

func (f *Files) update(s step, d, target *draft) (string, error) {
	summary := "Edited " + d.name
	if len(s.Chunks) > 0 {
		where, err := f.patchContent(d, s.Chunks)
		if err != nil {
			return "", err
		}
		summary += where
	}
	if target == d {
		return d.withStaleNote(summary), nil
	}

	if err := f.checkRemovable(s, d); err != nil {
		return "", err
	}
	if target.after.exists {
		return "", fmt.Errorf("%s cannot be moved to %s, which exists; delete that first, or choose another name",
			d.name, target.name)
	}
	if len(s.Chunks) > 0 {
		summary += ", and moved it to " + target.name
	} else {
		summary = fmt.Sprintf("Moved %s to %s", d.name, target.name)
	}
	target.after = d.after
	target.movedFrom = cmp.Or(d.movedFrom, d)
	d.after = fileState{}
	d.movedFrom = nil
	d.movedAway = true
	return target.withStaleNote(summary), nil
}

// patchContent applies chunks to a file, and says where.
func (f *Files) patchContent(d *draft, chunks []patch.Chunk) (string, error) {
	if err := f.checkEditable(d); err != nil {
		return "", err
	}
	old := d.after.content
	holdsMask := func(line patch.Line) bool { return strings.Contains(line.Text, secret.Mask) }
	for _, chunk := range chunks {
		if slices.ContainsFunc(chunk.Lines, holdsMask) && f.hidesPartOf(old) {
			return "", fmt.Errorf("%s: %s stands for text that is hidden from you, and is not in the file; "+
				"leave those lines out of the patch, or use file_edit around it", d.name, secret.Mask)
		}
	}

	content, where, err := applyChunks(old, chunks)
	// A chunk that was copied from a notebook's cells does not fit its JSON, and so leaves no notebook either.
	if notebookErr := checkStaysNotebook(d.name, old, content); notebookErr != nil {
		return "", notebookErr
	}
	if err != nil {
		return "", fmt.Errorf("%s: %s%w", d.name, d.staleReason(), f.adviseOnChunk(err, old))
	}
	return where, d.setContent(content)
}

// adviseOnChunk adds to the error of a chunk the lines that the next try needs, as the model may see them.
func (f *Files) adviseOnChunk(err error, content string) error {
	missing, ok := errors.AsType[*missingLinesError](err)
	if !ok {
		return err
	}
	visible, _ := f.Screen(tools.ApplyPatch, content) // This is empty if a guardrail blocks the content.
	return fmt.Errorf("%w%s", err, nearestToChunk(text.LF(visible), missing.lines))
}

// nearestToChunk is [linesToCopy] for the part of a long chunk where it first differs from the file.
func nearestToChunk(view string, wanted []string) string {
	lines := strings.Split(view, "\n")
	opening := make([]string, min(len(wanted), maxQuotedLines))
	for i := range opening {
		opening[i] = strings.TrimSpace(wanted[i])
	}
	start, _ := mostAlike(lines, opening)

	same := 0
	for same < len(wanted) && start+same < len(lines) && plainForm(lines[start+same]) == plainForm(wanted[same]) {
		same++
	}
	if same < maxQuotedLines {
		return linesToCopy(view, strings.Join(wanted, "\n"), current)
	}
	from := start + same - maxQuotedLines/2
	to := min(from+maxQuotedLines, len(lines))
	return fmt.Sprintf("; the file differs from it at line %d:%s", start+same+1, quoteLines(from+1, lines[from:to]))
}
