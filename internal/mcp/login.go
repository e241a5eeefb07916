package mcp

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

const loginPatience = 5 * time.Minute

// login has the user authorize bamboo in a browser, and saves the grant.
func (a *account) login(req *http.Request, challenge *http.Response) error {
	settings := a.server.OAuth
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", settings.CallbackPort))
	if err != nil {
		return fmt.Errorf("cannot wait for the browser: %w; free the port, or change oauth.callback_port", err)
	}
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	callback := "http://localhost:" + port + "/callback"
	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL: callback, RequestRefreshToken: true, AcceptUnadvertisedIss: true, Client: &http.Client{Timeout: oauthTimeout},
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName: "bamboo", RedirectURIs: []string{callback}, GrantTypes: []string{"authorization_code", "refresh_token"},
		}},
		ScopeFilter: func(named []string) []string { return union(named, settings.Scopes, a.grant.Wanted) },
		AuthorizationCodeFetcher: func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			return awaitBrowser(ctx, listener, args.URL, a.server.Browse)
		},
		NewTokenSource: func(_ context.Context, c *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
			return oauth2.StaticTokenSource(token), a.saveLogin(c, token)
		},
	}
	switch id := settings.ClientID; {
	case strings.HasPrefix(id, "https://"):
		config.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: id}
	case id != "":
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: id}
		if settings.ClientSecret != "" {
			config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: string(settings.ClientSecret)}
		}
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return err
	}
	return handler.Authorize(req.Context(), req, challenge)
}

// awaitBrowser sends the user to a page, and returns what the browser brings back from it.
func awaitBrowser(ctx context.Context, listener net.Listener, page string, browse func(string)) (*auth.AuthorizationResult, error) {
	address, err := url.Parse(page)
	if err != nil || address.Scheme != "https" && address.Scheme != "http" {
		return nil, fmt.Errorf("the login page %q is not a web address", page)
	}
	returned := make(chan url.Values, 1)
	server := &http.Server{ReadHeaderTimeout: oauthTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("state") != address.Query().Get("state") {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Connection", "close")
		fmt.Fprintln(w, "You can close this page and go back to bamboo.")
		select {
		case returned <- r.URL.Query():
		default:
		}
	})}
	go func() { _ = server.Serve(listener) }() // until the listener is closed
	defer func() {
		ctx, cancel := context.WithTimeout(ctx, time.Second) // for the page to reach the browser
		defer cancel()
		_ = server.Shutdown(ctx)
	}()
	go browse(page)
	select {
	case query := <-returned:
		if query.Has("error") {
			return nil, fmt.Errorf("the login was refused: %s %s", query.Get("error"), query.Get("error_description"))
		}
		return &auth.AuthorizationResult{Code: query.Get("code"), State: query.Get("state"), Iss: query.Get("iss")}, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
