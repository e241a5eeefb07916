package mcp

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/secret"
)

// fragileJSON would change if it were decoded into a map of floats and encoded again.
const fragileJSON = `{"z":9007199254740993,"a":1.10}`

// askForDepth are the arguments that an echo tool answers with 9,000 nested arrays.
const askForDepth = `{"deep":true}`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// addEchoTool adds a tool whose result is its arguments.
func addEchoTool(server *sdk.Server, name string) {
	tool := &sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}
	server.AddTool(tool, func(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		if string(req.Params.Arguments) == askForDepth {
			deep := `{"a":` + strings.Repeat("[", 9000) + strings.Repeat("]", 9000) + "}"
			return &sdk.CallToolResult{StructuredContent: json.RawMessage(deep)}, nil
		}
		return &sdk.CallToolResult{StructuredContent: req.Params.Arguments}, nil
	})
}

// newEchoServer returns a server with the tool "echo", which lists one tool on each page.
func newEchoServer() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "echo"}, &sdk.ServerOptions{PageSize: 1})
	addEchoTool(server, "echo")
	return server
}

func streamableHandler(server *sdk.Server, options *sdk.StreamableHTTPOptions) *sdk.StreamableHTTPHandler {
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, options)
}

// listen serves HTTP until the test ends, and returns the address. It also gives the test a new data folder.
func listen(t *testing.T, handler http.HandlerFunc) string {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

func serverAt(t *testing.T, address string) *Server {
	server := &Server{
		Name:      "s",
		MCPServer: profile.MCPServer{URL: profile.URL(address)},
		Secrets:   &secret.Set{},
	}
	t.Cleanup(server.Close)
	return server
}

func checkEcho(t *testing.T, server *Server) {
	t.Helper()
	result, err := server.Call(t.Context(), "echo", json.RawMessage(fragileJSON))
	must(t, err)
	if result.Text != fragileJSON {
		t.Fatalf("the echo is %s, want %s", result.Text, fragileJSON)
	}
}

func checkDeepEcho(t *testing.T, server *Server) {
	t.Helper()
	result, err := server.Call(t.Context(), "echo", json.RawMessage(askForDepth))
	must(t, err)
	if !strings.Contains(result.Text, "[cut: nested too deep]") {
		t.Fatalf("the deep result is %.100s", result.Text)
	}
}

func TestEveryTransportKeepsValuesAndHeaders(t *testing.T) {
	tests := []struct {
		name     string
		handler  http.Handler
		protocol string
	}{
		{
			name:     "sessions",
			handler:  streamableHandler(newEchoServer(), nil),
			protocol: handshakeRevision,
		},
		{
			name:     "json",
			handler:  streamableHandler(newEchoServer(), &sdk.StreamableHTTPOptions{JSONResponse: true}),
			protocol: handshakeRevision,
		},
		{
			name:     "stateless",
			handler:  streamableHandler(newEchoServer(), &sdk.StreamableHTTPOptions{Stateless: true}),
			protocol: "2026-07-28",
		},
		{
			name:     "sse",
			handler:  sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return newEchoServer() }, nil),
			protocol: handshakeRevision,
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			address := listen(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("X-Team") != "ops" {
					t.Errorf("%s came without the header", r.Method)
				}
				test.handler.ServeHTTP(w, r)
			})
			server := serverAt(t, address)
			server.Headers = map[string]profile.Secret{"X-Team": "ops"}

			catalog, err := server.Catalog(t.Context())
			must(t, err)
			if catalog.Protocol != test.protocol {
				t.Errorf("the protocol is %s, want %s", catalog.Protocol, test.protocol)
			}
			checkEcho(t, server)
			checkDeepEcho(t, server)
		})
	}
}

func TestChangeNoticeRenewsEveryPage(t *testing.T) {
	echo := newEchoServer()
	server := serverAt(t, listen(t, streamableHandler(echo, nil).ServeHTTP))
	_, err := server.Catalog(t.Context())
	must(t, err)

	addEchoTool(echo, "later")

	deadline := time.Now().Add(30 * time.Second)
	for time.Now().Before(deadline) {
		catalog, err := server.Catalog(t.Context())
		must(t, err)
		if len(catalog.Tools) == 2 {
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
	t.Fatal("the new tool never came")
}

func TestForgottenSessionIsOpenedAgain(t *testing.T) {
	var handler atomic.Pointer[sdk.StreamableHTTPHandler]
	handler.Store(streamableHandler(newEchoServer(), nil))
	address := listen(t, func(w http.ResponseWriter, r *http.Request) {
		handler.Load().ServeHTTP(w, r)
	})
	server := serverAt(t, address)
	checkEcho(t, server)

	// A new handler knows none of the sessions, like a server that has been restarted.
	handler.Store(streamableHandler(newEchoServer(), nil))
	checkEcho(t, server)
}

func TestHeadersDoNotFollowARedirect(t *testing.T) {
	otherOrigin := listen(t, func(http.ResponseWriter, *http.Request) {
		t.Error("the other origin was reached")
	})
	address := listen(t, http.RedirectHandler(otherOrigin, http.StatusTemporaryRedirect).ServeHTTP)

	_, err := serverAt(t, address+"?key=private").Catalog(t.Context())
	if err == nil || !strings.Contains(err.Error(), "another origin") {
		t.Fatalf("got %v, want an error about another origin", err)
	}
	if strings.Contains(err.Error(), "private") {
		t.Errorf("the error shows the key: %v", err)
	}
}
