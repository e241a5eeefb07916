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

// CallTool is the name of the tool that stands in for all of a large set.
const CallTool = "mcp_call"

const maxFound = 5

type searchArgs struct {
	Query string `json:"query" jsonschema:"Words for what you want to do, or a tool's name"`
}

// Pair returns two tools that stand in for a set too large to describe: one to find a tool, and one to call it.
func Pair(set tools.Set) tools.Set {
	counts := map[string]int{}
	for _, t := range set {
		server, _, _ := strings.Cut(strings.TrimPrefix(t.Name, tools.MCPPrefix), "__")
		counts[server]++
	}
	var servers []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		servers = append(servers, fmt.Sprintf("%s (%d)", name, counts[name]))
	}
	find := tools.Typed("mcp_search", "Find tools, with their schemas, on these MCP servers: "+strings.Join(servers, ", ")+".", func(a searchArgs) (*tools.Action, error) {
		return &tools.Action{Run: func(context.Context, tools.Permit) (tools.Result, error) { return search(set, a.Query) }}, nil
	})
	return tools.Set{find, {
		ToolSpec: llm.ToolSpec{
			Name: CallTool, Description: "Call a tool that mcp_search has found.",
			Schema: json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object","additionalProperties":true}},"required":["name"]}`),
		},
		Forward: func(call llm.Call) (llm.Call, bool) {
			var inner struct {
				Name      string
				Arguments json.RawMessage
			}
			if json.Unmarshal(call.Input, &inner) != nil || !slices.ContainsFunc(set, func(t tools.Tool) bool { return t.Name == inner.Name }) {
				return call, false
			}
			arguments := string(inner.Arguments)
			_ = json.Unmarshal(inner.Arguments, &arguments) // some models quote the object
			return llm.NewCall(call.ID, inner.Name, arguments), true
		},
		Prepare: func(json.RawMessage) (*tools.Action, error) { // reached only by a call that could not be forwarded
			return nil, errors.New("name must be that of a tool that mcp_search has found")
		},
	}}
}

// search ranks tools by the query's words, counting rare ones and those in a name the most.
func search(set tools.Set, query string) (tools.Result, error) {
	scores := map[string]float64{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(query), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		hits, stem := map[string]float64{}, cmp.Or(strings.TrimSuffix(word, "s"), word)
		for _, t := range set {
			if strings.Contains(strings.ToLower(t.Name), stem) {
				hits[t.Name] = 3
			} else if strings.Contains(strings.ToLower(t.Description), stem) {
				hits[t.Name] = 1
			}
		}
		for name, weight := range hits {
			scores[name] += weight * math.Log(1+float64(len(set))/float64(len(hits)))
		}
	}
	found := slices.DeleteFunc(slices.Clone(set), func(t tools.Tool) bool { return scores[t.Name] == 0 })
	if len(found) == 0 {
		return tools.Textf("No tool matches. Try other words, or a server's name.")
	}
	slices.SortStableFunc(found, func(a, b tools.Tool) int {
		return cmp.Or(cmp.Compare(scores[b.Name], scores[a.Name]), cmp.Compare(len(a.Name), len(b.Name)))
	})
	var out strings.Builder
	for _, t := range found[:min(len(found), maxFound)] {
		fmt.Fprintf(&out, "%s\n%s\n%s\n\n", t.Name, t.Description, t.Schema)
	}
	if rest := found[min(len(found), maxFound):]; len(rest) > 0 {
		fmt.Fprintf(&out, "%d more match, among them: %s", len(rest), strings.Join(rest[:min(len(rest), 30)].Names(), ", "))
	}
	return tools.Result{Text: out.String()}, nil
}
