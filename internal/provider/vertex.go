package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/bamboo/bamboo/internal/llm/chat"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/secret"
)

const googleScope = "https://www.googleapis.com/auth/cloud-platform"

// vertex is Google's Vertex AI.
type vertex struct{}

func (vertex) route(p *Provider, _ string) error {
	project, projectErr := nameFrom("GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID")
	location, locationErr := nameFrom("GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION")
	if err := errors.Join(projectErr, locationErr); err != nil {
		return err
	}
	if project == "" {
		return errors.New("provider vertex needs a project; set GOOGLE_CLOUD_PROJECT")
	}
	location = cmp.Or(location, "global")
	if p.BaseURL == "" {
		p.BaseURL = profile.URL("https://" + vertexHost(location))
	}

	path := "/v1/projects/" + project + "/locations/" + location
	if p.Protocol == protocolChat {
		path += "/endpoints/openapi"
		p.Dialect = cmp.Or(p.Dialect, string(chat.Gemini))
	}
	p.usePath(path, "/v1")
	p.takesKeyIn = []keyHeader{bearerHeader}
	return nil
}

func vertexHost(location string) string {
	switch location {
	case "global":
		return "aiplatform.googleapis.com"
	case "us", "eu":
		return "aiplatform." + location + ".rep.googleapis.com"
	default:
		return location + "-aiplatform.googleapis.com"
	}
}

// vertexChatID returns an id with its publisher in front, which is Google unless the id names another.
func vertexChatID(id string) string {
	if strings.Contains(id, "/") {
		return id
	}
	return "google/" + id
}

func (vertex) newSigner(_ *Provider, transport http.RoundTripper, secrets *secret.Set) signer {
	return &googleSigner{client: &http.Client{Transport: transport, Timeout: keyCommandTimeout}, secrets: secrets}
}

// googleSigner adds a token from Application Default Credentials.
type googleSigner struct {
	client  *http.Client
	secrets *secret.Set

	mu sync.Mutex
	// tokens is nil until credentials have been found. It renews a token that is about to expire.
	tokens oauth2.TokenSource
}

// token stops waiting when ctx ends, which the library would not. Its own request has a time limit.
func (s *googleSigner) token(ctx context.Context) (*oauth2.Token, error) {
	var token *oauth2.Token
	done := make(chan error, 1)
	go func() {
		var err error
		token, err = s.fetchToken()
		done <- err
	}()

	select {
	case err := <-done:
		return token, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (s *googleSigner) fetchToken() (*oauth2.Token, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tokens == nil {
		// The source keeps its context, so that must outlive any request.
		ctx := context.WithValue(context.Background(), oauth2.HTTPClient, s.client)
		found, err := google.FindDefaultCredentials(ctx, googleScope)
		if err != nil {
			return nil, err
		}
		s.tokens = found.TokenSource
	}

	token, err := s.tokens.Token()
	if err != nil {
		return nil, err
	}
	s.secrets.Add(token.AccessToken)
	return token, nil
}

func (s *googleSigner) check(ctx context.Context) error {
	if _, err := s.token(ctx); err != nil {
		return fmt.Errorf("provider vertex has no credentials (%w); run `gcloud auth application-default login`, "+
			"or set GOOGLE_APPLICATION_CREDENTIALS", err)
	}
	return nil
}

func (s *googleSigner) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tokens = nil
}

func (s *googleSigner) sign(req *http.Request) error {
	token, err := s.token(req.Context())
	if err != nil {
		return err
	}
	token.SetAuthHeader(req)
	return nil
}
