package mcp

import (
	"context"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

const (
	resourcesToolName    = "resources"
	resourcesDescription = "Read one of this server's resources, or without uri list them."
)

type resourceArgs struct {
	URI string `json:"uri,omitempty"`
}

// resourcesTool makes the tool that reads the server's resources. Taken lists the names of the server's own tools.
func (s *Server) resourcesTool(taken []string) tools.Tool {
	name := Prefix(s.Name) + resourcesToolName
	if slices.Contains(taken, resourcesToolName) {
		name = withDigest(name, "", maxToolName)
	}

	tool := tools.Typed(name, resourcesDescription, func(args resourceArgs) (*tools.Action, error) {
		read := func(ctx context.Context) (tools.Result, error) { return s.Resource(ctx, args.URI) }
		return s.action(llm.JSON(args), read), nil
	})
	tool.Alias = FullPrefix(s.Name) + resourcesToolName
	return tool
}

// Resource reads a resource, or lists them all if uri is empty.
func (s *Server) Resource(ctx context.Context, uri string) (tools.Result, error) {
	result, err := sendWithTimeout(ctx, s, func(ctx context.Context, conn *connection) (tools.Result, error) {
		if uri == "" {
			return listResources(ctx, conn)
		}
		return readResource(ctx, conn, uri)
	})
	if err != nil {
		return tools.Result{}, s.failure(err)
	}
	return result, nil
}

func readResource(ctx context.Context, conn *connection, uri string) (tools.Result, error) {
	answer, err := conn.session.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri})
	if err != nil {
		return tools.Result{}, err
	}

	var out content
	for _, resource := range answer.Contents {
		out.addResource(resource)
	}
	return out.result(), nil
}

// listResources gives a line for each resource and each template. It fails only if it has nothing to give.
func listResources(ctx context.Context, conn *connection) (tools.Result, error) {
	lines, err := resourceLines(ctx, conn)
	templates, _ := templateLines(ctx, conn) // Many servers have no such method.
	lines = append(lines, templates...)

	if err != nil {
		if len(lines) == 0 {
			return tools.Result{}, err
		}
		lines = append(lines, "[the list is cut short: "+err.Error()+"]")
	}
	return tools.Result{Text: strings.Join(lines, "\n")}, nil
}

func resourceLines(ctx context.Context, conn *connection) ([]string, error) {
	return allPages(func(cursor string) ([]string, string, error) {
		page, err := conn.session.ListResources(ctx, &sdk.ListResourcesParams{Cursor: cursor})
		if err != nil {
			return nil, "", err
		}

		var lines []string
		for _, resource := range page.Resources {
			lines = append(lines, text.OneLine(resource.URI+" "+resource.Name+" "+resource.Description))
		}
		return lines, page.NextCursor, nil
	})
}

func templateLines(ctx context.Context, conn *connection) ([]string, error) {
	return allPages(func(cursor string) ([]string, string, error) {
		page, err := conn.session.ListResourceTemplates(ctx, &sdk.ListResourceTemplatesParams{Cursor: cursor})
		if err != nil {
			return nil, "", err
		}

		var lines []string
		for _, template := range page.ResourceTemplates {
			lines = append(lines, text.OneLine(template.URITemplate+" "+template.Name+" "+template.Description))
		}
		return lines, page.NextCursor, nil
	})
}
