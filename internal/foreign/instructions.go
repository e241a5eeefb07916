package foreign

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	// Of an instruction file, maxInstructionFileSize bytes may be read, and maxSectionSize are given to the model.
	maxInstructionFileSize = 10 * maxFileSize
	maxSectionSize         = 64_000

	maxImportDepth      = 4
	maxInstructionFiles = 200
)

// Instructions hands out AGENTS.md files and their like to one conversation, each once. It is safe
// for concurrent use.
type Instructions struct {
	Options
	// MayRead says whether the agent could read a file unasked, without which it cannot be imported.
	MayRead func(path string) bool
	// Note is told of each file that is used or left out.
	Note func(Note)

	mu        sync.Mutex
	seen      map[string]bool // by real path
	pathRules []pathRule
}

// owner says whose an instruction file is.
type owner int

const (
	ownedByProject owner = iota
	ownedByUser
)

// instructionFile is a file to read, and how it was reached.
type instructionFile struct {
	path string
	// top is the file that began the chain of imports, and depth is the number of imports since.
	top   string
	depth int
	// owner is the owner of top.
	owner owner
}

func topFile(path string, owner owner) instructionFile {
	return instructionFile{path: path, top: path, owner: owner}
}

func (f instructionFile) imported(path string) instructionFile {
	return instructionFile{
		path:  path,
		top:   f.top,
		depth: f.depth + 1,
		owner: f.owner,
	}
}

// pathRule is a file of .claude/rules that waits for the agent to touch a file that it is about.
type pathRule struct {
	file  instructionFile
	base  string // where the globs start
	globs []string
}

func (r pathRule) covers(path string) bool {
	relative := paths.Show(r.base, path)
	for _, glob := range r.globs {
		if doublestar.MatchUnvalidated(glob, relative) {
			return true
		}
	}
	return false
}

// instructionFiles lists the instructions of one folder: the preferred one of the usual files, then the local one.
func instructionFiles(dir string) []string {
	var files []string
	preferred, found := firstFile(
		filepath.Join(dir, "AGENTS.override.md"),
		filepath.Join(dir, "AGENTS.md"),
		filepath.Join(dir, "CLAUDE.md"),
		filepath.Join(dir, ".claude", "CLAUDE.md"),
	)
	if found {
		files = append(files, preferred)
	}
	if local := filepath.Join(dir, "CLAUDE.local.md"); paths.IsRegularFile(local) {
		files = append(files, local)
	}
	return files
}

// userInstructionFile returns the user's own instructions, which are those for bamboo or else for another agent.
func userInstructionFile() (string, bool) {
	return firstFile(
		filepath.Join(paths.Config(), "AGENTS.md"),
		filepath.Join(paths.Config(), "CLAUDE.md"),
		filepath.Join(claudeHome(), "CLAUDE.md"),
		filepath.Join(paths.Home(), ".codex", "AGENTS.md"),
	)
}

// ForSystemPrompt returns the sections of the system prompt, the most general first: the user's own, then
// those of each folder from the root of the repository down to the workspace.
func (in *Instructions) ForSystemPrompt() []string {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.seen = map[string]bool{}
	in.pathRules = nil

	var sections []string
	if path, found := userInstructionFile(); found {
		sections = in.read(topFile(path, ownedByUser))
	}
	sections = append(sections, in.readRules(claudeHome(), in.Workspace, ownedByUser)...)
	if in.NoProject {
		return sections
	}

	for _, dir := range projectFolders(in.Workspace) {
		sections = append(sections, in.readProjectFolder(dir)...)
		sections = append(sections, in.readRules(filepath.Join(dir, ".claude"), dir, ownedByProject)...)
	}
	if !hasOwnInstructions(in.Workspace) {
		sections = append(sections, in.borrow()...)
	}
	return sections
}

// ForFile returns the sections that begin to apply once the agent touches a file, or works in a folder.
func (in *Instructions) ForFile(file string) []string {
	in.mu.Lock()
	defer in.mu.Unlock()

	var sections []string
	dir := filepath.Dir(file)
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		dir = file
	}
	if !in.NoProject && paths.Within(in.Workspace, dir) {
		belowWorkspace := paths.Descend(in.Workspace, dir)[1:]
		for _, folder := range belowWorkspace {
			// To name a folder is no way to be shown a file in it that a rule keeps from the agent.
			for _, path := range instructionFiles(folder) {
				if in.MayRead(path) {
					sections = append(sections, in.read(topFile(path, ownedByProject))...)
				}
			}
		}
	}

	for _, rule := range in.pathRules {
		if rule.covers(file) {
			sections = append(sections, in.read(rule.file)...)
		}
	}
	return sections
}

