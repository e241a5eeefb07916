//go:build peers

// Command mcpclient is the client that the MCP conformance runner starts. All that it does goes
// through the package that bamboo's own tools use.
package main

import (
	"context"
	"encoding/json"
	"log"
	"net/http"
	"os"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/mcp"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/secret"
)

type toolCall struct {
	Name      string
	Arguments json.RawMessage
}

// scenario is what the runner tells the client, in MCP_CONFORMANCE_CONTEXT.
type scenario struct {
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	ToolCalls    []toolCall
}

func main() {
	var given scenario
	_ = json.Unmarshal([]byte(os.Getenv("MCP_CONFORMANCE_CONTEXT")), &given) // Most scenarios have no context.
	if os.Getenv("MCP_CONFORMANCE_SCENARIO") == "auth/basic-cimd" {
		given.ClientID = "https://conformance-test.local/client-metadata.json"
	}

	server := &mcp.Server{
		Name:      "test",
		Workspace: "/",
		Secrets:   &secret.Set{},
		Browse:    browse,
		MCPServer: profile.MCPServer{
			URL:         profile.URL(os.Args[len(os.Args)-1]),
			Elicitation: "defaults",
			OAuth:       profile.OAuth{ClientID: given.ClientID, ClientSecret: profile.Secret(given.ClientSecret)},
		},
	}
	if strings.HasPrefix(os.Getenv("MCP_CONFORMANCE_SCENARIO"), "auth/client-credentials") {
		server.Browse = nil // Nobody is there.
	}
	err := exercise(context.Background(), server, given.ToolCalls)
	server.Close()
	if err != nil {
		log.Fatal(err)
	}
}

// browse is a user who agrees at once.
func browse(page string) {
	if response, err := http.Get(page); err == nil {
		response.Body.Close()
	}
}

// exercise uses all that the server offers. The runner judges the requests, so a failed one is only logged.
func exercise(ctx context.Context, server *mcp.Server, calls []toolCall) error {
	catalog, err := server.Catalog(ctx)
	if err != nil {
		return err
	}

	if calls == nil {
		calls = callsOfEveryTool(catalog.Tools)
	}
	for _, call := range calls {
		log.Println(server.Call(ctx, call.Name, call.Arguments))
	}

	if catalog.HasResources {
		listed, _ := server.Resource(ctx, "")
		firstURI, _, _ := strings.Cut(listed.Text, " ")
		log.Println(server.Resource(ctx, firstURI))
	}

	started := mcp.Started{Server: server, Offers: catalog}
	for _, prompt := range started.Prompts() {
		log.Println(prompt.Get(ctx, nil))
	}
	return nil
}

// callsOfEveryTool returns a call for each tool, with the arguments that the runner's scenarios expect.
func callsOfEveryTool(tools []mcp.Tool) []toolCall {
	expected := map[string]json.RawMessage{
		"add_numbers": json.RawMessage(`{"a":5,"b":3}`),
		"valid_tool":  json.RawMessage(`{"region":"us-west1"}`),
	}
	for _, tool := range tools {
		if tool.Name == "json_schema_2020_12_tool" { // One scenario wants this schema back, to see that it was kept.
			expected["json_schema_echo"] = llm.JSON(map[string]json.RawMessage{"schema": tool.Schema})
		}
	}

	var calls []toolCall
	for _, tool := range tools {
		arguments, ok := expected[tool.Name]
		if !ok {
			arguments = json.RawMessage("{}")
		}
		calls = append(calls, toolCall{Name: tool.Name, Arguments: arguments})
	}
	return calls
}
