// Package chat speaks Chat Completions, as the servers that copy it really do.
package chat

import (
	"context"
	"net/http"
	"net/url"

	"github.com/bamboo/bamboo/internal/llm"
)

// Client is an [llm.Client] for one model. Several agents may use it at once.
type Client struct {
	endpoint *llm.Endpoint
	origin   string
	model    string
	dialect  Dialect
}

// New returns a client for the model with the given id. Origin tags the replies it may replay.
func New(endpoint *llm.Endpoint, origin, model string, dialect Dialect) *Client {
	return &Client{
		endpoint: endpoint,
		origin:   origin,
		model:    model,
		dialect:  dialect,
	}
}

// Stream implements [llm.Client].
func (c *Client) Stream(ctx context.Context, req *llm.Request, onDelta func(llm.Delta)) (*llm.Reply, error) {
	res, err := post(ctx, c.endpoint, "chat/completions", c.Encode(req))
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()

	r := reader{onDelta: onDelta}
	if llm.IsJSON(res) { // the server ignored "stream"
		err = r.readWhole(res.Body)
	} else {
		err = r.readStream(res.Body)
	}
	if err != nil || !r.complete {
		return nil, llm.Interrupted(err)
	}
	return c.reply(req, &r)
}

func post(ctx context.Context, endpoint *llm.Endpoint, path string, body llm.Body) (*http.Response, error) {
	address, err := url.JoinPath(endpoint.BaseURL, path)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, nil)
	if err != nil {
		return nil, err
	}

	body.Fill(req)
	req.Header.Set("Content-Type", "application/json")
	return endpoint.Do(req)
}
