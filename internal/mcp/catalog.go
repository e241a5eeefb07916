package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxListed bounds both the items and the pages of one list.
const maxListed = 10_000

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

	ctx, cancel := s.withStartupTimeout(ctx)
	defer cancel()
	catalog, err := send(ctx, s, listCatalog)
	if err != nil {
		s.Close()
		return nil, err
	}
	s.catalog.Store(catalog)
	return catalog, nil
}

// listCatalog fails only if the server declares tools and gives none of them. It keeps a list that is cut short.
func listCatalog(ctx context.Context, conn *connection) (*Catalog, error) {
	greeting := conn.session.InitializeResult()
	declared := greeting.Capabilities
	if declared == nil {
		declared = &sdk.ServerCapabilities{}
	}
	catalog := &Catalog{
		Protocol:     greeting.ProtocolVersion,
		Instructions: greeting.Instructions,
		HasResources: declared.Resources != nil,
	}

	// Some servers declare nothing, and have tools all the same.
	declaresNothing := declared.Tools == nil && declared.Prompts == nil && declared.Resources == nil
	if declared.Tools != nil || declaresNothing {
		tools, err := listTools(ctx, conn)
		if err != nil {
			if declared.Tools != nil && len(tools) == 0 {
				return nil, err
			}
			catalog.Problems = append(catalog.Problems, "its list of tools is cut short: "+err.Error())
		}
		catalog.Tools = tools
	}

	if declared.Prompts != nil {
		prompts, err := listPrompts(ctx, conn)
		if err != nil {
			catalog.Problems = append(catalog.Problems, "its list of prompts is cut short: "+err.Error())
		}
		catalog.Prompts = prompts
	}
	return catalog, nil
}

// listTools returns the tools with their schemas as the server wrote them. Of two with one name, it keeps the first.
func listTools(ctx context.Context, conn *connection) ([]Tool, error) {
	seen := map[string]bool{}
	return allPages(func(cursor string) ([]Tool, string, error) {
		page, err := conn.session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, "", err
		}
		var written struct{ Tools []Tool }
		decodeErr := decodeExact(page, &written)

		var tools []Tool
		for _, tool := range written.Tools {
			// The library drops a tool whose header marks are invalid, so it is dropped here too.
			if !seen[tool.Name] && hasTool(page, tool.Name) {
				tools = append(tools, tool)
			}
			seen[tool.Name] = true
		}
		return tools, page.NextCursor, decodeErr
	})
}

func hasTool(page *sdk.ListToolsResult, name string) bool {
	return slices.ContainsFunc(page.Tools, func(tool *sdk.Tool) bool { return tool.Name == name })
}

func listPrompts(ctx context.Context, conn *connection) ([]*sdk.Prompt, error) {
	return allPages(func(cursor string) ([]*sdk.Prompt, string, error) {
		page, err := conn.session.ListPrompts(ctx, &sdk.ListPromptsParams{Cursor: cursor})
		if err != nil {
			return nil, "", err
		}
		prompts := slices.DeleteFunc(page.Prompts, func(prompt *sdk.Prompt) bool { return prompt == nil })
		return prompts, page.NextCursor, nil
	})
}

// allPages follows a list to its end. With an error, it also returns the items that it has so far.
func allPages[T any](getPage func(cursor string) (items []T, next string, err error)) ([]T, error) {
	var all []T
	visited := map[string]bool{}
	cursor := ""
	for {
		items, next, err := getPage(cursor)
		all = append(all, items...)
		visited[cursor] = true

		switch {
		case err != nil:
			return all, err
		case next == "":
			return all, nil
		case visited[next]:
			return all, fmt.Errorf("the cursor %q came twice", next)
		case len(all) >= maxListed || len(visited) >= maxListed:
			return all, fmt.Errorf("it is over the limit of %d items", maxListed)
		}
		cursor = next
	}
}
