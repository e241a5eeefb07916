package foreign

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/shellword"
	"github.com/bamboo/bamboo/internal/text"
)

// maxHookSummary is how much of a hook's command a note quotes.
const maxHookSummary = 60

// Hook is a command hook that was written for Claude Code.
type Hook struct {
	Event   string
	Matcher string
	// Line is the command, for a shell.
	Line string
	// If are rules in bamboo's form, one of which a call must match, unless there are none.
	If      []string
	Timeout time.Duration
	Async   bool
	// Project is the folder that the hook takes to be the project's.
	Project string
	// Source is the file that holds the hook.
	Source string
}

// summary names the hook in a note.
func (h Hook) summary() string {
	return fmt.Sprintf("%s `%s`", h.Event, text.Clip(text.OneLine(h.Line), maxHookSummary))
}

// duplicates reports whether two hooks run the same command on the same occasions.
func (h Hook) duplicates(other Hook) bool {
	return h.Event == other.Event && h.Matcher == other.Matcher && h.Line == other.Line && slices.Equal(h.If, other.If)
}

// hookGroup is the hooks of a settings.json that share an event and a matcher.
type hookGroup struct {
	Matcher string
	Hooks   []hookEntry
}

// hookEntry is one hook as a settings.json has it.
type hookEntry struct {
	Type    string
	Command string
	Args    []string
	If      string
	Timeout float64 // in seconds
	Async   bool
	// AsyncRewake asks for a hook that runs in the background, and wakes the agent if it objects.
	AsyncRewake bool
}

func (e hookEntry) isCommand() bool {
	return (e.Type == "command" || e.Type == "") && strings.TrimSpace(e.Command) != ""
}

// shellLine returns the line that runs the hook. A hook with args is meant to run without a shell, so its words are
// quoted, and only the project's folder is filled in.
func (e hookEntry) shellLine(project string) string {
	if e.Args == nil {
		return e.Command
	}

	projectFolder := strings.NewReplacer("${CLAUDE_PROJECT_DIR}", project, "$CLAUDE_PROJECT_DIR", project)
	var words []string
	for _, word := range append([]string{e.Command}, e.Args...) {
		words = append(words, shellword.Quote(projectFolder.Replace(word)))
	}
	return strings.Join(words, " ")
}

// readHooks adds the hooks of the file at path. In a condition, a path that starts with a slash starts from root.
func (s *Setup) readHooks(byEvent map[string][]hookGroup, path, root, project string) {
	for _, event := range slices.Sorted(maps.Keys(byEvent)) {
		for _, group := range byEvent[event] {
			for _, entry := range group.Hooks {
				// addHook reports a condition that was written and has no translation.
				conditions, _ := translateRule(entry.If, root, restricting)
				s.addHook(entry, Hook{
					Event:   event,
					Matcher: group.Matcher,
					Line:    entry.shellLine(project),
					If:      conditions,
					Timeout: time.Duration(entry.Timeout * float64(time.Second)),
					Async:   entry.Async && !entry.AsyncRewake,
					Project: project,
					Source:  path,
				})
			}
		}
	}
}

// addHook adds the hook that was made from an entry, or notes why it cannot run.
func (s *Setup) addHook(entry hookEntry, hook Hook) {
	summary := hook.summary()

	_, err := hooks.NewClaude(hook.Event, hook.Matcher)
	switch {
	case errors.Is(err, hooks.ErrNoSuchEvent):
		s.noteSkipped(kindHook, summary, hook.Source, err.Error())
	case err != nil:
		s.noteProblem(kindHook, summary, hook.Source, err)
	case !entry.isCommand():
		what := hook.Event + " of type " + entry.Type
		s.noteProblem(kindHook, what, hook.Source, errors.New("only hooks with a command can run"))
	case entry.If != "" && hook.If == nil:
		s.noteSkipped(kindHook, summary, hook.Source, "its condition is about a tool that bamboo does not have")
	case !slices.ContainsFunc(s.Hooks, hook.duplicates):
		s.Hooks = append(s.Hooks, hook)
		s.noteUsed(kindHook, summary, hook.Source)
		if entry.AsyncRewake {
			s.noteSkipped(kindHook, "asyncRewake of "+summary, hook.Source, "the hook is waited for instead")
		}
	}
}
