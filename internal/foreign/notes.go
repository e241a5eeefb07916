package foreign

import "github.com/bamboo/bamboo/internal/paths"

// These are the values of [Note.Kind].
const (
	kindAgents       = "agents"
	kindCommand      = "command"
	kindHook         = "hook"
	kindInstructions = "instructions"
	kindMCP          = "mcp"
	kindRule         = "rule"
	kindSettings     = "settings"
	kindSkill        = "skill"
)

// Note records one thing that was found, and if it is not used, why.
type Note struct {
	Kind string
	// What names the thing within the file. It is empty if the note is about the whole file.
	What string
	Path string
	// LeftOut says why the thing is not used. It is empty if it is used.
	LeftOut string
	// Urgent is true if the user should hear of it at every run, and not only from doctor.
	Urgent bool

	// awaitsTrust is true if the thing is left out only until the user trusts it.
	awaitsTrust bool
}

func (n Note) String() string {
	line := n.Path
	if n.What != "" {
		line = n.What + " in " + line
	}
	if n.LeftOut != "" {
		line += " is left out: " + n.LeftOut
	}
	return line
}

// problemNote returns an urgent note.
func problemNote(kind, what, path string, problem error) Note {
	return Note{
		Kind:    kind,
		What:    what,
		Path:    path,
		LeftOut: paths.Fault(path, problem).Error(),
		Urgent:  true,
	}
}

func (s *Setup) noteUsed(kind, what, path string) {
	s.Notes = append(s.Notes, Note{Kind: kind, What: what, Path: path})
}

// noteSkipped records something that is left out, and that only doctor need mention.
func (s *Setup) noteSkipped(kind, what, path, why string) {
	s.Notes = append(s.Notes, Note{Kind: kind, What: what, Path: path, LeftOut: why})
}

// leaveOut changes the note on something that was to be used.
func (s *Setup) leaveOut(path, what, why string) {
	for i, note := range s.Notes {
		if note.Path == path && note.What == what {
			s.Notes[i].LeftOut = why
			return
		}
	}
}

// noteProblem records something that is left out, and that every run should mention.
func (s *Setup) noteProblem(kind, what, path string, problem error) {
	s.Notes = append(s.Notes, problemNote(kind, what, path, problem))
}

func (s *Setup) noteUntrusted(kind, what, path string) {
	s.Notes = append(s.Notes, Note{
		Kind:        kind,
		What:        what,
		Path:        path,
		LeftOut:     "it is new or changed, and so not trusted; read it, then run `bamboo trust`",
		awaitsTrust: true,
	})
}
