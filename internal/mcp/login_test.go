package mcp

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/secret"
)

// oauthServer is an MCP server and its authorization server. Only the newest tokens work.
type oauthServer struct {
	tools http.Handler

	mu      sync.Mutex
	issued  int  // the number of tokens so far, which is also the suffix of the newest
	revoked bool // whether the newest access token has been revoked
}

func (s *oauthServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/mcp" && s.authorizes(r) {
		s.tools.ServeHTTP(w, r)
		return
	}

	w.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/mcp":
		w.WriteHeader(http.StatusUnauthorized)
	case "/register":
		fmt.Fprint(w, `{"client_id":"bamboo","token_endpoint_auth_method":"none"}`)
	case "/authorize":
		callback := r.FormValue("redirect_uri") + "?code=granted&state=" + r.FormValue("state")
		http.Redirect(w, r, callback, http.StatusFound)
	case "/token":
		s.issueToken(w, r)
	case "/.well-known/oauth-authorization-server":
		fmt.Fprintf(w, `{
			"issuer": "%[1]s",
			"authorization_endpoint": "%[1]s/authorize",
			"token_endpoint": "%[1]s/token",
			"registration_endpoint": "%[1]s/register",
			"response_types_supported": ["code"],
			"code_challenge_methods_supported": ["S256"]
		}`, "http://"+r.Host)
	default:
		http.NotFound(w, r)
	}
}

func (s *oauthServer) authorizes(r *http.Request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.revoked && r.Header.Get("Authorization") == fmt.Sprint("Bearer access-token-", s.issued)
}

func (s *oauthServer) issueToken(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()

	hasCode := r.FormValue("code") == "granted"
	hasRefreshToken := r.FormValue("refresh_token") == fmt.Sprint("refresh-", s.issued)
	_, password, _ := r.BasicAuth()
	isMachine := r.FormValue("grant_type") == "client_credentials" && password == "machine-secret" &&
		r.FormValue("scope") == "jobs"
	if !hasCode && !hasRefreshToken && !isMachine {
		http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
		return
	}

	s.issued++
	s.revoked = false
	fmt.Fprintf(w, `{
		"access_token": "access-token-%[1]d",
		"refresh_token": "refresh-%[1]d",
		"token_type": "Bearer",
		"expires_in": 3600
	}`, s.issued)
}

func (s *oauthServer) revokeAccessToken() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.revoked = true
}

func (s *oauthServer) tokensIssued() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.issued
}

// visit stands in for the user's browser.
func visit(page string) {
	if res, err := http.Get(page); err == nil {
		res.Body.Close()
	}
}

func checkNeedsLogin(t *testing.T, address string) {
	t.Helper()
	_, err := serverAt(t, address).Catalog(t.Context())
	if _, ok := errors.AsType[*LoginError](err); !ok {
		t.Fatalf("got %v, want a request to log in", err)
	}
}

func TestLoginIsSavedPrivatelyAndRefreshedOnce(t *testing.T) {
	authority := &oauthServer{tools: streamableHandler(newEchoServer(), &sdk.StreamableHTTPOptions{Stateless: true})}
	address := listen(t, authority.ServeHTTP) + "/mcp"
	checkNeedsLogin(t, address)

	server := serverAt(t, address)
	server.Browse = visit
	checkEcho(t, server)
	server.Close()

	info, err := os.Stat(server.grantPath())
	must(t, err)
	if mode := info.Mode().Perm(); mode != 0o600 {
		t.Fatalf("the grant's mode is %v", mode)
	}

	// Three clients find at once that the token no longer works.
	authority.revokeAccessToken()
	clients := []*Server{serverAt(t, address), serverAt(t, address), serverAt(t, address)}
	for _, started := range Start(t.Context(), clients) {
		must(t, started.Err)
		if started.Secrets.Hide("access-token-2") != secret.Mask {
			t.Error("the token is not masked")
		}
	}
	if issued := authority.tokensIssued(); issued != 2 {
		t.Errorf("%d tokens were issued, want one for the login and one for the refresh", issued)
	}

	must(t, server.Logout())
	checkNeedsLogin(t, address)
}

func TestAClientsOwnCredentialsNeedNoPerson(t *testing.T) {
	authority := &oauthServer{tools: streamableHandler(newEchoServer(), &sdk.StreamableHTTPOptions{Stateless: true})}
	address := listen(t, authority.ServeHTTP) + "/mcp"

	server := serverAt(t, address)
	server.OAuth = profile.OAuth{ClientID: "job", ClientSecret: "machine-secret", Scopes: []string{"jobs"}}
	checkEcho(t, server)
	authority.revokeAccessToken()
	checkEcho(t, server)
	if issued := authority.tokensIssued(); issued != 2 {
		t.Errorf("%d tokens were issued, want one at the start and one for the revoked one", issued)
	}
	if server.LoggedIn() || server.Secrets.Hide("access-token-2") != secret.Mask {
		t.Error("the token is saved, or is not masked")
	}

	refused := serverAt(t, address)
	refused.OAuth = profile.OAuth{ClientID: "job", ClientSecret: "wrong-secret"}
	if _, err := refused.Catalog(t.Context()); !strings.Contains(fmt.Sprint(err), "invalid_grant") {
		t.Errorf("got %v, want the server's reason", err)
	}
}
