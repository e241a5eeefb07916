package login

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/bamboo/bamboo/internal/text"
)

// maxChoices is how many are listed. Any other can be typed.
const maxChoices = 15

// Dialog is a person at a terminal. What it is given to show may come from a server.
type Dialog interface {
	Say(line string)
	// Ask returns a line, without the space around it.
	Ask(ctx context.Context, question Question) (string, error)
}

// Question asks for one line.
type Question struct {
	Text string
	// Secret keeps the answer off the screen, and out of any history.
	Secret bool
}

// choose lists the choices, and returns the one whose number is typed. Anything else is returned as it was typed.
func choose(ctx context.Context, dialog Dialog, question string, choices []string) (string, error) {
	listed := choices[:min(len(choices), maxChoices)]
	var lines []string
	for i, choice := range listed {
		lines = append(lines, fmt.Sprintf("%3d  %s", i+1, text.OneLine(choice)))
	}
	if more := len(choices) - len(listed); more > 0 {
		lines = append(lines, fmt.Sprintf("     and %d more, which can be typed", more))
	}
	if len(lines) > 0 {
		dialog.Say(strings.Join(lines, "\n"))
	}

	for {
		answer, err := dialog.Ask(ctx, Question{Text: question})
		if err != nil {
			return "", err
		}
		number, err := strconv.Atoi(answer)
		if err != nil {
			return answer, nil
		}
		if number >= 1 && number <= len(listed) {
			return listed[number-1], nil
		}
		dialog.Say(answer + " is not in the list.")
	}
}
