package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
	"github.com/bamboo/bamboo/internal/trace"
)

const maxDescription = 4000

// Tools returns the server's tools as the gate takes them, and what is wrong with any left out.
func (s Started) Tools() (tools.Set, []string) {
	var originals []string
	for _, offered := range s.Offers.Tools {
		originals = append(originals, offered.Name)
	}
	names := qualifiedNames(s.Name, originals)

	var set tools.Set
	problems := slices.Clone(s.Offers.Problems)
	for i, offered := range s.Offers.Tools {
		if s.OnlyTools != nil && !slices.Contains(s.OnlyTools, offered.Name) {
			continue
		}
		tool, err := s.bridgeTool(names[i], offered)
		if err != nil {
			problems = append(problems, fmt.Sprintf("its tool %q is left out: %v", offered.Name, err))
			continue
		}
		set = append(set, tool)
	}

	if s.Offers.HasResources {
		set = append(set, s.resourcesTool(originals))
	}
	return set, problems
}

// bridgeTool makes one of bamboo's tools, under the given name, from one of the server's.
func (s *Server) bridgeTool(name string, offered Tool) (tools.Tool, error) {
	schema, err := adaptSchema(offered.Schema)
	if err != nil {
		return tools.Tool{}, err
	}

	return tools.Tool{
		ToolSpec: llm.ToolSpec{
			Name:        name,
			Description: text.Clip(offered.Description, maxDescription),
			Schema:      schema,
		},
		Alias: FullPrefix(s.Name) + tools.CleanName(offered.Name),
		Prepare: func(input json.RawMessage) (*tools.Action, error) {
			call := func(ctx context.Context) (tools.Result, error) { return s.Call(ctx, offered.Name, input) }
			return s.action(input, call), nil
		},
	}, nil
}

// action takes every call to be one that writes: a server's hints about itself are not to be trusted.
func (s *Server) action(input json.RawMessage, call func(context.Context) (tools.Result, error)) *tools.Action {
	return &tools.Action{
		Writes:   true,
		Preview:  func() (string, error) { return string(input), nil },
		Bindings: func() []string { return []string{string(s.URL), fmt.Sprint(s.Command, s.Args, s.Env)} },
		Run:      func(ctx context.Context, _ tools.Permit) (tools.Result, error) { return call(ctx) },
	}
}

// Call calls a tool by the server's own name for it.
func (s *Server) Call(ctx context.Context, name string, arguments json.RawMessage) (tools.Result, error) {
	answer, err := sendWithTimeout(ctx, s, func(ctx context.Context, conn *connection) (*sdk.CallToolResult, error) {
		return conn.session.CallTool(ctx, &sdk.CallToolParams{Meta: trace.Meta(ctx), Name: name, Arguments: arguments})
	})
	if err != nil {
		return tools.Result{}, fmt.Errorf("%w\nThe call was not repeated, and may have had effects", s.failure(err))
	}

	var out content
	for _, piece := range answer.Content {
		out.add(piece)
	}
	var written struct{ StructuredContent json.RawMessage }
	err = decodeExact(answer, &written)
	out.addStructured(written.StructuredContent)

	result := out.result()
	result.IsError = answer.IsError
	return result, err
}

// failure names the server in an error.
func (s *Server) failure(err error) error {
	return fmt.Errorf("the MCP server %s failed: %w", s.Name, err)
}
