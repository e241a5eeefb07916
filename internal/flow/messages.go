package flow

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

const (
	// MaxMessages is for one run. With maxMessage it keeps them all within one of Temporal's payloads.
	MaxMessages = 400
	maxMessage  = 4000
	everyone    = "all"
)

// Message is from one task to a step, to one item of a step, or to everyone.
type Message struct {
	From string `json:"from"`
	To   string `json:"to"`
	Text string `json:"text"`
}

// Board is the messages of each run, in the order in which they were posted.
type Board interface {
	Post(ctx context.Context, run string, m Message) error
	// Since returns all but the first few.
	Since(ctx context.Context, run string, seen int) ([]Message, error)
}

// memoryBoard is the board of a single run.
type memoryBoard struct {
	mu       sync.Mutex
	messages []Message
}

func (b *memoryBoard) Post(_ context.Context, _ string, m Message) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.messages = append(b.messages, m)
	return nil
}

func (b *memoryBoard) Since(_ context.Context, _ string, seen int) ([]Message, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.messages[min(seen, len(b.messages)):], nil
}

// stepOf takes the item's number off a task's name.
func stepOf(task string) string {
	step, _, _ := strings.Cut(task, "[")
	return step
}

type messageArgs struct {
	To   string `json:"to" jsonschema:"A step, or all"`
	Text string `json:"text"`
}

// connect gives an agent the message tool, and has what its peers post reach it before each request.
func connect(c *agent.Config, t *Task, board Board) {
	description := fmt.Sprintf("Send a note to an agent that works beside you, which gets it at its next step. You are %s; the others are: %s.", t.Name, strings.Join(t.Peers, ", "))
	send := tools.Typed("message", description, func(a messageArgs) (*tools.Action, error) {
		if a.To != everyone && !slices.Contains(t.Peers, stepOf(a.To)) {
			return nil, fmt.Errorf("to must be one of: %s, %s", strings.Join(t.Peers, ", "), everyone)
		} else if strings.TrimSpace(a.Text) == "" || len(a.Text) > maxMessage {
			return nil, fmt.Errorf("give a text of up to %s", text.Size(maxMessage))
		}
		return &tools.Action{Subject: a.To, Run: func(ctx context.Context, _ tools.Permit) (tools.Result, error) {
			if last, _ := board.Since(ctx, t.Run, MaxMessages-1); len(last) > 0 {
				return tools.Result{}, fmt.Errorf("this run has had its %d messages", MaxMessages)
			}
			return tools.Result{Text: "Sent. An agent that has finished will not see it."}, board.Post(ctx, t.Run, Message{t.Name, a.To, a.Text})
		}}, nil
	})
	seen := 0
	deliver := hooks.Func(func(ctx context.Context, in *hooks.Input) (out hooks.Output, _ error) {
		if in.Caller != "" { // they are not for the agents that work for this one
			return out, nil
		}
		messages, err := board.Since(ctx, t.Run, seen)
		var notes []string
		for _, m := range messages {
			if seen++; m.From != t.Name && slices.Contains(t.Peers, stepOf(m.From)) && slices.Contains([]string{everyone, t.Name, stepOf(t.Name)}, m.To) {
				notes = append(notes, fmt.Sprintf("A message from the agent %s: %s", m.From, m.Text))
			}
		}
		return hooks.Output{Context: strings.Join(notes, "\n")}, err
	})
	c.Tools = append(slices.Clip(c.Tools), send)
	c.Hooks = append(slices.Clip(c.Hooks), hooks.Entry{Hook: deliver, Name: "messages", Event: hooks.PreModel, FailOpen: true})
}
