// Package responses speaks the OpenAI Responses protocol.
package responses

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
	sdk "github.com/openai/openai-go/v3/responses"

	"github.com/bamboo/bamboo/internal/llm"
)

// Client is an [llm.Client] for one model.
type Client struct {
	service   sdk.ResponseService
	endpoint  *llm.Endpoint
	origin    string
	model     string
	reasoning llm.Reasoning
}

// New returns a client for the model with the given id. Origin tags the replies it may replay.
func New(endpoint *llm.Endpoint, origin, model string, reasoning llm.Reasoning) *Client {
	// A bare service reads nothing from the environment, so no stray key can reach this server.
	options := []option.RequestOption{
		option.WithBaseURL(endpoint.BaseURL),
		option.WithMaxRetries(0),
	}

	return &Client{
		service:   sdk.NewResponseService(options...),
		endpoint:  endpoint,
		origin:    origin,
		model:     model,
		reasoning: reasoning,
	}
}

// Stream implements [llm.Client].
func (c *Client) Stream(ctx context.Context, req *llm.Request, onDelta func(llm.Delta)) (*llm.Reply, error) {
	// The HTTP client sends the real body, so the SDK is given empty parameters.
	httpClient := c.endpoint.StreamClient(c.Encode(req))
	stream := c.service.NewStreaming(ctx, sdk.ResponseNewParams{}, option.WithHTTPClient(httpClient))
	defer stream.Close()

	var items []placedItem
	var tool string // that of the call which is being written
	for stream.Next() {
		event := stream.Current()
		switch event.Type {
		case "response.output_text.delta":
			onDelta(llm.Delta{Text: event.Delta})
		case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
			onDelta(llm.Delta{Text: event.Delta, Thinking: true})
		case "response.output_item.added":
			tool = event.Item.Name
		case "response.function_call_arguments.delta", "response.custom_tool_call_input.delta":
			onDelta(llm.Delta{Tool: tool, ArgumentBytes: len(event.Delta)})
		case "response.output_item.done":
			items = append(items, placedItem{index: event.OutputIndex, item: event.Item})
		case "response.completed", "response.incomplete":
			return c.reply(req, &event.Response, inOrder(items))
		case "response.failed":
			return nil, llm.Classify(0, nil, []byte(event.Response.Error.RawJSON()))
		case "error":
			return nil, llm.Classify(0, nil, []byte(event.RawJSON()))
		}
	}

	if failure, ok := errors.AsType[*ssestream.StreamError](stream.Err()); ok {
		return nil, llm.Classify(0, nil, failure.Event.Data)
	}
	return nil, llm.Interrupted(stream.Err())
}

// placedItem is an output item and its place in the response.
type placedItem struct {
	index int64
	item  sdk.ResponseOutputItemUnion
}

// inOrder sorts the items by their places. A proxy may finish a call before the message that leads to it.
func inOrder(placed []placedItem) []sdk.ResponseOutputItemUnion {
	slices.SortStableFunc(placed, func(a, b placedItem) int { return cmp.Compare(a.index, b.index) })
	items := make([]sdk.ResponseOutputItemUnion, len(placed))
	for i := range placed {
		items[i] = placed[i].item
	}
	return items
}
