// Package anthropic speaks the Anthropic Messages protocol.
package anthropic

import (
	"context"
	"errors"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/bamboo/bamboo/internal/llm"
)

// DefaultURL is Anthropic's own endpoint.
const DefaultURL = "https://api.anthropic.com"

// ClassicVersion is the API version that gateways know, and the last to accept a temperature.
const ClassicVersion = "2023-06-01"

// Client is an [llm.Client] for one model.
type Client struct {
	service   sdk.MessageService
	endpoint  *llm.Endpoint
	origin    string
	model     string
	reasoning llm.Reasoning
	onVertex  bool
}

// New returns a client for the model with the given id. Origin tags the replies it may replay.
func New(endpoint *llm.Endpoint, origin, model string, reasoning llm.Reasoning) *Client {
	// A bare service reads nothing from the environment, so no stray key can reach this server.
	options := []option.RequestOption{
		option.WithBaseURL(endpoint.BaseURL),
		option.WithMaxRetries(0),
		option.WithStreamIdleTimeout(0),
		option.WithoutOpenTelemetry(),
	}
	if endpoint.BaseURL != DefaultURL { // a gateway
		options = append(options, option.WithHeader("anthropic-version", ClassicVersion))
	}

	return &Client{
		service:   sdk.NewMessageService(options...),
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
	options := []option.RequestOption{option.WithHTTPClient(httpClient)}
	if c.onVertex {
		options = []option.RequestOption{option.WithHTTPClient(vertexClient{next: httpClient, model: c.model})}
	}
	if req.Temperature != nil {
		options = append(options, option.WithHeader("anthropic-version", ClassicVersion))
	}
	stream := c.service.NewStreaming(ctx, sdk.MessageNewParams{}, options...)
	defer stream.Close()

	r := reader{onDelta: onDelta, blocks: map[int64]*partialBlock{}}
	for stream.Next() {
		event := stream.Current()
		if event.Type == "message_stop" {
			return r.reply(req, c.origin)
		}
		r.read(&event)
	}

	if failure, ok := errors.AsType[*sdk.Error](stream.Err()); ok {
		return nil, llm.Classify(0, nil, []byte(failure.RawJSON()))
	}
	return nil, llm.Interrupted(stream.Err())
}
