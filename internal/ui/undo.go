package ui

import (
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/undo"
)

// DescribeUndo returns the lines that say what an undo did, or would do.
func (s Stream) DescribeUndo(report *undo.Report) []string {
	var lines []string
	for _, file := range report.Files {
		lines = append(lines, file.Action+" "+text.OneLine(file.Path))
		if file.Diff != "" {
			lines = append(lines, s.Diff(file.Diff)...)
		}
	}
	for _, path := range report.Conflicts {
		lines = append(lines, "conflict "+text.OneLine(path)+" (changed since; left as it is)")
	}
	for _, path := range report.Kept {
		const why = " (it held or holds something ignored, too large or unreadable, which was not stored)"
		lines = append(lines, "skip "+text.OneLine(path)+why)
	}
	return append(lines, text.OneLine(report.Message))
}
