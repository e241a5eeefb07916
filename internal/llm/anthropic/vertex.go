package anthropic

import (
	"net/http"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
)

// vertexVersion is [ClassicVersion] as Vertex spells it.
const vertexVersion = "vertex-2023-10-16"

// NewOnVertex is [New] for Google's Vertex AI, which takes the model in the path and the version in the body.
// The endpoint's base URL ends with the location.
func NewOnVertex(endpoint *llm.Endpoint, origin, model string, reasoning llm.Reasoning) *Client {
	client := New(endpoint, origin, model, reasoning)
	client.onVertex = true
	return client
}

// vertexClient sends the SDK's request to Vertex's path for a model.
type vertexClient struct {
	next  llm.StreamClient
	model string
}

func (c vertexClient) Do(req *http.Request) (*http.Response, error) {
	location := strings.TrimSuffix(req.URL.Path, "/v1/messages")
	req.URL.Path = location + "/publishers/anthropic/models/" + c.model + ":streamRawPredict"
	req.Header.Del("anthropic-version")
	return c.next.Do(req)
}
