package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/text"
)

// maxProgressInput is how much of a call's arguments a progress notice quotes.
const maxProgressInput = 200

// Task is what a client asks of the agent.
type Task struct {
	Prompt  string `json:"prompt" jsonschema:"The whole task; the agent sees nothing else of your conversation"`
	Session string `json:"session,omitempty" jsonschema:"The session of an earlier result, to continue it"`
	// Meta is the request's _meta, which may name the client's span.
	Meta map[string]any `json:"-"`
}

// Serve offers an agent as the tool "run" until the client hangs up or ctx ends. Run is given each task.
// Serve cancels the tasks that are still running, and waits for them, before it returns.
func Serve(
	ctx context.Context,
	in io.ReadCloser,
	out io.Writer,
	description string,
	run func(context.Context, Task, event.Sink) *event.Result,
) error {
	connected, hangUp := context.WithCancel(ctx)
	tasks := &taskRunner{connected: connected, run: run}
	defer tasks.running.Wait()
	defer hangUp()

	server := sdk.NewServer(implementation(), nil)
	tool := &sdk.Tool{
		Name:        "run",
		Description: strings.TrimSpace("Give a task to the bamboo agent, and wait for its answer. " + description),
	}
	sdk.AddTool(server, tool, tasks.handle)

	transport := &sdk.IOTransport{
		Reader: hangUpReader{ReadCloser: in, hangUp: hangUp},
		Writer: leftOpen{Writer: out},
	}
	err := server.Run(connected, transport)
	if connected.Err() != nil {
		return context.Cause(ctx) // This is nil if the client hung up.
	}
	return err
}

// leftOpen is an output that outlasts the connection.
type leftOpen struct{ io.Writer }

func (leftOpen) Close() error { return nil }

// taskRunner handles the calls of one client.
type taskRunner struct {
	// connected ends when the client hangs up or the server stops.
	connected context.Context
	run       func(context.Context, Task, event.Sink) *event.Result
	running   sync.WaitGroup
}

func (r *taskRunner) handle(
	ctx context.Context, req *sdk.CallToolRequest, task Task,
) (*sdk.CallToolResult, any, error) {
	r.running.Add(1)
	defer r.running.Done()

	if strings.TrimSpace(task.Prompt) == "" {
		return nil, nil, errors.New("the prompt is empty")
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stopWatching := context.AfterFunc(r.connected, cancel)
	defer stopWatching()

	task.Meta = req.Params.Meta
	result := r.run(ctx, task, progressSink(ctx, req))
	return toolResult(result), nil, nil
}

func toolResult(result *event.Result) *sdk.CallToolResult {
	answer := strings.TrimSpace(result.Text + "\n\n" + result.Message)
	if result.StopReason == event.ReasonGaveUp { // The reason is both the text and the message.
		answer = result.Message
	}
	if answer == "" {
		answer = string(result.Status)
	}
	resultEvent := event.Event{Agent: "bamboo", Body: result}
	return &sdk.CallToolResult{
		Content:           []sdk.Content{&sdk.TextContent{Text: answer}},
		StructuredContent: json.RawMessage(resultEvent.JSON()),
		IsError:           result.Status != event.StatusOK,
	}
}

// hangUpReader says when the client has gone, since the library would first let running calls finish.
type hangUpReader struct {
	io.ReadCloser
	hangUp func()
}

func (r hangUpReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if err != nil {
		r.hangUp()
	}
	return n, err
}

// progressSink tells the client of each step, if it has asked to be told.
func progressSink(ctx context.Context, req *sdk.CallToolRequest) event.Sink {
	token := req.Params.GetProgressToken()
	steps := 0
	return func(e event.Event) {
		message := progressMessage(e)
		if token == nil || message == "" {
			return
		}

		steps++
		// A failure needs no handling, since the loss of the client ends the run anyway.
		_ = req.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{
			ProgressToken: token,
			Progress:      float64(steps),
			Message:       message,
		})
	}
}

// progressMessage returns "" for an event that is not worth a notice.
func progressMessage(e event.Event) string {
	switch body := e.Body.(type) {
	case event.RunStart:
		return "working with " + body.Model
	case event.ToolStart:
		return body.Name + " " + text.Clip(string(body.Input), maxProgressInput)
	case event.Retry:
		return "retrying: " + body.Reason
	case event.Warning:
		return "warning: " + body.Message
	default:
		return ""
	}
}
