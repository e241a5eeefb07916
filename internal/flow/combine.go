package flow

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
)

// combine returns a step's result from those of its tasks.
func (s *step) combine(tasks []*stepTask) *StepResult {
	if !s.hasItems() {
		return tasks[0].result
	}

	var items []StepResult
	for _, task := range tasks {
		items = append(items, *task.result)
	}
	combined := joinItems(items)

	// A step is not over while one of its items is paused, whatever has become of the others.
	for _, status := range []string{StepPaused, StepFailed, StepSkipped} {
		index := slices.IndexFunc(items, func(item StepResult) bool { return item.Status == status })
		if index >= 0 {
			combined.Status = status
			combined.Message = tasks[index].Name + ": " + items[index].Message
			break
		}
	}
	isHalfDone := slices.ContainsFunc(items, func(item StepResult) bool { return item.Status == StepOK })
	if combined.Status == StepSkipped && isHalfDone {
		combined.Status = StepFailed
	}
	return combined
}

// joinItems returns a result that is ok, with the texts of the items as lines, and their outputs as a list.
func joinItems(items []StepResult) *StepResult {
	var texts, errorTexts []string
	outputs := []json.RawMessage{}
	for _, item := range items {
		texts = append(texts, item.Text)
		outputs = append(outputs, item.outputOrText())
		if item.Stderr != "" {
			errorTexts = append(errorTexts, item.Stderr)
		}
	}
	return &StepResult{
		Status: StepOK,
		Text:   strings.Join(texts, "\n"),
		Stderr: strings.Join(errorTexts, "\n"),
		Output: llm.JSON(outputs),
		Items:  items,
	}
}
