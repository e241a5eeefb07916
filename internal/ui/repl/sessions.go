package repl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/ui"
)

var errNothingSaved = errors.New("nothing has been saved in this session")

func sessionCommands() []builtIn {
	return []builtIn{
		{
			name: "diff", help: "show the last changes",
			reserved: true, needsAgent: true, run: (*conversation).diff,
		},
		{
			name: "undo", arguments: "[force]", help: "take back the last changes",
			reserved: true, needsAgent: true, run: (*conversation).undo,
		},
		{
			name: "rewind", arguments: "[N] [WHAT]", help: "go back to before a request",
			needsAgent: true, run: (*conversation).rewind,
		},
		{
			name: "compact", arguments: "[WORDS]", help: "make room, keeping what you name",
			reserved: true, needsAgent: true, run: (*conversation).compact,
		},
		{name: "resume", arguments: "[ID]", help: "open a saved session", reserved: true, run: (*conversation).reopen},
		{name: "fork", help: "go on in a copy of this session", needsAgent: true, run: (*conversation).fork},
		{name: "new", help: "start a new session", run: (*conversation).clear},
		{name: "clear", help: "start a new session", reserved: true, run: (*conversation).clear},
		{
			name: "export", arguments: "[FILE]", help: "write this session as Markdown",
			needsAgent: true, run: (*conversation).export,
		},
	}
}

func (c *conversation) compact(ctx context.Context, keep string) error {
	shrank, err := c.agent.Compact(ctx, keep)
	if err == nil && !shrank {
		c.tell(ui.Dim, "there is nothing to compact")
	}
	return err
}

func (c *conversation) reopen(ctx context.Context, prefix string) error {
	if prefix == "" {
		picked, err := c.pickSession(ctx)
		if picked == "" {
			return err
		}
		prefix = picked
	}
	session, err := journal.Find(prefix)
	if err != nil {
		return err
	}
	if c.agent != nil && c.agent.ID() == session {
		c.tell(ui.Dim, "that session is the one that is open")
		return nil
	}
	if err := c.switchTo(ctx, session); err != nil {
		return err
	}
	c.retell(session)
	return nil
}

// pickSession offers those that a person started in this folder, the latest first. It returns "" if none is picked.
func (c *conversation) pickSession(ctx context.Context) (string, error) {
	sessions, err := journal.List()
	if err != nil {
		return "", err
	}
	var items []item
	for _, session := range sessions {
		if session.Cwd == c.workspace && session.Origin == "" {
			items = append(items, c.sessionItem(session))
		}
	}
	if len(items) == 0 {
		c.tell(ui.Dim, "no session has been saved in this folder")
		return "", nil
	}
	id, _ := c.screen.pick(ctx, "Which session?", items)
	return id, nil
}

func (c *conversation) sessionItem(session journal.Summary) item {
	description := fmt.Sprintf("%s · %.8s", humanize.RelTime(session.Updated, time.Now(), "ago", "ahead"), session.ID)
	if session.ForkedFrom != "" {
		description += " · fork"
	}
	if c.agent != nil && c.agent.ID() == session.ID {
		description += " · open"
	}
	return item{value: session.ID, label: session.Title, description: description}
}

func (c *conversation) clear(ctx context.Context, _ string) error {
	if err := c.switchTo(ctx, ""); err != nil {
		return err
	}
	c.update(func() { c.state.spent = journal.Spend{} })
	c.tell(ui.Dim, "started a new session")
	return nil
}

// switchTo opens another session, or a new one. If that fails, the present one goes on.
func (c *conversation) switchTo(ctx context.Context, session string) error {
	present := c.agent
	c.agent = nil
	c.resume = session
	if err := c.connect(ctx); err != nil {
		if present != nil {
			c.agent = present
			c.resume = ""
		}
		return err
	}
	if present != nil {
		present.Close()
		c.remarks = nil
	}
	return nil
}

func (c *conversation) fork(ctx context.Context, _ string) error {
	original := c.agent.SavedID()
	if original == "" {
		return errNothingSaved
	}
	copied, _, err := journal.Fork(original, 0)
	if err != nil {
		return err
	}
	if err := c.branchTo(ctx, copied); err != nil {
		return err
	}
	c.tell(ui.Dim, fmt.Sprintf("now in the fork %.8s; /resume %.8s opens the original", copied, original))
	return nil
}

// branchTo goes on in a fork of the open session, or in a new one. It is the same work, so its budget and its cost go
// on too, and nothing is told again.
func (c *conversation) branchTo(ctx context.Context, session string) error {
	present := c.agent
	if err := c.switchTo(ctx, session); err != nil {
		return err
	}
	c.agent.InheritSpending(present)
	return nil
}

func (c *conversation) export(_ context.Context, name string) error {
	session := c.agent.SavedID()
	if session == "" {
		return errNothingSaved
	}
	name = cmp.Or(strings.Trim(name, `"'`), fmt.Sprintf("bamboo-%.8s.md", session))
	path := paths.Abs(c.workspace, name)

	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists; name another file, as in /export notes.md", name)
	}
	if err != nil {
		return err
	}
	err = ui.Transcript(ui.Stream{Writer: file}, session)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	c.showOutput("wrote " + path)
	return nil
}
