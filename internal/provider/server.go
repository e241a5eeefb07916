package provider

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/llm/anthropic"
)

// server makes the requests to a provider that are not for a reply: lists of models, and embeddings.
type server struct {
	provider *Provider
	endpoint *llm.Endpoint
	// disconnect closes the connections that are kept for later requests.
	disconnect func()
}

// request gets a path relative to the base URL or, with a body, posts JSON to it.
func (s *server) request(ctx context.Context, path string, body []byte) (*http.Response, error) {
	address, err := url.JoinPath(s.endpoint.BaseURL, path)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if body != nil {
		req.Method = http.MethodPost
		req.Header.Set("Content-Type", "application/json")
	}

	listsAnthropicModels := s.provider.Protocol == protocolMessages && body == nil
	if listsAnthropicModels {
		req.URL.RawQuery = "limit=1000"
		req.Header.Set("anthropic-version", anthropic.ClassicVersion)
	}
	return s.endpoint.Do(req)
}

// fetchJSON makes a request that must end within the timeout, and decodes its answer into result.
func (s *server) fetchJSON(ctx context.Context, path string, body []byte, timeout time.Duration, result any) error {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, &llm.Error{
		Message:   fmt.Sprintf("%s did not answer in %s", s.provider.BaseURL, timeout),
		Retryable: true,
	})
	defer cancel()

	res, err := s.request(ctx, path, body)
	if err != nil {
		return err
	}
	defer res.Body.Close()

	if err := json.NewDecoder(res.Body).Decode(result); err != nil {
		return &llm.Error{Message: fmt.Sprintf("%s is not a model server: %v", s.provider.BaseURL, err)}
	}
	return nil
}
