package syntax

import (
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// locateTime bounds the search for the line of a fault in YAML.
const locateTime = 500 * time.Millisecond

// libraryLimits are the library's complaints about YAML that other readers take.
var libraryLimits = []string{
	"exceeded max depth",
	"found undefined tag handle",
	"found incompatible YAML document",
	"found invalid Unicode character escape code",
}

func brokenYAML(_, before, after string) *Fault {
	if parseYAML(after) == nil {
		return nil
	}
	wasPlain := parseYAML(before) == nil
	if isTemplate(before, after, wasPlain) {
		return nil
	}
	if !wasPlain && parseYAML(fillPlaceholders(before)) != nil {
		return nil
	}

	after = fillPlaceholders(after)
	err := parseYAML(after)
	if err == nil {
		return nil
	}
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.HasPrefix(problem, "line ") {
		_, problem, _ = strings.Cut(problem, ": ")
	}
	if slices.ContainsFunc(libraryLimits, func(limit string) bool { return strings.HasPrefix(problem, limit) }) {
		return nil
	}
	return &Fault{Language: "YAML", Line: locate(after, err), Problem: problem}
}

// parseYAML reads each document as a tree, so that no alias is expanded and no tag is looked up.
func parseYAML(source string) error {
	source = strings.ReplaceAll(source, "%YAML 1.2", "%YAML 1.1") // The library knows only that version.
	decoder := yaml.NewDecoder(strings.NewReader(source))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// locate returns the first line with which the source has its fault. The library's own line is often that of the
// enclosing mapping, far above. If time runs out, the result is a line further down.
func locate(source string, fault error) int {
	lines := strings.SplitAfter(strings.TrimRight(source, "\n"), "\n")
	deadline := time.Now().Add(locateTime)
	sound, faulty := 0, len(lines)
	for faulty-sound > 1 && time.Now().Before(deadline) {
		middle := (sound + faulty) / 2
		err := parseYAML(strings.Join(lines[:middle], ""))
		if err != nil && err.Error() == fault.Error() {
			faulty = middle
		} else {
			sound = middle
		}
	}
	return faulty
}
