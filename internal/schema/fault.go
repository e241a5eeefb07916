package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/text"
)

const (
	// maxReason is how much is kept of the reason for a fault, which may quote a whole value.
	maxReason = 400
	// maxCauses is how many of the faults under an anyOf or a oneOf are told.
	maxCauses = 10
)

// fault is why a value does not fit.
type fault struct {
	at     *value
	reason string
	// alternatives are the faults under an anyOf or a oneOf.
	alternatives []*fault
}

func newFault(at *value, format string, args ...any) *fault {
	reason := fmt.Sprintf(format, args...)
	return &fault{at: at, reason: strings.Clone(text.Clip(reason, maxReason))}
}

func noAlternative(keyword string, at *value, faults []*fault) *fault {
	return &fault{at: at, reason: keyword + ": it fits none of the alternatives", alternatives: faults}
}

func (f *fault) line() string {
	if f.at.parent == nil {
		return f.reason
	}
	return "at " + f.at.pointer() + ": " + f.reason
}

// Error gives the fault, and the first few of the innermost faults under it.
func (f *fault) Error() string {
	lines := []string{f.line()}
	seen := map[*fault]bool{}
	var addCauses func(outer *fault)
	addCauses = func(outer *fault) {
		for _, inner := range outer.alternatives {
			if seen[inner] || len(lines) > maxCauses {
				continue
			}
			seen[inner] = true
			if len(inner.alternatives) > 0 {
				addCauses(inner)
			} else if line := inner.line(); !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	addCauses(f)
	return strings.Join(lines, "; ")
}
