package repl

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/ui"
)

// request is a line of the user's, made ready for the model.
type request struct {
	line    string
	message *llm.Message
	// notes say what has been attached to it, and what could not be.
	notes []string
}

// newRequest also attaches each file that the line names with an @, and each image whose whole path is in it.
func (c *conversation) newRequest(line string, files []string) (request, error) {
	files = slices.Concat(files, compose.Mentions(c.workspace, line))
	attached, err := compose.Attach(files, c.charset)
	if err != nil {
		return request{}, err
	}
	var notes []string
	for _, file := range files {
		notes = append(notes, "  attached "+filepath.Base(file))
	}

	// The user may only be speaking of such an image, so one that cannot be read does not hold the request up.
	for _, path := range compose.ImagePaths(line) {
		if slices.Contains(files, path) {
			continue
		}
		files = append(files, path)
		image, err := compose.Attach([]string{path}, c.charset)
		if err != nil {
			notes = append(notes, "  not attached: "+err.Error())
			continue
		}
		attached = append(attached, image...)
		notes = append(notes, "  attached "+filepath.Base(path))
	}
	return request{line: line, message: compose.Message(line, attached...), notes: notes}, nil
}

// addRemark has the model told something along with the next request.
func (c *conversation) addRemark(remark string) {
	c.remarks = append(c.remarks, llm.Part{Text: remark})
}

func (c *conversation) showNotes(r request) {
	for _, note := range r.notes {
		c.tell(ui.Dim, note)
	}
}

// send makes a request of a line, and runs turns until there is nothing more to answer.
func (c *conversation) send(ctx context.Context, line string) error {
	if err := c.requireAgent(ctx); err != nil {
		return err
	}
	if err := c.checkCommand(line); err != nil {
		return err
	}
	first, err := c.newRequest(line, c.files)
	if err != nil {
		return err
	}
	first.message.Parts = append(first.message.Parts, c.remarks...)
	c.files = nil
	c.remarks = nil
	c.showNotes(first)

	for message := first.message; message != nil; {
		if result := c.runTurn(ctx, message); result.Status != event.StatusOK {
			c.giveBackInbox()
			return nil
		}
		if message, err = c.nextMessage(ctx); err != nil {
			return err
		}
	}
	return nil
}

// nextMessage returns what was typed too late to join the last turn, or else what the user says to a plan, or nil.
func (c *conversation) nextMessage(ctx context.Context) (*llm.Message, error) {
	if late := c.inbox.Next(); late != nil {
		c.echoJoined(late)
		return late, nil
	}
	if c.status().planning {
		return c.offerPlan(ctx)
	}
	return nil, nil
}

func (c *conversation) runTurn(ctx context.Context, message *llm.Message) *event.Result {
	ctx, cancel := c.agent.WithTimeout(ctx)
	defer cancel()
	c.readAgent()
	c.update(func() {
		c.steerable = ctx.Err() == nil
		c.agent.SetPlanning(c.state.planning)
	})

	result := c.agent.Run(ctx, message)
	c.update(func() { c.steerable = false })
	c.screen.event(event.Event{Body: result})
	return result
}
