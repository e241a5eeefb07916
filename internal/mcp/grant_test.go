package mcp

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"golang.org/x/oauth2"

	"github.com/bamboo/bamboo/internal/paths"
)

// In these tests, accounts stand for processes: they share nothing but the saved grant and its lock file.

// loggedInServer returns a server for which a login has been saved. Nothing connects to it.
func loggedInServer(t *testing.T) *Server {
	t.Helper()
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	server := serverAt(t, "http://mcp.invalid")
	writeGrant(t, server, grant{Token: &oauth2.Token{AccessToken: "first"}})
	return server
}

func writeGrant(t *testing.T, server *Server, saved grant) {
	t.Helper()
	data, err := json.Marshal(saved)
	must(t, err)
	must(t, paths.WriteFile(server.grantPath(), data))
}

func readGrant(t *testing.T, server *Server) grant {
	t.Helper()
	data, err := os.ReadFile(server.grantPath())
	must(t, err)
	var saved grant
	must(t, json.Unmarshal(data, &saved))
	return saved
}

// openAccount returns an account that has read the saved grant.
func openAccount(t *testing.T, server *Server) *account {
	t.Helper()
	opened := &account{server: server}
	_, err := opened.token(t.Context())
	must(t, err)
	return opened
}

// refuseScope tells an account that its token lacks a scope.
func refuseScope(t *testing.T, refused *account, scope string) {
	t.Helper()
	response := &http.Response{
		StatusCode: http.StatusForbidden,
		Header:     http.Header{"Www-Authenticate": {`Bearer error="insufficient_scope", scope="` + scope + `"`}},
		Body:       io.NopCloser(strings.NewReader("")),
	}
	err := refused.handleChallenge(new(http.Request), response, "first")
	if _, ok := errors.AsType[*LoginError](err); !ok {
		t.Fatalf("got %v, want a request to log in", err)
	}
}

func TestWantedScopesAreAddedToWhatOthersHaveSaved(t *testing.T) {
	server := loggedInServer(t)
	reader := openAccount(t, server)
	writer := openAccount(t, server)
	writeGrant(t, server, grant{Token: &oauth2.Token{AccessToken: "refreshed"}})

	refuseScope(t, reader, "read")
	refuseScope(t, writer, "write")

	saved := readGrant(t, server)
	if saved.Token.AccessToken != "refreshed" {
		t.Errorf("the token went back to %q", saved.Token.AccessToken)
	}
	if !slices.Equal(saved.Wanted, []string{"read", "write"}) {
		t.Errorf("the wanted scopes are %q, want both", saved.Wanted)
	}
}

func TestWantedScopeDoesNotUndoALogout(t *testing.T) {
	server := loggedInServer(t)
	running := openAccount(t, server)
	must(t, server.Logout())

	refuseScope(t, running, "write")
	if server.LoggedIn() {
		t.Error("the login has come back")
	}
}

// duringRefresh starts change while the grant is locked, as it is by a process that is refreshing the token. That
// process saves its grant once change has either ended or begun to wait.
func duringRefresh(t *testing.T, server *Server, refreshed grant, change func() error) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		lock, err := paths.Acquire(server.grantPath()+".lock", 0)
		must(t, err)

		result := make(chan error, 1)
		go func() { result <- change() }()
		synctest.Wait()

		writeGrant(t, server, refreshed)
		must(t, lock.Close())
		must(t, <-result)
	})
}

func TestRefreshDoesNotUndoALogout(t *testing.T) {
	server := loggedInServer(t)

	duringRefresh(t, server, grant{Token: &oauth2.Token{AccessToken: "refreshed"}}, server.Logout)
	if server.LoggedIn() {
		t.Error("the login has come back")
	}
}

func TestRefreshDoesNotUndoALogin(t *testing.T) {
	server := loggedInServer(t)
	user := openAccount(t, server)
	refreshed := grant{Token: &oauth2.Token{AccessToken: "refreshed"}, Wanted: []string{"write"}}

	duringRefresh(t, server, refreshed, func() error {
		return user.saveLogin(&oauth2.Config{Scopes: []string{"read"}}, &oauth2.Token{AccessToken: "new"})
	})

	saved := readGrant(t, server)
	if saved.Token.AccessToken != "new" {
		t.Errorf("the token is %q, want that of the new login", saved.Token.AccessToken)
	}
	if !slices.Equal(saved.Wanted, []string{"read", "write"}) {
		t.Errorf("the wanted scopes are %q, want both", saved.Wanted)
	}
}
