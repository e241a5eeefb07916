package mcp

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

const (
	maxName        = 64 // what every provider accepts
	maxServerName  = 30
	maxDescription = 4000
	resourcesTool  = "resources"
)

// Prefix is how the names of a server's tools and prompts start.
func Prefix(server string) string {
	clean := strings.Join(strings.FieldsFunc(tools.CleanName(server), func(r rune) bool { return r == '_' }), "_")
	if len(clean) > maxServerName || clean == "" {
		clean = distinguish(clean, server, maxServerName)
	}
	return tools.MCPPrefix + clean + "__"
}

// FullPrefix is [Prefix] as other agents spell it, however long.
func FullPrefix(server string) string { return tools.MCPPrefix + tools.CleanName(server) + "__" }

func distinguish(name, original string, limit int) string {
	return fmt.Sprintf("%s_%.4x", text.Head(name, limit-9), sha256.Sum256([]byte(original)))
}

// names maps a server's own names to ones that are valid and distinct, whatever their order.
func names(server string, originals []string) []string {
	prefix, uses := Prefix(server), map[string]int{}
	for _, original := range originals {
		uses[tools.CleanName(original)]++
	}
	all := make([]string, len(originals))
	for i, original := range originals {
		clean := tools.CleanName(original)
		if all[i] = prefix + clean; len(all[i]) > maxName || clean != original && uses[clean] > 1 {
			all[i] = distinguish(all[i], original, maxName)
		}
	}
	return all
}

// Tools returns the server's tools as the gate takes them, and what is wrong with any left out.
func (s Started) Tools() (set tools.Set, problems []string) {
	problems = slices.Clone(s.Offers.Problems)
	var originals []string
	for _, t := range s.Offers.Tools {
		originals = append(originals, t.Name)
	}
	for i, name := range names(s.Name, originals) {
		t := s.Offers.Tools[i]
		schema, err := adapt(t.Schema)
		if err != nil {
			problems = append(problems, fmt.Sprintf("its tool %q is left out: %v", t.Name, err))
			continue
		}
		set = append(set, tools.Tool{
			Alias:    FullPrefix(s.Name) + tools.CleanName(t.Name),
			ToolSpec: llm.ToolSpec{Name: name, Description: text.Clip(t.Description, maxDescription), Schema: schema},
			Prepare: func(input json.RawMessage) (*tools.Action, error) {
				return action(input, func(ctx context.Context) (tools.Result, error) { return s.Call(ctx, t.Name, input) }), nil
			},
		})
	}
	if s.Offers.HasResources {
		name := Prefix(s.Name) + resourcesTool
		if slices.Contains(originals, resourcesTool) {
			name = distinguish(name, "", maxName)
		}
		set = append(set, tools.Typed(name, "Read one of this server's resources, or without uri list them.", func(a resourceArgs) (*tools.Action, error) {
			return action(llm.JSON(a), func(ctx context.Context) (tools.Result, error) { return s.Resource(ctx, a.URI) }), nil
		}))
		set[len(set)-1].Alias = FullPrefix(s.Name) + resourcesTool
	}
	return set, problems
}

type resourceArgs struct {
	URI string `json:"uri,omitempty"`
}

// action takes every call to be one that writes: a server's hints about itself are not to be trusted.
func action(input json.RawMessage, run func(context.Context) (tools.Result, error)) *tools.Action {
	return &tools.Action{
		Writes: true, Preview: func() (string, error) { return string(input), nil },
		Run: func(ctx context.Context, _ tools.Permit) (tools.Result, error) { return run(ctx) },
	}
}

// Call calls a tool by the server's own name for it.
func (s *Server) Call(ctx context.Context, name string, arguments json.RawMessage) (tools.Result, error) {
	answer, err := use(ctx, s, func(ctx context.Context, l *link) (*sdk.CallToolResult, error) {
		return l.CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: arguments})
	})
	if err != nil {
		return tools.Result{}, fmt.Errorf("the MCP server %s failed: %w\nThe call was not repeated, and may have had effects", s.Name, err)
	}
	var out content
	for _, piece := range answer.Content {
		out.add(piece)
	}
	written, err := exact[struct{ StructuredContent json.RawMessage }](answer)
	out.addStructured(written.StructuredContent)
	return out.result(answer.IsError), err
}

// Resource reads a resource, or lists them all if uri is empty.
func (s *Server) Resource(ctx context.Context, uri string) (tools.Result, error) {
	result, err := use(ctx, s, func(ctx context.Context, l *link) (tools.Result, error) {
		if uri == "" {
			return listResources(ctx, l)
		}
		read, err := l.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri})
		if err != nil {
			return tools.Result{}, err
		}
		var out content
		for _, r := range read.Contents {
			out.addResource(r)
		}
		return out.result(false), nil
	})
	if err != nil {
		err = fmt.Errorf("the MCP server %s failed: %w", s.Name, err)
	}
	return result, err
}

func listResources(ctx context.Context, l *link) (tools.Result, error) {
	fixed, err := pages(func(cursor string) (lines []string, _ string, _ error) {
		page, err := l.ListResources(ctx, &sdk.ListResourcesParams{Cursor: cursor})
		if err != nil {
			return nil, "", err
		}
		for _, r := range page.Resources {
			lines = append(lines, text.OneLine(r.URI+" "+r.Name+" "+r.Description))
		}
		return lines, page.NextCursor, nil
	})
	templates, _ := pages(func(cursor string) (lines []string, _ string, _ error) { // many servers have no such method
		page, err := l.ListResourceTemplates(ctx, &sdk.ListResourceTemplatesParams{Cursor: cursor})
		if err != nil {
			return nil, "", err
		}
		for _, r := range page.ResourceTemplates {
			lines = append(lines, text.OneLine(r.URITemplate+" "+r.Name+" "+r.Description))
		}
		return lines, page.NextCursor, nil
	})
	all := slices.Concat(fixed, templates)
	if err != nil && len(all) > 0 {
		all, err = append(all, "[the list is cut short: "+err.Error()+"]"), nil
	}
	return tools.Result{Text: strings.Join(all, "\n")}, err
}
