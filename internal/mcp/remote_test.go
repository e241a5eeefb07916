package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/secret"
)

const large = `{"z":9007199254740993,"a":1.10}`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func addEcho(server *sdk.Server, name string) *sdk.Server {
	server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, func(_ context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{StructuredContent: req.Params.Arguments}, nil
	})
	return server
}

func echoServer() func(*http.Request) *sdk.Server {
	server := addEcho(sdk.NewServer(&sdk.Implementation{Name: "echo"}, &sdk.ServerOptions{PageSize: 1}), "echo")
	return func(*http.Request) *sdk.Server { return server }
}

func serve(t *testing.T, handler http.Handler) string {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	server := httptest.NewServer(handler)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return server.URL
}

func serverAt(t *testing.T, address string) *Server {
	s := &Server{Name: "s", MCPServer: profile.MCPServer{URL: profile.URL(address)}, Secrets: &secret.Set{}}
	t.Cleanup(s.Close)
	return s
}

func echoes(t *testing.T, s *Server) {
	t.Helper()
	result, err := s.Call(t.Context(), "echo", json.RawMessage(large))
	if err != nil || result.Text != large {
		t.Fatalf("got %q, %v", result.Text, err)
	}
}

func TestEveryTransportKeepsValuesAndHeaders(t *testing.T) {
	for name, c := range map[string]struct {
		handler  http.Handler
		protocol string
	}{
		"sessions":  {sdk.NewStreamableHTTPHandler(echoServer(), nil), lastHandshake},
		"json":      {sdk.NewStreamableHTTPHandler(echoServer(), &sdk.StreamableHTTPOptions{JSONResponse: true}), lastHandshake},
		"stateless": {sdk.NewStreamableHTTPHandler(echoServer(), &sdk.StreamableHTTPOptions{Stateless: true}), "2026-07-28"},
		"sse":       {sdk.NewSSEHandler(echoServer(), nil), lastHandshake},
	} {
		t.Run(name, func(t *testing.T) {
			s := serverAt(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("X-Team") != "ops" {
					t.Errorf("%s came without the header", r.Method)
				}
				c.handler.ServeHTTP(w, r)
			})))
			s.Headers = map[string]profile.Secret{"X-Team": "ops"}
			catalog, err := s.Catalog(t.Context())
			if must(t, err); catalog.Protocol != c.protocol {
				t.Errorf("the protocol is %s", catalog.Protocol)
			}
			echoes(t, s)
		})
	}
}

func TestChangeNoticeRenewsEveryPage(t *testing.T) {
	find := echoServer()
	s := serverAt(t, serve(t, sdk.NewStreamableHTTPHandler(find, nil)))
	_, err := s.Catalog(t.Context())
	must(t, err)
	addEcho(find(nil), "later")
	for start := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		catalog, err := s.Catalog(t.Context())
		if must(t, err); len(catalog.Tools) == 2 {
			return
		} else if time.Since(start) > 30*time.Second {
			t.Fatal("the new tool never came")
		}
	}
}

func TestForgottenSessionIsOpenedAgain(t *testing.T) {
	var current atomic.Pointer[sdk.StreamableHTTPHandler]
	current.Store(sdk.NewStreamableHTTPHandler(echoServer(), nil))
	s := serverAt(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { current.Load().ServeHTTP(w, r) })))
	echoes(t, s)
	current.Store(sdk.NewStreamableHTTPHandler(echoServer(), nil))
	echoes(t, s)
}

func TestHeadersDoNotFollowARedirect(t *testing.T) {
	other := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other origin was reached") }))
	_, err := serverAt(t, serve(t, http.RedirectHandler(other, http.StatusTemporaryRedirect))+"?key=private").Catalog(t.Context())
	if err == nil || !strings.Contains(err.Error(), "another origin") || strings.Contains(err.Error(), "private") {
		t.Error(err)
	}
}

// authority is a server behind OAuth, whose refresh tokens work once.
type authority struct {
	mu      sync.Mutex
	issued  int
	revoked bool
	tools   http.Handler
}

