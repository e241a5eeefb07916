package flow

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Warnings describes what the flow may say, and its author is unlikely to mean.
func (f *Flow) Warnings() []string {
	var warnings []string
	analysis := newReachability()
	for _, s := range f.steps {
		for _, doubt := range slices.Concat(analysis.doubts(s), s.doubts()) {
			warnings = append(warnings, s.faultf("%s", doubt).Error())
		}
	}
	return warnings
}

// doubts are the warnings that a step earns by itself.
func (s *step) doubts() []string {
	var doubts []string
	if s.Strict == nil && hidesFailures(s.Run.Text) {
		doubts = append(doubts, "its `run` has several lines, and only the last can fail it; "+
			"put `strict: true` at the top of the flow")
	}
	if s.isCleanUp() && len(s.needs) == 0 {
		doubts = append(doubts, "it has `when: always` and needs nothing, so it runs first; "+
			"give it the steps to follow as its `needs`")
	}
	if s.isApproval() && s.ContinueOnError {
		doubts = append(doubts, "it has `continue_on_error`, so the steps that need it run even if it is denied; "+
			"remove that, and handle a denial with `when: failed`")
	}

	variable := regexp.MustCompile(`\$\{\w+|\$[A-Z_]{2,}`)
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if variable.MatchString(s.Env[name]) {
			doubts = append(doubts, fmt.Sprintf("the value of %s in its `env` is text, in which no $VARIABLE is "+
				"filled in; use an input, or set it in the command", name))
		}
	}
	return doubts
}

// hidesFailures reports whether a command has several lines, and does not itself ask the shell to stop at a failure.
func hidesFailures(command string) bool {
	const (
		setCommand   = `(?m)^([^#\n]*[;&])?[ \t]*set`
		otherOptions = `([ \t]+[-+]?\w+)*`
		errExit      = `[ \t]+-[a-zA-Z]*(e|o[ \t]+errexit)`
	)
	setsErrExit := regexp.MustCompile(setCommand + otherOptions + errExit)
	if setsErrExit.MatchString(command) {
		return false
	}

	goesOn := regexp.MustCompile(`(\\|&&|\|)$`)
	lines := 0
	for line := range strings.Lines(command) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "#") && !goesOn.MatchString(line) {
			lines++
		}
	}
	return lines > 1
}
