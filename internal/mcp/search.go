package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/tools"
)

// CallToolName is the name of the tool that stands in for all of a large set.
const CallToolName = "mcp_call"

const callToolSchema = `{"type":"object","properties":{` +
	`"name":{"type":"string"},` +
	`"arguments":{"type":"object","additionalProperties":true}` +
	`},"required":["name"]}`

const (
	// A search describes the best maxDescribed of its matches in full, and names the next maxNamed.
	maxDescribed = 5
	maxNamed     = 30

	// These are the weights of a word that is found in a tool's name, and in its description.
	nameWeight        = 3
	descriptionWeight = 1
)

type searchArgs struct {
	Query string `json:"query" jsonschema:"Words for what you want to do, or a tool's name"`
}

// SearchAndCallTools returns two tools that stand in for a set too large to describe: one to find a tool,
// and one to call it.
func SearchAndCallTools(set tools.Set) tools.Set {
	return tools.Set{newSearchTool(set), newCallTool(set)}
}

func newSearchTool(set tools.Set) tools.Tool {
	description := "Find tools, with their schemas, on these MCP servers: " + describeServers(set) + "."
	return tools.Typed("mcp_search", description, func(args searchArgs) (*tools.Action, error) {
		run := func(context.Context, tools.Permit) (tools.Result, error) { return search(set, args.Query) }
		return &tools.Action{Run: run}, nil
	})
}

// describeServers names the servers of a set, each with its number of tools.
func describeServers(set tools.Set) string {
	counts := map[string]int{}
	for _, tool := range set {
		server, _, _ := strings.Cut(strings.TrimPrefix(tool.Name, tools.MCPPrefix), "__")
		counts[server]++
	}

	var servers []string
	for _, server := range slices.Sorted(maps.Keys(counts)) {
		servers = append(servers, fmt.Sprintf("%s (%d)", server, counts[server]))
	}
	return strings.Join(servers, ", ")
}

func newCallTool(set tools.Set) tools.Tool {
	return tools.Tool{
		ToolSpec: llm.ToolSpec{
			Name:        CallToolName,
			Description: "Call a tool that mcp_search has found.",
			Schema:      json.RawMessage(callToolSchema),
		},
		Forward: func(call llm.Call) (llm.Call, bool) {
			return unwrapCall(set, call)
		},
		// Only a call that could not be forwarded gets this far.
		Prepare: func(json.RawMessage) (*tools.Action, error) {
			return nil, errors.New("name must be that of a tool that mcp_search has found")
		},
	}
}

// unwrapCall returns the call that a call of [CallToolName] stands for, if that is to a tool of the set.
func unwrapCall(set tools.Set, call llm.Call) (llm.Call, bool) {
	var inner struct {
		Name      string
		Arguments json.RawMessage
	}
	if err := json.Unmarshal(call.Input, &inner); err != nil {
		return call, false
	}
	if !slices.ContainsFunc(set, func(tool tools.Tool) bool { return tool.Name == inner.Name }) {
		return call, false
	}

	// Some models put the object in a string. If it is not in one, this leaves it as it is.
	arguments := string(inner.Arguments)
	_ = json.Unmarshal(inner.Arguments, &arguments)
	return llm.NewCall(call.ID, inner.Name, arguments), true
}

func search(set tools.Set, query string) (tools.Result, error) {
	matches := rank(set, query)
	if len(matches) == 0 {
		return tools.Textf("No tool matches. Try other words, or a server's name.")
	}

	split := min(len(matches), maxDescribed)
	best, rest := matches[:split], matches[split:]

	var out strings.Builder
	for _, tool := range best {
		fmt.Fprintf(&out, "%s\n%s\n%s\n\n", tool.Name, tool.Description, tool.Schema)
	}
	if len(rest) > 0 {
		named := rest[:min(len(rest), maxNamed)]
		fmt.Fprintf(&out, "%d more match, among them: %s", len(rest), strings.Join(named.Names(), ", "))
	}
	return tools.Result{Text: out.String()}, nil
}

// rank returns the tools that have some word of the query, the best first. Rare words and those in a name count the
// most, and the shorter name wins a tie.
func rank(set tools.Set, query string) tools.Set {
	scores := map[string]float64{}
	for _, stem := range stems(query) {
		weights := weigh(set, stem)
		for name, weight := range weights {
			rarity := math.Log(1 + float64(len(set))/float64(len(weights)))
			scores[name] += weight * rarity
		}
	}

	var matches tools.Set
	for _, tool := range set {
		if scores[tool.Name] > 0 {
			matches = append(matches, tool)
		}
	}
	slices.SortStableFunc(matches, func(a, b tools.Tool) int {
		if byScore := cmp.Compare(scores[b.Name], scores[a.Name]); byScore != 0 {
			return byScore
		}
		return cmp.Compare(len(a.Name), len(b.Name))
	})
	return matches
}

// stems returns the words of a query, in lower case and without the s of a plural.
func stems(query string) []string {
	words := strings.FieldsFunc(strings.ToLower(query), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	for i, word := range words {
		if word != "s" {
			words[i] = strings.TrimSuffix(word, "s")
		}
	}
	return words
}

// weigh returns the weight of a stem in each tool that has it, by the tool's name.
func weigh(set tools.Set, stem string) map[string]float64 {
	weights := map[string]float64{}
	for _, tool := range set {
		switch {
		case strings.Contains(strings.ToLower(tool.Name), stem):
			weights[tool.Name] = nameWeight
		case strings.Contains(strings.ToLower(tool.Description), stem):
			weights[tool.Name] = descriptionWeight
		}
	}
	return weights
}
