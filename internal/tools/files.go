package tools

import "github.com/bamboo/bamboo/internal/llm"

// ApplyPatch is the name of the tool that changes several files in one call.
const ApplyPatch = "apply_patch"

// GuardedAs returns the other tools whose rules, filters, hooks and guardrails bind a tool too.
func GuardedAs(tool string) []string {
	if tool == ApplyPatch {
		return []string{"file_edit", "file_write"}
	}
	return nil
}

// File is one of the files that a call changes together.
type File struct {
	Path Path
	// Calls put the change as a call of each tool that the call is [GuardedAs]. The closest comes first.
	Calls []llm.Call
	// Removed is true if the call deletes the file, or moves it away.
	Removed bool
}

// Paths returns every path that the action names.
func (a *Action) Paths() []Path {
	var all []Path
	if a.Path.Real != "" {
		all = append(all, a.Path)
	}
	for _, file := range a.Files {
		all = append(all, file.Path)
	}
	return all
}

// PerFile returns an action for each of the action's Files, which only declares that path, or else the action itself.
func (a *Action) PerFile() []*Action {
	if len(a.Files) == 0 {
		return []*Action{a}
	}
	var each []*Action
	for _, file := range a.Files {
		each = append(each, &Action{Path: file.Path, Writes: a.Writes})
	}
	return each
}
