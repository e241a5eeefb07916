package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// oauthTimeout bounds one request to an authorization server.
const oauthTimeout = 30 * time.Second

// LoginError reports that a server wants a login that bamboo does not have.
type LoginError struct {
	Server string
	Why    string
}

func (e *LoginError) Error() string {
	return fmt.Sprintf("%s; run `bamboo mcp login %s`, or give it an Authorization header", e.Why, e.Server)
}

// account keeps a server's login valid. Only token and handleChallenge take the mutex; the other methods are
// called with it held.
type account struct {
	server *Server

	mu            sync.Mutex
	grant         *grant // nil until it is first read
	lastRefreshed string // the access token that the last refresh gave
	// machine is set once the client's own credentials have been used in place of a login.
	machine *machineLogin
}

// token returns the access token to send, or "" if there is none.
func (a *account) token(ctx context.Context) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()

	if a.grant == nil {
		if err := a.reload(); err != nil {
			return "", err
		}
		if a.server.loggingIn() {
			a.grant.Token = nil // A login starts afresh.
		}
	}
	if a.machine != nil {
		return a.machine.token(ctx)
	}
	if a.grant.Token != nil && !a.grant.Token.Valid() {
		// If this fails, the old token is sent, and the server decides whether it will do.
		_ = a.refresh(ctx)
	}
	if a.grant.Token == nil {
		return "", nil
	}

	a.server.Secrets.Add(a.grant.Token.AccessToken)
	return a.grant.Token.AccessToken, nil
}

// handleChallenge responds to the server's refusal of the token sent, and closes the response. If it returns nil,
// the request is worth repeating.
func (a *account) handleChallenge(req *http.Request, res *http.Response, sent string) error {
	defer res.Body.Close()
	a.mu.Lock()
	defer a.mu.Unlock()

	held := a.grant.Token
	if held != nil && held.AccessToken != sent {
		return nil // Another request has already replaced the token.
	}

	lacksScopes := res.StatusCode == http.StatusForbidden
	if a.server.loggingIn() {
		if lacksScopes {
			a.grant.Wanted = union(a.grant.Wanted, challengeScopes(res))
		}
		return a.login(req, res)
	}
	if held == nil && a.server.hasClientCredentials() {
		return a.logInAsMachine(req, res, sent)
	}
	if lacksScopes {
		err := a.saveWantedScopes(challengeScopes(res))
		return errors.Join(&LoginError{Server: a.server.Name, Why: "it wants more permissions"}, err)
	}

	// A token that has only just been refreshed would be no better for another refresh.
	if held != nil && sent != a.lastRefreshed {
		if err := a.refresh(req.Context()); err == nil {
			return nil
		}
	}
	return &LoginError{Server: a.server.Name, Why: "it wants a login"}
}

func (a *account) reload() error {
	var err error
	a.grant, err = a.server.loadGrant()
	return err
}

// refresh replaces the token. A refresh token may work only once, so processes take turns.
func (a *account) refresh(ctx context.Context) error {
	lock, err := a.server.lockGrant()
	if err != nil {
		return err
	}
	defer lock.Close()

	stale := a.grant.Token.AccessToken
	if err := a.reload(); err != nil {
		return err
	}
	saved := a.grant.Token
	if saved == nil {
		return nil // The user has logged out.
	}
	if saved.AccessToken != stale && saved.Valid() {
		return nil // Another process has refreshed it.
	}

	// The request cannot be cancelled, since the server may already have rotated the refresh token.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), oauthTimeout)
	defer cancel()

	config := oauth2.Config{
		ClientID:     a.grant.ClientID,
		ClientSecret: a.grant.ClientSecret,
		Endpoint:     oauth2.Endpoint{TokenURL: a.grant.TokenURL, AuthStyle: a.grant.AuthStyle},
	}
	fresh, err := config.TokenSource(ctx, &oauth2.Token{RefreshToken: saved.RefreshToken}).Token()
	if err != nil {
		return err
	}

	a.grant.Token = fresh
	a.lastRefreshed = fresh.AccessToken
	return a.server.saveGrant(a.grant)
}

// saveWantedScopes adds to the scopes that the next login requests.
func (a *account) saveWantedScopes(scopes []string) error {
	lock, err := a.server.lockGrant()
	if err != nil {
		return err
	}
	defer lock.Close()

	if err := a.reload(); err != nil {
		return err
	}
	a.grant.Wanted = union(a.grant.Wanted, scopes)
	return a.server.saveGrant(a.grant)
}

// saveLogin replaces the grant with a new one. It keeps any scopes that runs have asked for in the meantime.
func (a *account) saveLogin(config *oauth2.Config, token *oauth2.Token) error {
	lock, err := a.server.lockGrant()
	if err != nil {
		return err
	}
	defer lock.Close()

	previous, _ := a.server.loadGrant() // A grant that cannot be read is replaced too.
	a.grant = &grant{
		ClientID:     config.ClientID,
		ClientSecret: config.ClientSecret,
		TokenURL:     config.Endpoint.TokenURL,
		AuthStyle:    config.Endpoint.AuthStyle,
		Token:        token,
		Wanted:       union(config.Scopes, previous.Wanted),
	}
	return a.server.saveGrant(a.grant)
}

// challengeScopes returns the scopes that a refusal asks for. A malformed header asks for none.
func challengeScopes(res *http.Response) []string {
	challenges, _ := oauthex.ParseWWWAuthenticate(res.Header.Values("WWW-Authenticate"))

	var scopes []string
	for _, challenge := range challenges {
		scopes = append(scopes, strings.Fields(challenge.Params["scope"])...)
	}
	return scopes
}

// union returns the strings of all the lists, sorted and without repeats.
func union(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}
