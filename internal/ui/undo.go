package ui

import (
	"fmt"

	"github.com/bamboo/bamboo/internal/shellword"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/undo"
)

// maxCopiesShown is how many replaced files are told of one by one.
const maxCopiesShown = 10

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
	for _, left := range report.Left {
		line := "leave " + left.Path + " (" + left.Message + ")"
		if left.Turn != report.Turn {
			line += fmt.Sprintf(" in turn %d", left.Turn)
		}
		lines = append(lines, text.OneLine(line))
		// A command that cannot be shown as it is would do something else if it were pasted.
		if left.Command != "" && text.OneLine(left.Command) == left.Command {
			lines = append(lines, "  to take it back: "+left.Command)
		}
	}
	if report.Status == undo.Undone {
		lines = append(lines, describeCopies(report)...)
	}
	return append(lines, text.OneLine(report.Message))
}

// describeCopies says how to get back what an undo has replaced.
func describeCopies(report *undo.Report) []string {
	var lines []string
	lost := 0
	for _, file := range report.Files {
		if file.Replaced != "" {
			lines = append(lines, text.OneLine(file.Path+" as it was: gunzip < "+shellword.Quote(file.Replaced)))
		}
		if file.NoCopy {
			lost++
		}
	}

	if more := len(lines) - maxCopiesShown; more > 0 && report.ReplacedList != "" {
		list := shellword.Quote(report.ReplacedList)
		rest := fmt.Sprintf("%d more copies lie beside these, and are named in: gunzip < %s", more, list)
		lines = append(lines[:maxCopiesShown], text.OneLine(rest))
	}
	if lost > 0 {
		lines = append(lines, "there was no room to keep a copy of "+text.Count(lost, "replaced file"))
	}
	return lines
}
