package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sort"
	"strings"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

const embedAttempts = 4

// Embedder returns a function that asks an OpenAI-compatible server for a vector for each text.
func (r Resolver) Embedder(name string) (func(context.Context, []string) ([][]float32, error), error) {
	p, id, err := r.Parse(name)
	if err != nil {
		return nil, err
	}
	var connect sync.Mutex
	var endpoint *llm.Endpoint
	return func(ctx context.Context, texts []string) (vectors [][]float32, err error) {
		if connect.Lock(); endpoint == nil {
			endpoint, err = r.endpoint(ctx, &p)
		}
		if connect.Unlock(); err != nil {
			return nil, err
		}
		for attempt := 1; ; attempt++ {
			vectors, err = p.embed(ctx, endpoint, id, texts)
			switch failure, ok := errors.AsType[*llm.Error](err); {
			case !ok || attempt == embedAttempts:
				return vectors, err
			case failure.Fault == llm.FaultOverflow || strings.Contains(failure.Message, "too large") || failure.Status == http.StatusRequestEntityTooLarge:
				texts = halved(texts) // small models take only a few hundred tokens
			case failure.Fault == llm.FaultRateLimit:
				select {
				case <-time.After(min(max(failure.RetryAfter, time.Second<<attempt), time.Minute)):
				case <-ctx.Done():
					return nil, context.Cause(ctx)
				}
			default:
				return nil, err
			}
		}
	}, nil
}

// halved cuts the texts to half the length of the longest.
func halved(texts []string) (cut []string) {
	longest := 0
	for _, s := range texts {
		longest = max(longest, len(s))
	}
	for _, s := range texts {
		cut = append(cut, text.Head(s, longest/2+4))
	}
	return cut
}

func (p *Provider) embed(ctx context.Context, endpoint *llm.Endpoint, model string, texts []string) ([][]float32, error) {
	body := llm.JSON(struct {
		Model string   `json:"model"`
		Input []string `json:"input"`
	}{model, texts})
	res, err := p.request(ctx, endpoint, "embeddings", body)
	if err != nil {
		return nil, err
	}
	defer res.Body.Close()
	var answer struct {
		Data []struct {
			Index     int
			Embedding []float32
		}
	}
	if err := json.NewDecoder(res.Body).Decode(&answer); err != nil || len(answer.Data) != len(texts) {
		return nil, fmt.Errorf("the answer is not %d embeddings; check the base URL", len(texts))
	}
	sort.SliceStable(answer.Data, func(i, j int) bool { return answer.Data[i].Index < answer.Data[j].Index })
	vectors := make([][]float32, len(texts))
	for i, d := range answer.Data {
		vectors[i] = d.Embedding
	}
	return vectors, nil
}
