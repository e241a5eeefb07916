package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/watchdog"
)

const embedAttempts = 4

// Embedder returns a function that asks an OpenAI-compatible server for a vector for each text.
// The provider's key is not fetched until the first call. The function may be called concurrently.
func (r Resolver) Embedder(name string) (func(context.Context, []string) ([][]float32, error), error) {
	p, id, err := r.Parse(name)
	if err != nil {
		return nil, err
	}
	e := &embedder{resolver: r, provider: &p, model: id}
	return e.embed, nil
}

type embedder struct {
	resolver Resolver
	provider *Provider
	model    string

	mu     sync.Mutex
	server *server // nil until connect has succeeded
}

func (e *embedder) connect(ctx context.Context) (*server, error) {
	e.mu.Lock()
	defer e.mu.Unlock()

	if e.server == nil {
		s, err := e.resolver.newServer(ctx, e.provider, e.model)
		if err != nil {
			return nil, err
		}
		e.server = s
	}
	return e.server, nil
}

// embed returns a vector for each text. It tries again after a rate limit, and with shorter texts if
// they are too long, since small models take only a few hundred tokens.
func (e *embedder) embed(ctx context.Context, texts []string) ([][]float32, error) {
	s, err := e.connect(ctx)
	if err != nil {
		return nil, err
	}

	for attempt := 1; ; attempt++ {
		vectors, err := s.embeddings(ctx, e.model, texts)
		if err == nil {
			return vectors, nil
		}
		failure, ok := errors.AsType[*llm.Error](err)
		if !ok || attempt == embedAttempts {
			return nil, err
		}

		switch {
		case isInputTooLong(failure):
			texts = halve(texts)
		case failure.Fault == llm.FaultRateLimit:
			delay := min(max(failure.RetryAfter, time.Second<<attempt), time.Minute)
			if err := watchdog.Sleep(ctx, delay); err != nil {
				return nil, err
			}
		default:
			return nil, err
		}
	}
}

func isInputTooLong(failure *llm.Error) bool {
	return failure.Fault == llm.FaultOverflow ||
		failure.Status == http.StatusRequestEntityTooLarge ||
		strings.Contains(failure.Message, "too large")
}

// halve cuts the texts to about half the length of the longest. None is cut to nothing.
func halve(texts []string) []string {
	longest := 0
	for _, s := range texts {
		longest = max(longest, len(s))
	}

	var halved []string
	for _, s := range texts {
		halved = append(halved, text.Head(s, longest/2+utf8.UTFMax))
	}
	return halved
}

type embeddingsRequest struct {
	Model string   `json:"model"`
	Input []string `json:"input"`
}

type embedding struct {
	Index  int       `json:"index"`
	Vector []float32 `json:"embedding"`
}

// embeddings makes one request, and returns the vectors in the order of the texts.
func (s *server) embeddings(ctx context.Context, model string, texts []string) ([][]float32, error) {
	res, err := s.request(ctx, "embeddings", llm.JSON(embeddingsRequest{Model: model, Input: texts}))
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()

	var answer struct {
		Data []embedding `json:"data"`
	}
	err = json.NewDecoder(res.Body).Decode(&answer)
	if err != nil || len(answer.Data) != len(texts) {
		return nil, fmt.Errorf("the server did not answer with %d embeddings; check the base URL", len(texts))
	}

	slices.SortStableFunc(answer.Data, func(a, b embedding) int { return cmp.Compare(a.Index, b.Index) })
	vectors := make([][]float32, len(texts))
	for i, entry := range answer.Data {
		vectors[i] = entry.Vector
	}
	return vectors, nil
}
