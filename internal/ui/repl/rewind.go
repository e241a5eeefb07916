package repl

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
	"github.com/bamboo/bamboo/internal/undo"
)

// What a rewind can take back.
const (
	rewindBoth         = "both"
	rewindConversation = "conversation"
	rewindFiles        = "files"
)

const filesAreAhead = "(The user has taken the conversation back to this point, but not the files, " +
	"which may have changed since. Read files again before relying on them.)"

func (c *conversation) diff(context.Context, string) error {
	diff, err := c.agent.LastChanges()
	if err != nil {
		return err
	}
	c.screen.say(c.out.Diff(cmp.Or(diff, "no files have been changed"))...)
	return nil
}

func (c *conversation) undo(_ context.Context, argument string) error {
	_, err := c.undoFiles(undo.Options{
		Force:      strings.TrimLeft(argument, "-") == "force",
		HowToForce: "type /undo force",
	})
	return err
}

func (c *conversation) undoFiles(options undo.Options) (undo.Status, error) {
	options.Here = c.workspace
	report, err := c.agent.Undo(options)
	if err != nil {
		return "", err
	}
	c.screen.say(c.out.DescribeUndo(report)...)
	return report.Status, nil
}

// rewinding is what /rewind has been asked for. Turn is the first to be taken back.
type rewinding struct {
	turn  int
	what  string
	force bool
}

func parseRewinding(argument string, turns int) (rewinding, error) {
	var asked rewinding
	for word := range strings.FieldsSeq(argument) {
		number, err := strconv.Atoi(word)
		switch {
		case err == nil && number >= 1 && number <= turns:
			asked.turn = number
		case err == nil:
			return asked, fmt.Errorf("this session has %s; /rewind lists them", text.Count(turns, "request"))
		case word == "force":
			asked.force = true
		case word == rewindBoth, word == rewindConversation, word == rewindFiles:
			asked.what = word
		default:
			return asked, fmt.Errorf("/rewind takes a number, and both, conversation or files; not %q", word)
		}
	}
	return asked, nil
}

// rewind goes back to before a request, and asks for whatever its argument does not say.
func (c *conversation) rewind(ctx context.Context, argument string) error {
	if c.agent.SavedID() == "" {
		return errNothingSaved
	}
	story, err := journal.ReadTurns(journal.Path(c.agent.SavedID()), journal.Everything)
	if err != nil {
		return err
	}
	asked, err := parseRewinding(argument, len(story.Turns))
	if err != nil {
		return err
	}

	if asked.turn == 0 {
		number, picked := c.screen.pick(ctx, "Go back to before which request?", turnItems(story.Turns))
		if !picked {
			return nil
		}
		asked.turn, _ = strconv.Atoi(number)
	}
	if asked.what == "" {
		what, picked := c.screen.pick(ctx, "Take back what?", []item{
			{value: rewindBoth, label: "both", description: "the conversation and the files"},
			{value: rewindConversation, label: "conversation", description: "the files stay as they are"},
			{value: rewindFiles, label: "files", description: "the conversation goes on"},
		})
		if !picked {
			return nil
		}
		asked.what = what
	}
	return c.goBack(ctx, asked, requestOf(story.Turns[asked.turn-1]))
}

// turnItems lists the turns, the latest first.
func turnItems(turns []*journal.Turn) []item {
	var items []item
	for _, turn := range slices.Backward(turns) {
		number := strconv.Itoa(turn.Number)
		description := turn.Requested.Local().Format("Jan 2 15:04")
		if turn.Undone {
			description += " · undone"
		}
		items = append(items, item{value: number, label: number + ". " + requestOf(turn), description: description})
	}
	return items
}

// goBack does the files first, since a conflict there must leave the conversation as it is too.
func (c *conversation) goBack(ctx context.Context, asked rewinding, line string) error {
	if asked.what != rewindConversation {
		status, err := c.undoFiles(undo.Options{
			Since:      asked.turn,
			Force:      asked.force,
			HowToForce: fmt.Sprintf("type /rewind %d %s force", asked.turn, asked.what),
		})
		if err != nil || status == undo.Blocked || asked.what == rewindFiles {
			return err
		}
	}

	original := c.agent.SavedID()
	copied := "" // Before the first request there is nothing to copy.
	if asked.turn > 1 {
		var err error
		if copied, _, err = journal.Fork(original, asked.turn-1); err != nil {
			return err
		}
	}
	if err := c.branchTo(ctx, copied); err != nil {
		return err
	}
	if asked.what == rewindConversation && copied != "" {
		c.addRemark(filesAreAhead)
	}
	c.tell(ui.Dim, fmt.Sprintf("back before request %d; /resume %.8s has all that was said", asked.turn, original))
	c.screen.giveBack(line)
	return nil
}
