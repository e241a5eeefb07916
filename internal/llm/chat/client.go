// Package chat speaks Chat Completions, as the servers that copy it really do.
package chat

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/bamboo/bamboo/internal/llm"
)

// Client is an [llm.Client] for one model.
type Client struct {
	endpoint *llm.Endpoint
	origin   string
	model    string
	dialect  Dialect

	// Learnt from the server's complaints.
	otherCapField, noStreamOptions atomic.Bool
}

// New returns a client for the model with the given id. Origin tags the replies it may replay.
func New(endpoint *llm.Endpoint, origin, model string, dialect Dialect) *Client {
	return &Client{endpoint: endpoint, origin: origin, model: model, dialect: dialect}
}

// Stream implements [llm.Client].
func (c *Client) Stream(ctx context.Context, req *llm.Request, onDelta func(llm.Delta)) (*llm.Reply, error) {
	res, err := c.post(ctx, req)
	for err != nil && c.adapt(err) {
		res, err = c.post(ctx, req)
	}
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	r := reader{onDelta: onDelta}
	if llm.IsJSON(res) { // the server ignored "stream"
		var whole []byte
		if whole, err = io.ReadAll(res.Body); err == nil {
			err = r.read(whole)
		}
	} else {
		err = r.stream(res.Body)
	}
	if err != nil || !r.complete {
		return nil, llm.Interrupted(err)
	}
	return r.reply(req, c)
}

func (c *Client) post(ctx context.Context, req *llm.Request) (*http.Response, error) {
	address, err := url.JoinPath(c.endpoint.BaseURL, "chat/completions")
	if err != nil {
		return nil, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, address, nil)
	if err != nil {
		return nil, err
	}
	c.body(req).Fill(post)
	post.Header.Set("Content-Type", "application/json")
	if c.endpoint.Key != "" {
		post.Header.Set("Authorization", "Bearer "+c.endpoint.Key)
	}
	return c.endpoint.Do(post)
}

// adapt changes how a field is sent if err refuses it, once for each field.
func (c *Client) adapt(err error) bool {
	e, ok := errors.AsType[*llm.Error](err)
	switch {
	case !ok || e.Fault != llm.FaultOther || e.Status != http.StatusBadRequest && e.Status != http.StatusUnprocessableEntity:
		return false
	case strings.Contains(e.Message, "max_tokens") || strings.Contains(e.Message, "max_completion_tokens"):
		return !c.otherCapField.Swap(true)
	case strings.Contains(e.Message, "stream_options"):
		return !c.noStreamOptions.Swap(true)
	}
	return false
}
