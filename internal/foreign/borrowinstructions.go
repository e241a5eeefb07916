package foreign

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

// hasOwnInstructions reports whether a project has instructions that bamboo prefers to Copilot's and Cursor's.
func hasOwnInstructions(workspace string) bool {
	return slices.ContainsFunc(projectFolders(workspace), func(dir string) bool {
		return len(instructionFiles(dir)) > 0 || len(markdownFiles(filepath.Join(dir, ".claude", "rules"))) > 0
	})
}

// borrowedInstructions are Copilot's and Cursor's files in one folder of a project.
type borrowedInstructions struct {
	// general always apply. The front matter of each of the rules says when it does.
	general []string
	rules   []string
}

func findBorrowedInstructions(dir string) borrowedInstructions {
	var found borrowedInstructions
	for _, name := range []string{".github/copilot-instructions.md", ".cursorrules"} {
		if path := filepath.Join(dir, name); paths.IsRegularFile(path) {
			found.general = append(found.general, path)
		}
	}

	copilots := fileSearch{matches: func(name string) bool { return strings.HasSuffix(name, ".instructions.md") }}
	cursors := fileSearch{matches: func(name string) bool { return isCursorRule(name) || name == "RULE.md" }}
	found.rules = slices.Concat(
		copilots.under(filepath.Join(dir, ".github", "instructions")),
		cursors.under(filepath.Join(dir, ".cursor", "rules")),
	)
	return found
}

func isCursorRule(path string) bool {
	return filepath.Ext(path) == ".mdc"
}

// borrow returns the sections for Copilot's and Cursor's instructions.
func (in *Instructions) borrow() []string {
	var sections []string
	for _, dir := range projectFolders(in.Workspace) {
		found := findBorrowedInstructions(dir)
		for _, path := range found.general {
			sections = append(sections, in.read(topFile(path, ownedByProject))...)
		}
		for _, path := range found.rules {
			sections = append(sections, in.borrowRule(topFile(path, ownedByProject), dir)...)
		}
	}
	return sections
}

// borrowRule returns the sections for a rule that applies from the start. It keeps one that is about certain paths for
// [Instructions.ForFile], and points the model to one that has only a description.
func (in *Instructions) borrowRule(file instructionFile, base string) []string {
	header := ruleHeader(file.path)
	globs := slices.Concat(header.list("applyTo"), header.list("globs"))
	description := text.Clip(text.OneLine(header.text("description")), maxDescription)
	coversAllFiles := slices.Contains(globs, "**") || slices.Contains(globs, "**/*")

	switch {
	case header == nil, strings.EqualFold(header.text("alwaysApply"), "true"), coversAllFiles:
		return in.read(file)
	case len(globs) > 0:
		in.pathRules = append(in.pathRules, pathRule{file: file, base: base, globs: atAnyDepth(globs)})
		in.Note(Note{Kind: kindInstructions, What: "the rule for " + strings.Join(globs, ", "), Path: file.path})
		return nil
	case description != "":
		if err := in.checkTopFile(file, paths.Real("", file.path)); err != nil {
			in.Note(problemNote(kindInstructions, "", file.path, err))
			return nil
		}
		in.Note(Note{Kind: kindInstructions, What: "the description", Path: file.path})
		name := paths.Show(in.Workspace, file.path)
		return []string{fmt.Sprintf("Read %s, and follow it, if this fits your task: %s", name, description)}
	default:
		in.Note(Note{Kind: kindInstructions, What: "a rule that applies only if you attach it", Path: file.path})
		return nil
	}
}

// atAnyDepth makes a glob with no folder, such as *.ts, match in every folder.
func atAnyDepth(globs []string) []string {
	var widened []string
	for _, glob := range globs {
		glob = strings.Trim(glob, `"'`)
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		widened = append(widened, glob)
	}
	return widened
}
