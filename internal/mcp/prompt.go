package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bamboo/bamboo/internal/llm"
)

// Prompt is a server's prompt, under the name of its slash command.
type Prompt struct {
	Name, Description string

	server *Server
	prompt *sdk.Prompt
}

// Prompts returns the server's prompts.
func (s Started) Prompts() (all []Prompt) {
	var originals []string
	for _, p := range s.Offers.Prompts {
		originals = append(originals, p.Name)
	}
	for i, name := range names(s.Name, originals) {
		all = append(all, Prompt{name, s.Offers.Prompts[i].Description, s.Server, s.Offers.Prompts[i]})
	}
	return all
}

// Usage lists the arguments, with the optional ones in brackets.
func (p Prompt) Usage() string {
	var words []string
	for _, a := range p.prompt.Arguments {
		if a.Required {
			words = append(words, a.Name)
		} else {
			words = append(words, "["+a.Name+"]")
		}
	}
	return strings.Join(words, " ")
}

// Get fills in the prompt. Words are NAME=VALUE or else values in order, and the last argument takes any left over.
func (p Prompt) Get(ctx context.Context, words []string) ([]llm.Part, error) {
	values, open := map[string]string{}, slices.Clone(p.prompt.Arguments)
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		name, value, named := strings.Cut(word, "=")
		i := slices.IndexFunc(open, func(a *sdk.PromptArgument) bool { return named && a.Name == name })
		if i >= 0 {
			values[name], open = value, slices.Delete(open, i, i+1)
		}
		return i >= 0
	})
	for i, a := range open {
		switch {
		case len(words) == 0 && a.Required:
			return nil, fmt.Errorf("%s is missing; write /%s %s", a.Name, p.Name, p.Usage())
		case len(words) == 0:
		case i == len(open)-1:
			values[a.Name], words = strings.Join(words, " "), nil
		default:
			values[a.Name], words = words[0], words[1:]
		}
	}
	got, err := use(ctx, p.server, func(ctx context.Context, l *link) (*sdk.GetPromptResult, error) {
		return l.GetPrompt(ctx, &sdk.GetPromptParams{Name: p.prompt.Name, Arguments: values})
	})
	if err != nil {
		return nil, fmt.Errorf("the MCP server %s failed: %w", p.server.Name, err)
	}
	var out content
	for _, m := range got.Messages {
		if m == nil {
			continue
		} else if m.Role == "assistant" {
			out.texts = append(out.texts, "(The assistant has answered:)")
		}
		out.add(m.Content)
	}
	if len(words) > 0 {
		out.texts = append(out.texts, strings.Join(words, " "))
	}
	return append([]llm.Part{{Text: strings.Join(out.texts, "\n\n")}}, out.images...), nil
}
