package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/version"
)

// Task is what a client asks of the agent.
type Task struct {
	Prompt  string `json:"prompt" jsonschema:"The whole task; the agent sees nothing else of your conversation"`
	Session string `json:"session,omitempty" jsonschema:"The session of an earlier result, to continue it"`
}

// Serve offers an agent as the tool "run" until the client hangs up or ctx ends. Run is given each task.
func Serve(ctx context.Context, in io.ReadCloser, out io.WriteCloser, description string, run func(context.Context, Task, event.Sink) *event.Result) error {
	server := sdk.NewServer(&sdk.Implementation{Name: "bamboo", Version: version.String()}, nil)
	connection, hangUp := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer hangUp()
	tool := &sdk.Tool{Name: "run", Description: strings.TrimSpace("Give a task to the bamboo agent, and wait for its answer. " + description)}
	sdk.AddTool(server, tool, func(call context.Context, req *sdk.CallToolRequest, task Task) (*sdk.CallToolResult, any, error) {
		running.Add(1)
		defer running.Done()
		if strings.TrimSpace(task.Prompt) == "" {
			return nil, nil, errors.New("the prompt is empty")
		}
		call, cancel := context.WithCancel(call)
		defer cancel()
		defer context.AfterFunc(connection, cancel)()
		r := run(call, task, progress(call, req))
		said := strings.TrimSpace(r.Text + "\n\n" + r.Message)
		return &sdk.CallToolResult{
			Content: []sdk.Content{&sdk.TextContent{Text: cmp.Or(said, string(r.Status))}}, IsError: r.Status != event.StatusOK,
			StructuredContent: json.RawMessage(event.Event{Agent: "bamboo", Body: r}.JSON()),
		}, nil, nil
	})
	err := server.Run(connection, &sdk.IOTransport{Reader: untilEOF{in, hangUp}, Writer: out})
	if connection.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// untilEOF says when the client has gone, since the library would first let running calls finish.
type untilEOF struct {
	io.ReadCloser
	ended func()
}

func (r untilEOF) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if err != nil {
		r.ended()
	}
	return n, err
}

// progress tells the client of each step, if it has asked to be told.
func progress(ctx context.Context, req *sdk.CallToolRequest) event.Sink {
	token, steps := req.Params.GetProgressToken(), 0.0
	return func(e event.Event) {
		var message string
		switch body := e.Body.(type) {
		case event.RunStart:
			message = "working with " + body.Model
		case event.ToolStart:
			message = body.Name + " " + text.Clip(string(body.Input), 200)
		case event.Retry:
			message = "retrying: " + body.Reason
		case event.Warning:
			message = "warning: " + body.Message
		}
		if token != nil && message != "" {
			steps++
			_ = req.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: token, Progress: steps, Message: message}) // a lost client ends the run anyway
		}
	}
}
