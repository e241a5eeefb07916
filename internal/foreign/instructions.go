package foreign

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	maxInstructions = 64_000 // of one file
	maxImportDepth  = 4
	maxFiles        = 200
)

// Instructions hands out AGENTS.md files and their like to one conversation, each once. It is safe
// for concurrent use.
type Instructions struct {
	Options
	// MayRead says whether the agent could read a file unasked, without which it cannot be imported.
	MayRead func(path string) bool
	// Note is told of each file that is used or left out.
	Note func(Note)

	mu       sync.Mutex
	seen     map[string]bool // by real path
	deferred []pathRule
}

// pathRule is a file of .claude/rules that waits for the agent to touch a file that it is about.
type pathRule struct {
	source
	base  string
	globs []string
}

// source is an instruction file, and the one that began its chain of imports.
type source struct {
	path, top string
	own       bool // the user's, and not the project's
	depth     int
}

func firstOf(dir string, names ...string) []string {
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
			return []string{filepath.Join(dir, name)}
		}
	}
	return nil
}

func instructionFiles(dir string) []string {
	return append(firstOf(dir, "AGENTS.override.md", "AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"), firstOf(dir, "CLAUDE.local.md")...)
}

// Opening returns the sections of the system prompt, the most general first: the user's own, then
// those of each folder from the root of the repository down to the workspace.
func (in *Instructions) Opening() (sections []string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.seen, in.deferred = map[string]bool{}, nil
	own := slices.Concat(firstOf(paths.Config(), "AGENTS.md", "CLAUDE.md"), firstOf(claudeHome(), "CLAUDE.md"), firstOf(paths.Home(), ".codex/AGENTS.md"))
	sections = slices.Concat(in.readAll(own[:min(len(own), 1)], true), in.readRules(claudeHome(), in.Workspace, true))
	for _, dir := range projectFolders(in.Workspace) {
		if !in.NoProject {
			sections = slices.Concat(sections, in.readAll(instructionFiles(dir), false), in.readRules(filepath.Join(dir, ".claude"), dir, false))
		}
	}
	return sections
}

// Near returns the sections that begin to apply once the agent touches a file.
func (in *Instructions) Near(file string) (sections []string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if dir := filepath.Dir(file); !in.NoProject && paths.Within(in.Workspace, dir) {
		for _, below := range paths.Descend(in.Workspace, dir)[1:] {
			sections = append(sections, in.readAll(instructionFiles(below), false)...)
		}
	}
	for _, rule := range in.deferred {
		if slices.ContainsFunc(rule.globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, paths.Show(rule.base, file)) }) {
			sections = append(sections, in.read(rule.source)...)
		}
	}
	return sections
}

func (in *Instructions) readAll(files []string, own bool) (sections []string) {
	for _, path := range files {
		sections = append(sections, in.read(source{path: path, top: path, own: own})...)
	}
	return sections
}

func (in *Instructions) readRules(claude, base string, own bool) (sections []string) {
	for _, path := range markdownIn(filepath.Join(claude, "rules"), anyName, false) {
		content, _ := paths.ReadText(path, maxFile) // read reports it
		if h, _, _ := splitHeader(text.LF(content)); len(h.list("paths")) > 0 {
			in.deferred = append(in.deferred, pathRule{source{path: path, top: path, own: own}, base, h.list("paths")})
		} else {
			sections = append(sections, in.readAll([]string{path}, own)...)
		}
	}
	return sections
}

// read returns a file's section, followed by those of the files that it imports.
func (in *Instructions) read(s source) []string {
	target := paths.Real("", s.path)
	if in.seen[target] {
		return nil
	}
	in.seen[target] = true
	var content string
	err := in.admit(s, target)
	if err == nil {
		content, err = paths.ReadText(s.path, 10*maxFile)
	}
	if err != nil {
		in.Note(Note{"instructions", "", s.path, strings.TrimPrefix(err.Error(), s.path+": "), true})
		return nil
	}
	in.Note(Note{Kind: "instructions", Path: s.path})
	if content = withoutComments(text.LF(content)); len(content) > maxInstructions {
		in.Note(Note{"instructions", "all past the first " + text.Size(maxInstructions), s.path, "shorten it", true})
		content = text.Head(content, maxInstructions) + "\n[cut; read the file for the rest]"
	}
	var sections []string
	if strings.TrimSpace(content) != "" {
		sections = []string{fmt.Sprintf("Follow these instructions from %s:\n%s", paths.Show(in.Workspace, s.path), strings.TrimSpace(content))}
	}
	for _, name := range imports(content) {
		// An @ may as well start a package's or a person's name, so one that is no file is passed over.
		for _, found := range firstOf("", paths.Abs(filepath.Dir(s.path), name), paths.Abs(filepath.Dir(s.path), strings.TrimRight(name, ".,;:!?)"))) {
			sections = append(sections, in.read(source{found, s.top, s.own, s.depth + 1})...)
		}
	}
	return sections
}

// admit keeps a cloned repository from having a private file sent to the model.
func (in *Instructions) admit(s source, target string) error {
	root, _ := paths.RepoRoot(in.Workspace)
	switch inside := paths.Within(root, target); {
	case s.depth > maxImportDepth || len(in.seen) > maxFiles:
		return fmt.Errorf("imports go %d deep and to %d files at most", maxImportDepth, maxFiles)
	case s.own && (s.depth == 0 || paths.Within(paths.Real("", filepath.Dir(s.top)), target)):
		return nil
	case s.depth == 0 && (!inside || !strings.EqualFold(filepath.Ext(target), ".md")):
		return fmt.Errorf("it links to %s, which is not a Markdown file of this repository", target)
	case s.depth == 0:
		return nil
	case !in.MayRead(s.path) || paths.Within(filepath.Join(root, ".git"), target):
		return errors.New("it may hold credentials, or a rule keeps it from being read")
	case !inside && !s.own && !in.Trust && !profile.Whole(s.top).Trusted():
		return fmt.Errorf("it is outside the repository; read %s, then run `bamboo trust`", s.top)
	}
	return nil
}

const codePattern = "(?ms)^[ \t]*```.*?^[ \t]*```|^[ \t]*~~~.*?^[ \t]*~~~|`[^`\n]*`"

// withoutComments drops the HTML comments that stand on lines of their own, outside code.
func withoutComments(content string) string {
	if !strings.Contains(content, "<!--") {
		return content
	}
	return regexp.MustCompile(codePattern+`|^[ \t]*<!--.*?-->[ \t]*\n?`).ReplaceAllStringFunc(content, func(match string) string {
		if strings.HasPrefix(strings.TrimSpace(match), "<!--") {
			return ""
		}
		return match
	})
}

// imports returns the words after each @ that is outside code and does not continue a word.
func imports(content string) (names []string) {
	if !strings.Contains(content, "@") {
		return nil
	}
	for _, m := range regexp.MustCompile(codePattern+`|(?:^|[\s(])@((?:\\ |\S)+)`).FindAllStringSubmatch(content, -1) {
		if m[1] != "" {
			names = append(names, strings.ReplaceAll(m[1], `\ `, " "))
		}
	}
	return names
}

func leavesFolder(name string) bool { return !filepath.IsLocal(name) || strings.HasPrefix(name, "~/") }
