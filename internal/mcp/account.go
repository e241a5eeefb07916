package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/bamboo/bamboo/internal/paths"
)

const (
	grantVersion = 1
	oauthTimeout = 30 * time.Second
)

// LoginError reports that a server wants a login that bamboo does not have.
type LoginError struct{ Server, Why string }

func (e *LoginError) Error() string {
	return fmt.Sprintf("%s; run `bamboo mcp login %s`, or give it an Authorization header", e.Why, e.Server)
}

// grant is a saved login to one address. It names its own token endpoint, so a refresh token goes
// only to the authorization server that issued it.
type grant struct {
	Version      int              `json:"version"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	TokenURL     string           `json:"token_url"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
	Token        *oauth2.Token    `json:"token"`
	// Wanted are the scopes that the server has since asked for, which the next login requests.
	Wanted []string `json:"wanted,omitempty"`
}

// account keeps a server's login valid.
type account struct {
	server *Server

	mu        sync.Mutex
	grant     *grant // nil until read
	refreshed string // the access token that the last refresh gave
}

func (s *Server) grantPath() string {
	return paths.Record("mcp", string(s.URL), ".json")
}

// Logout forgets the server's login.
func (s *Server) Logout() error {
	if err := os.Remove(s.grantPath()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (a *account) load() error {
	a.grant = &grant{}
	data, err := os.ReadFile(a.server.grantPath())
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case json.Unmarshal(data, a.grant) != nil || a.grant.Version > grantVersion:
		return fmt.Errorf("%s is damaged or from a newer bamboo; delete it, or upgrade", a.server.grantPath())
	}
	return nil
}

func (a *account) save() error {
	a.grant.Version = grantVersion
	data, err := json.Marshal(a.grant)
	if err != nil {
		return err
	}
	return paths.WriteDurably(a.server.grantPath(), data)
}

// token returns the access token to send, if there is one.
func (a *account) token(ctx context.Context) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.grant == nil {
		if err := a.load(); err != nil {
			return "", err
		}
		if a.server.Browse != nil { // a login starts afresh
			a.grant.Token = nil
		}
	}
	if t := a.grant.Token; t != nil && !t.Valid() {
		_ = a.refresh(ctx) // if the server minds, it will say so
	}
	if a.grant.Token == nil {
		return "", nil
	}
	a.server.Secrets.Add(a.grant.Token.AccessToken)
	return a.grant.Token.AccessToken, nil
}

// refresh replaces the token. A refresh token may work only once, so processes take turns.
func (a *account) refresh(ctx context.Context) error {
	lock, err := paths.Acquire(a.server.grantPath()+".lock", oauthTimeout)
	if err != nil {
		return err
	}
	defer lock.Close()
	stale := a.grant.Token.AccessToken
	if err := a.load(); err != nil {
		return err
	}
	g := a.grant
	if g.Token == nil || g.Token.AccessToken != stale && g.Token.Valid() {
		return nil
	}
	config := oauth2.Config{ClientID: g.ClientID, ClientSecret: g.ClientSecret, Endpoint: oauth2.Endpoint{TokenURL: g.TokenURL, AuthStyle: g.AuthStyle}}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), oauthTimeout) // a rotated token must not be lost
	defer cancel()
	fresh, err := config.TokenSource(ctx, &oauth2.Token{RefreshToken: g.Token.RefreshToken}).Token()
	if err != nil {
		return err
	}
	g.Token, a.refreshed = fresh, fresh.AccessToken
	return a.save()
}

// answer responds to the server's refusal of the token sent. After nil, the request is worth repeating.
func (a *account) answer(req *http.Request, res *http.Response, sent string) error {
	defer res.Body.Close()
	a.mu.Lock()
	defer a.mu.Unlock()
	switch held := a.grant.Token; {
	case held != nil && held.AccessToken != sent: // another request has dealt with it
		return nil
	case res.StatusCode == http.StatusForbidden:
		a.want(res)
	case held != nil && sent != a.refreshed && a.server.Browse == nil && a.refresh(req.Context()) == nil:
		return nil
	}
	switch {
	case a.server.Browse != nil:
		return a.login(req, res)
	case res.StatusCode == http.StatusForbidden:
		return errors.Join(&LoginError{a.server.Name, "it wants more permissions"}, a.save())
	}
	return &LoginError{a.server.Name, "it wants a login"}
}

// want notes the scopes of a challenge.
func (a *account) want(res *http.Response) {
	all, _ := oauthex.ParseWWWAuthenticate(res.Header.Values("WWW-Authenticate")) // none, if malformed
	for _, challenge := range all {
		a.grant.Wanted = union(a.grant.Wanted, strings.Fields(challenge.Params["scope"]))
	}
}

func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
