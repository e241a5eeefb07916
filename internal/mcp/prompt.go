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
	Name        string
	Description string

	server  *Server
	offered *sdk.Prompt
}

// Prompts returns the server's prompts.
func (s Started) Prompts() []Prompt {
	var originals []string
	for _, offered := range s.Offers.Prompts {
		originals = append(originals, offered.Name)
	}
	names := qualifiedNames(s.Name, originals)

	var prompts []Prompt
	for i, offered := range s.Offers.Prompts {
		prompts = append(prompts, Prompt{
			Name:        names[i],
			Description: offered.Description,
			server:      s.Server,
			offered:     offered,
		})
	}
	return prompts
}

// Usage lists the arguments, with the optional ones in brackets.
func (p Prompt) Usage() string {
	var words []string
	for _, argument := range p.offered.Arguments {
		word := argument.Name
		if !argument.Required {
			word = "[" + word + "]"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// Get fills in the prompt. Words are NAME=VALUE or else values in order, and the last argument takes any left over.
// If there is no argument to take them, they follow the prompt as text.
func (p Prompt) Get(ctx context.Context, words []string) ([]llm.Part, error) {
	values, leftOver, err := p.bindArguments(words)
	if err != nil {
		return nil, err
	}

	get := func(ctx context.Context, conn *connection) (*sdk.GetPromptResult, error) {
		return conn.session.GetPrompt(ctx, &sdk.GetPromptParams{Name: p.offered.Name, Arguments: values})
	}
	answer, err := sendWithTimeout(ctx, p.server, get)
	if err != nil {
		return nil, p.server.failure(err)
	}

	var out content
	for _, message := range answer.Messages {
		if message == nil {
			continue
		}
		if message.Role == "assistant" {
			out.addText("(The assistant has answered:)")
		}
		out.add(message.Content)
	}
	if len(leftOver) > 0 {
		out.addText(strings.Join(leftOver, " "))
	}

	parts := []llm.Part{{Text: strings.Join(out.texts, "\n\n")}}
	return append(parts, out.images...), nil
}

// bindArguments returns the values of the prompt's arguments by name, and the words that no argument took.
func (p Prompt) bindArguments(words []string) (map[string]string, []string, error) {
	values := map[string]string{}
	unbound := slices.Clone(p.offered.Arguments)

	var positional []string
	for _, word := range words {
		name, value, isNamed := strings.Cut(word, "=")
		i := slices.IndexFunc(unbound, func(argument *sdk.PromptArgument) bool {
			return isNamed && argument.Name == name
		})
		if i < 0 {
			positional = append(positional, word)
			continue
		}
		values[name] = value
		unbound = slices.Delete(unbound, i, i+1)
	}

	for i, argument := range unbound {
		if len(positional) == 0 {
			if argument.Required {
				return nil, nil, fmt.Errorf("%s is missing; write /%s %s", argument.Name, p.Name, p.Usage())
			}
			continue
		}

		taken := 1
		if i == len(unbound)-1 {
			taken = len(positional)
		}
		values[argument.Name] = strings.Join(positional[:taken], " ")
		positional = positional[taken:]
	}
	return values, positional, nil
}
