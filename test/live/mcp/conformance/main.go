//go:build live

// Command conformance is the client that the MCP conformance runner starts. All that it does goes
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

type call struct {
	Name      string
	Arguments json.RawMessage
}

type scenario struct {
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
	ToolCalls    []call
}

func main() {
	var given scenario
	_ = json.Unmarshal([]byte(os.Getenv("MCP_CONFORMANCE_CONTEXT")), &given) // most have none
	if os.Getenv("MCP_CONFORMANCE_SCENARIO") == "auth/basic-cimd" {
		given.ClientID = "https://conformance-test.local/client-metadata.json"
	}
	s := &mcp.Server{Name: "test", Workspace: "/", Secrets: &secret.Set{}, Browse: browse, MCPServer: profile.MCPServer{
		URL: profile.URL(os.Args[len(os.Args)-1]), Elicitation: "defaults",
		OAuth: profile.OAuth{ClientID: given.ClientID, ClientSecret: profile.Secret(given.ClientSecret)},
	}}
	err := exercise(context.Background(), s, given.ToolCalls)
	if s.Close(); err != nil {
		log.Fatal(err)
	}
}

// browse is a user who agrees at once.
func browse(page string) {
	if res, err := http.Get(page); err == nil {
		res.Body.Close()
	}
}

// exercise uses all that the server offers. The runner judges the requests, so a failed one is only logged.
func exercise(ctx context.Context, s *mcp.Server, calls []call) error {
	catalog, err := s.Catalog(ctx)
	if err != nil {
		return err
	}
	if calls == nil {
		calls = everyTool(catalog.Tools)
	}
	for _, c := range calls {
		log.Println(s.Call(ctx, c.Name, c.Arguments))
	}
	if catalog.HasResources {
		listed, _ := s.Resource(ctx, "")
		first, _, _ := strings.Cut(listed.Text, " ")
		log.Println(s.Resource(ctx, first))
	}
	for _, prompt := range (mcp.Started{Server: s, Offers: catalog}).Prompts() {
		log.Println(prompt.Get(ctx, nil))
	}
	return nil
}

func everyTool(tools []mcp.Tool) (calls []call) {
	arguments := map[string]json.RawMessage{"add_numbers": []byte(`{"a":5,"b":3}`), "valid_tool": []byte(`{"region":"us-west1"}`)}
	for _, t := range tools {
		if t.Name == "json_schema_2020_12_tool" {
			arguments["json_schema_echo"] = llm.JSON(map[string]json.RawMessage{"schema": t.Schema})
		}
	}
	for _, t := range tools {
		if arguments[t.Name] == nil {
			arguments[t.Name] = []byte("{}")
		}
		calls = append(calls, call{t.Name, arguments[t.Name]})
	}
	return calls
}
