// Package repl is the interactive front end: Bubble Tea where the terminal can redraw, and plain
// lines where it cannot. Both drive the same conversation, which holds no agent logic.
package repl

import (
	"context"
	"errors"
	"os"
	"os/signal"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/login"
	"github.com/bamboo/bamboo/internal/ui"
)

// Host is what the REPL needs from the command line that started it.
type Host struct {
	// Load returns a new configuration, with the given profile keys set above all others.
	Load func(settings map[string]string) (*config.Config, error)
	// Options is what the flags ask of the agent. The REPL adds its own.
	Options agent.Options
	// Request, if set, is taken as the first line that the user enters.
	Request string
	// PickSession starts with a choice of the saved sessions.
	PickSession bool
	// Attach lists files for the first request.
	Attach  []string
	Printer *ui.Printer
}

// screen is a way of showing the conversation. Its methods are called off the user's input loop.
type screen interface {
	event(event.Event)
	// say prints lines that are already safe for a terminal.
	say(lines ...string)
	// echo shows a line of the user's as it is acted on.
	echo(line string)
	// refresh tells that the conversation's status has changed.
	refresh()
	// giveBack returns to the user a line that has not been sent.
	giveBack(line string)
	setClipboard(content string)

	// ask returns an answer that is Unanswered if ctx or the input ends first.
	ask(context.Context, ui.Question) gate.Approval
	// pick returns the value of the item that is chosen, if any is.
	pick(ctx context.Context, title string, items []item) (value string, picked bool)
	// loginDialog is nil if a key could not be kept off the screen.
	loginDialog() login.Dialog
}

// Run holds a conversation on the terminal, and returns the id of its session, if it has one.
func Run(ctx context.Context, host Host) (session string, err error) {
	// A wrong flag or profile is an error like any command's, so it is found before the screen is taken over.
	first, err := host.Load(nil)
	if err != nil {
		return "", err
	}
	c := newConversation(host, first)
	stopWatching := watchInterrupts(c)
	defer stopWatching()

	if c.out.Live {
		err = runTerminal(ctx, c)
	} else {
		runPlain(ctx, c)
	}
	if c.agent != nil {
		session = c.agent.SavedID()
		c.agent.Close()
	}
	return session, errors.Join(context.Cause(ctx), err)
}

// watchInterrupts has the interrupt signal stop a turn, and not the process.
func watchInterrupts(c *conversation) (stop func()) {
	interrupts := make(chan os.Signal, 1)
	signal.Reset(os.Interrupt)
	signal.Notify(interrupts, os.Interrupt)
	go func() {
		for range interrupts {
			c.interrupt()
		}
	}()
	return func() {
		signal.Stop(interrupts)
		close(interrupts)
	}
}
