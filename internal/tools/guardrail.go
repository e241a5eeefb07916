package tools

import (
	"fmt"
	"regexp"

	"github.com/bamboo/bamboo/internal/secret"
)

// Stage is the side of a tool that a guardrail stands on.
type Stage string

// The stages.
const (
	OnInput  Stage = "input"
	OnOutput Stage = "output"
)

// Guardrail inspects text on its way into or out of a tool: each string in the arguments, or the
// result. It returns the text to pass on, or an error that ends the run and must not quote it.
type Guardrail func(tool string, stage Stage, text string) (string, error)

// Redact returns a guardrail that masks what matches, for the tools that match the globs.
func Redact(globs []string, on Stage, match *regexp.Regexp) Guardrail {
	return func(tool string, stage Stage, text string) (string, error) {
		if stage != on || !MatchesAny(globs, tool) {
			return text, nil
		}
		return match.ReplaceAllLiteralString(text, secret.Mask), nil
	}
}

// Block returns a guardrail that refuses what matches. Name identifies it to people.
func Block(globs []string, on Stage, match *regexp.Regexp, name string) Guardrail {
	return func(tool string, stage Stage, text string) (string, error) {
		if stage == on && MatchesAny(globs, tool) && match.MatchString(text) {
			return "", fmt.Errorf("the guardrail at %s blocked the %s of %s", name, stage, tool)
		}
		return text, nil
	}
}

// Guardrails apply one after another.
type Guardrails []Guardrail

// Check passes text through them all. On an error no text is returned.
func (all Guardrails) Check(tool string, stage Stage, text string) (_ string, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a guardrail crashed: %v", cause)
		}
	}()

	for _, guardrail := range all {
		text, err = guardrail(tool, stage, text)
		if err != nil {
			return "", err
		}
	}
	return text, nil
}