func (in *Instructions) readProjectFolder(dir string) []string {
	var sections []string
	for _, path := range instructionFiles(dir) {
		sections = append(sections, in.read(topFile(path, ownedByProject))...)
	}
	return sections
}

// readRules returns the sections for the rules of a folder like .claude. It keeps for [Instructions.ForFile] those that
// are about certain paths, which start from base.
func (in *Instructions) readRules(claudeFolder, base string, owner owner) []string {
	var sections []string
	for _, path := range markdownFiles(filepath.Join(claudeFolder, "rules")) {
		file := topFile(path, owner)
		if globs := ruleHeader(path).list("paths"); len(globs) > 0 {
			in.pathRules = append(in.pathRules, pathRule{file: file, base: base, globs: globs})
			continue
		}
		sections = append(sections, in.read(file)...)
	}
	return sections
}

// ruleHeader returns the front matter of a rule. A file that cannot be read has none, and so is reported by
// [Instructions.read] at once.
func ruleHeader(path string) frontMatter {
	content, err := paths.ReadText(path, maxFileSize)
	if err != nil {
		return nil
	}
	header, _, err := splitFrontMatter(text.LF(content))
	if err != nil {
		return nil
	}
	return header
}

// read returns a file's section, followed by those of the files that it imports.
func (in *Instructions) read(file instructionFile) []string {
	target := paths.Real("", file.path)
	if in.seen[target] {
		return nil
	}
	in.seen[target] = true

	content, err := in.content(file, target)
	if err != nil {
		in.Note(problemNote(kindInstructions, "", file.path, err))
		return nil
	}

	var sections []string
	if trimmed := strings.TrimSpace(content); trimmed != "" {
		name := paths.Show(in.Workspace, file.path)
		sections = append(sections, fmt.Sprintf("Follow these instructions from %s:\n%s", name, trimmed))
	}
	for _, name := range imports(content) {
		if path, found := findImport(filepath.Dir(file.path), name); found {
			sections = append(sections, in.read(file.imported(path))...)
		}
	}
	return sections
}

// content returns what the model is to be given of a file, whose real path is target.
func (in *Instructions) content(file instructionFile, target string) (string, error) {
	if err := in.checkAllowed(file, target); err != nil {
		return "", err
	}
	content, err := paths.ReadText(file.path, maxInstructionFileSize)
	if err != nil {
		return "", err
	}
	in.Note(Note{Kind: kindInstructions, Path: file.path})

	content = withoutComments(text.LF(content))
	if len(content) <= maxSectionSize {
		return content, nil
	}
	in.Note(Note{
		Kind:    kindInstructions,
		What:    "all past the first " + text.Size(maxSectionSize),
		Path:    file.path,
		LeftOut: "shorten it",
		Urgent:  true,
	})
	return text.Head(content, maxSectionSize) + "\n[cut; read the file for the rest]", nil
}

// checkAllowed keeps a cloned repository from having a private file sent to the model.
func (in *Instructions) checkAllowed(file instructionFile, target string) error {
	if file.depth > maxImportDepth || len(in.seen) > maxInstructionFiles {
		return fmt.Errorf("it is over the limit of %d levels of imports, or %d files",
			maxImportDepth, maxInstructionFiles)
	}
	if file.depth == 0 {
		return in.checkTopFile(file, target)
	}
	return in.checkImport(file, target)
}

// checkTopFile checks where a file that was found by its name leads, since it may be a link.
func (in *Instructions) checkTopFile(file instructionFile, target string) error {
	if file.owner == ownedByUser {
		return nil
	}
	root, _ := paths.RepoRoot(in.Workspace)
	isText := target == file.path || isMarkdown(target) || isCursorRule(target)
	if !paths.Within(root, target) || !isText {
		return fmt.Errorf("it links to %s, which is not a Markdown file of this repository", target)
	}
	return nil
}

func (in *Instructions) checkImport(file instructionFile, target string) error {
	// The user's instructions may import whatever is in their own folder.
	if file.owner == ownedByUser && paths.Within(paths.Real("", filepath.Dir(file.top)), target) {
		return nil
	}

	root, _ := paths.RepoRoot(in.Workspace)
	if !in.MayRead(file.path) || paths.Within(filepath.Join(root, ".git"), target) {
		return errors.New("it may hold credentials, or a rule keeps it from being read")
	}

	needsTrust := file.owner == ownedByProject && !paths.Within(root, target)
	if needsTrust && !in.Trust && !profile.WholePlace(file.top).Trusted() {
		return fmt.Errorf("it is outside the repository; read %s, then run `bamboo trust`", file.top)
	}
	return nil
}