func (a *authority) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	self, valid := "http://"+r.Host, !a.revoked && r.Header.Get("Authorization") == fmt.Sprint("Bearer access-token-", a.issued)
	if r.URL.Path == "/mcp" && valid {
		a.mu.Unlock()
		a.tools.ServeHTTP(w, r)
		return
	}
	defer a.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/mcp":
		w.WriteHeader(http.StatusUnauthorized)
	case "/register":
		fmt.Fprint(w, `{"client_id":"bamboo","token_endpoint_auth_method":"none"}`)
	case "/authorize":
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?code=granted&state="+r.FormValue("state"), http.StatusFound)
	case "/token":
		if r.FormValue("code") != "granted" && r.FormValue("refresh_token") != fmt.Sprint("refresh-", a.issued) {
			http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
			return
		}
		a.issued, a.revoked = a.issued+1, false
		fmt.Fprintf(w, `{"access_token":"access-token-%d","refresh_token":"refresh-%[1]d","token_type":"Bearer","expires_in":3600}`, a.issued)
	case "/.well-known/oauth-authorization-server":
		fmt.Fprintf(w, `{"issuer":"%s","authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token","registration_endpoint":"%[1]s/register",
			"response_types_supported":["code"],"code_challenge_methods_supported":["S256"]}`, self)
	default:
		http.NotFound(w, r)
	}
}

func TestLoginIsSavedPrivatelyAndRefreshedOnce(t *testing.T) {
	a := &authority{tools: sdk.NewStreamableHTTPHandler(echoServer(), &sdk.StreamableHTTPOptions{Stateless: true})}
	address := serve(t, a) + "/mcp"
	needsLogin := func() {
		t.Helper()
		_, err := serverAt(t, address).Catalog(t.Context())
		if _, ok := errors.AsType[*LoginError](err); !ok {
			t.Fatalf("want a request to log in, got %v", err)
		}
	}
	needsLogin()
	s := serverAt(t, address)
	s.Browse = func(page string) {
		if res, err := http.Get(page); err == nil {
			res.Body.Close()
		}
	}
	echoes(t, s)
	s.Close()
	if info, err := os.Stat(s.grantPath()); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatal(info, err)
	}

	a.mu.Lock()
	a.revoked = true
	a.mu.Unlock()
	for _, started := range Start(t.Context(), []*Server{serverAt(t, address), serverAt(t, address), serverAt(t, address)}) {
		if must(t, started.Err); started.Secrets.Hide("access-token-2") != secret.Mask {
			t.Error("the token is not masked")
		}
	}
	if a.mu.Lock(); a.issued != 2 {
		t.Errorf("%d tokens were issued", a.issued)
	}
	a.mu.Unlock()
	must(t, s.Logout())
	needsLogin()
}

func TestAdapt(t *testing.T) {
	for written, want := range map[string]string{
		``: `{"properties":{},"type":"object"}`,
		`{"type":"object","properties":{"b":{"$ref":"#/$defs/x"},"a":{"anyOf":[{"type":"array"}]}},"$defs":{"x":{}}}`: `{"type":"object","properties":{"b":{"$ref":"#/$defs/x"},"a":{"anyOf":[{"type":"array","items":{}}]}},"$defs":{"x":{}}}`,
		`{"$ref":"#/$defs/x","$defs":{"x":{"properties":{"a":{}},"required":["a"]}}}`:                                 `"properties":{"a":{}},"required":["a"],"type":"object"}`,
		`{"oneOf":[{"properties":{"k":{"const":1}},"required":["k"]},{"properties":{"k":{"const":2}}}]}`:              `\"k\":{\"const\":2}}}]}","properties":{"k":{"anyOf":[{"const":1},{"const":2}]}},"type":"object"}`,
		`{"$ref":"https://example.com/s"}`: "outside itself",
		`{"$ref":"#"}`:                     "itself at the root",
		`[]`:                               "not a JSON object",
	} {
		got, err := adapt(json.RawMessage(written))
		if err != nil {
			got = []byte(err.Error())
		}
		if !strings.HasSuffix(string(got), want) {
			t.Errorf("%s gives %s", written, got)
		}
	}
}
