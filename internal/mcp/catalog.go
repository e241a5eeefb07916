package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const maxListed = 10_000 // items, or pages, of one list

// Catalog is what a server offers.
type Catalog struct {
	Protocol     string
	Instructions string
	Tools        []Tool
	Prompts      []*sdk.Prompt
	HasResources bool
	// Problems names what had to be left out.
	Problems []string
}

// Tool is a tool as its server describes it.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"inputSchema"`
}

// Catalog connects if need be and lists what the server offers. The answer is kept until the server
// says that it has changed.
func (s *Server) Catalog(ctx context.Context) (*Catalog, error) {
	s.listing.Lock()
	defer s.listing.Unlock()
	if known := s.catalog.Load(); known != nil {
		return known, nil
	}
	ctx, cancel := s.startup(ctx)
	defer cancel()
	c, err := send(ctx, s, list)
	if err != nil {
		s.Close()
		return nil, err
	}
	s.catalog.Store(c)
	return c, nil
}

func list(ctx context.Context, l *link) (_ *Catalog, err error) {
	hello := l.InitializeResult()
	c, can := &Catalog{Protocol: hello.ProtocolVersion, Instructions: hello.Instructions}, hello.Capabilities
	if can == nil {
		can = &sdk.ServerCapabilities{}
	}
	c.HasResources = can.Resources != nil
	if can.Tools != nil || can.Prompts == nil && can.Resources == nil { // some servers declare nothing
		if c.Tools, err = listTools(ctx, l); err != nil && len(c.Tools) == 0 && can.Tools != nil {
			return nil, err
		} else if err != nil {
			c.Problems = append(c.Problems, "its list of tools is cut short: "+err.Error())
		}
	}
	if can.Prompts != nil {
		c.Prompts, err = pages(func(cursor string) ([]*sdk.Prompt, string, error) {
			page, err := l.ListPrompts(ctx, &sdk.ListPromptsParams{Cursor: cursor})
			if err != nil {
				return nil, "", err
			}
			return slices.DeleteFunc(page.Prompts, func(p *sdk.Prompt) bool { return p == nil }), page.NextCursor, nil
		})
		if err != nil {
			c.Problems = append(c.Problems, "its list of prompts is cut short: "+err.Error())
		}
	}
	return c, nil
}

func listTools(ctx context.Context, l *link) ([]Tool, error) {
	seen := map[string]bool{}
	return pages(func(cursor string) ([]Tool, string, error) {
		page, err := l.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, "", err
		}
		written, err := exact[struct{ Tools []Tool }](page)
		return slices.DeleteFunc(written.Tools, func(t Tool) bool {
			repeated := seen[t.Name]
			seen[t.Name] = true
			// The library drops a tool whose header marks are invalid.
			return repeated || !slices.ContainsFunc(page.Tools, func(kept *sdk.Tool) bool { return kept.Name == t.Name })
		}), page.NextCursor, err
	})
}

// pages follows a list to its end. With an error it returns what it has.
func pages[T any](get func(cursor string) (items []T, next string, err error)) (all []T, _ error) {
	for cursor, seen := "", map[string]bool{}; ; {
		items, next, err := get(cursor)
		switch all, seen[cursor] = append(all, items...), true; {
		case err != nil || next == "":
			return all, err
		case seen[next]:
			return all, fmt.Errorf("the cursor %q came twice", next)
		case max(len(all), len(seen)) >= maxListed:
			return all, fmt.Errorf("it is over the limit of %d", maxListed)
		}
		cursor = next
	}
}
