// Package chat speaks Chat Completions, as the servers that copy it really do.
package chat

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/bamboo/bamboo/internal/llm"
)

// Client is an [llm.Client] for one model. Several agents may use it at once.
type Client struct {
	endpoint *llm.Endpoint
	origin   string
	model    string
	dialect  Dialect

	// These record which fields the server has refused. Once set, they stay set.
	refusedCapField      atomic.Bool
	refusedStreamOptions atomic.Bool
}

// workarounds are the ways in which one attempt departs from its dialect's usual request.
type workarounds struct {
	otherCapField   bool // swap max_tokens and max_completion_tokens
	noStreamOptions bool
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
	res, err := c.send(ctx, req)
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

// send posts req, and posts it again whenever the server refuses a field that can be worked around.
// Each repeat adds a workaround and none is taken back, so the repeats end.
func (c *Client) send(ctx context.Context, req *llm.Request) (*http.Response, error) {
	for {
		used := workarounds{
			otherCapField:   c.refusedCapField.Load(),
			noStreamOptions: c.refusedStreamOptions.Load(),
		}
		res, err := c.post(ctx, c.body(req, used))
		if err == nil {
			return res, nil
		}
		if !c.adapt(err, used) {
			return nil, err
		}
	}
}

// adapt records the field that err refuses, if any, and reports whether another attempt would send
// that field differently. This depends on what the failed attempt used, and not on what the client
// knows by now, because a request that was in flight beside it may have been refused first.
func (c *Client) adapt(err error, used workarounds) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || failure.Fault != llm.FaultOther {
		return false
	}
	if failure.Status != http.StatusBadRequest && failure.Status != http.StatusUnprocessableEntity {
		return false
	}

	switch {
	case strings.Contains(failure.Message, "max_tokens"), strings.Contains(failure.Message, "max_completion_tokens"):
		c.refusedCapField.Store(true)
		return !used.otherCapField
	case strings.Contains(failure.Message, "stream_options"):
		c.refusedStreamOptions.Store(true)
		return !used.noStreamOptions
	default:
		return false
	}
}

func (c *Client) post(ctx context.Context, body llm.Body) (*http.Response, error) {
	address, err := url.JoinPath(c.endpoint.BaseURL, "chat/completions")
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, nil)
	if err != nil {
		return nil, err
	}

	body.Fill(req)
	req.Header.Set("Content-Type", "application/json")
	if c.endpoint.Key != "" {
		req.Header.Set("Authorization", "Bearer "+c.endpoint.Key)
	}
	return c.endpoint.Do(req)
}
