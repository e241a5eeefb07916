package text

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// StandIn is the form of a note that a model gets in place of content. A note is made and found by the same form, so
// none can be reworded and then slip into a file. Sessions hold the notes that they were given, so a form that has been
// released stays in [standIns]. In a form, %s is a size or a count of lines, %d a number and %v any text.
type StandIn string

// The stand-ins.
const (
	Removed      StandIn = "[%s removed to save space]"
	ImageRemoved StandIn = "[image removed to save space]"
	ImageLeftOut StandIn = "[An image was left out: this model reads only text.]"
	ImageRefused StandIn = "[An image was left out: the server refused it.]"
	CutHere      StandIn = "[%s, %s, cut here; %v]"
	NotKept      StandIn = "[%s of output not kept]"
	RestOfLine   StandIn = "[line clipped: %s more]"
	PartOfLine   StandIn = "[line of %s clipped]"
	MoreFollows  StandIn = "[more follows; continue with offset %d]"
	BinaryData   StandIn = "[%s of binary data]"
	LeftOut      StandIn = "[%s left out]"
	NotShown     StandIn = "[%s of %v, which cannot be shown]"
	CutShort     StandIn = "[the response is cut short: %v]"
)

var standIns = []StandIn{
	Removed, ImageRemoved, ImageLeftOut, CutHere, NotKept, RestOfLine, PartOfLine, MoreFollows, BinaryData,
	LeftOut, NotShown, CutShort, ImageRefused,
}

// With returns the note.
func (s StandIn) With(values ...any) string { return fmt.Sprintf(string(s), values...) }

var endsWithStandIn = sync.OnceValue(func() *regexp.Regexp {
	verbs := strings.NewReplacer("%s", `\d[\d.]* (?:bytes?|[kMG]B|lines?)`, "%d", `\d+`, "%v", ".*")
	var forms []string
	for _, form := range standIns {
		forms = append(forms, verbs.Replace(regexp.QuoteMeta(string(form))))
	}
	return regexp.MustCompile("(?:" + strings.Join(forms, "|") + ")$")
})

// IsStandIn reports whether s is a stand-in and nothing else.
func IsStandIn(s string) bool {
	s = strings.TrimSpace(s)
	return s != "" && !strings.Contains(s, "\n") && standInAtEnd(s) == s
}

// NewStandIn returns the first stand-in that ends a line of after, which is where they are put, or "" if none does.
// Lines that before has too are passed over. A mention of one in a sentence or in quotes is ordinary text.
func NewStandIn(before, after string) string {
	var known map[string]bool
	for line := range strings.Lines(after) {
		line = strings.TrimSpace(line)
		note := standInAtEnd(line)
		if note == "" {
			continue
		}
		if known == nil {
			known = trimmedLines(before)
		}
		if !known[line] {
			return note
		}
	}
	return ""
}

func standInAtEnd(line string) string {
	if !strings.HasSuffix(line, "]") {
		return ""
	}
	return endsWithStandIn().FindString(line)
}

func trimmedLines(s string) map[string]bool {
	lines := map[string]bool{}
	for line := range strings.Lines(s) {
		lines[strings.TrimSpace(line)] = true
	}
	return lines
}
