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

// withMessages gives an agent the message tool, and has what its peers post reach it before each request.
func withMessages(extensions agent.Extensions, task *Task, board Board) agent.Extensions {
	box := &mailbox{task: task, board: board}
	delivery := hooks.Entry{Hook: hooks.Func(box.deliver), Name: "messages", Event: hooks.PreModel, FailOpen: true}
	extensions.Tools = append(slices.Clip(extensions.Tools), box.tool())
	extensions.Hooks = append(slices.Clip(extensions.Hooks), delivery)
	return extensions
}

// mailbox is one task's view of the board.
type mailbox struct {
	task  *Task
	board Board
	// seen counts the messages that have been looked at, whoever they were for.
	seen int
}

func (m *mailbox) tool() tools.Tool {
	peers := strings.Join(m.task.Peers, ", ")
	description := fmt.Sprintf("Send a note to an agent that works beside you, which gets it at its next step. "+
		"You are %s; the others are: %s.", m.task.Name, peers)
	return tools.Typed("message", description, func(args messageArgs) (*tools.Action, error) {
		if args.To != everyone && !m.isPeer(args.To) {
			return nil, fmt.Errorf("to must be one of: %s, %s", peers, everyone)
		}
		if strings.TrimSpace(args.Text) == "" || len(args.Text) > maxMessage {
			return nil, fmt.Errorf("give a text of up to %s", text.Size(maxMessage))
		}
		return &tools.Action{
			Subject: args.To,
			Run: func(ctx context.Context, _ tools.Permit) (tools.Result, error) {
				return m.post(ctx, Message{From: m.task.Name, To: args.To, Text: args.Text})
			},
		}, nil
	})
}

func (m *mailbox) post(ctx context.Context, message Message) (tools.Result, error) {
	last, _ := m.board.Since(ctx, m.task.Run, MaxMessages-1) // If the board is down, posting will say so.
	if len(last) > 0 {
		return tools.Result{}, fmt.Errorf("this run has had its %d messages", MaxMessages)
	}
	if err := m.board.Post(ctx, m.task.Run, message); err != nil {
		return tools.Result{}, err
	}
	return tools.Textf("Sent. An agent that has finished or paused may not see it.")
}

// deliver is a hook, whose context is the new messages for the task. They are not for its sub-agents.
func (m *mailbox) deliver(ctx context.Context, input *hooks.Input) (hooks.Output, error) {
	if input.Caller != "" {
		return hooks.Output{}, nil
	}
	messages, err := m.board.Since(ctx, m.task.Run, m.seen)
	if err != nil {
		return hooks.Output{}, err
	}
	m.seen += len(messages)

	name := m.task.Name
	var notes []string
	for _, message := range messages {
		addressed := message.To == everyone || message.To == name || message.To == stepOf(name)
		if addressed && message.From != name && m.isPeer(message.From) {
			notes = append(notes, fmt.Sprintf("A message from the agent %s: %s", message.From, message.Text))
		}
	}
	return hooks.Output{Context: strings.Join(notes, "\n")}, nil
}

func (m *mailbox) isPeer(taskName string) bool {
	return slices.Contains(m.task.Peers, stepOf(taskName))
}
