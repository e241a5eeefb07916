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

	"github.com/bamboo/bamboo/internal/profile"
)

const (
	// loginTimeout is how long the user has to log in.
	loginTimeout = 5 * time.Minute
	// callbackGrace is how long the closing page has to reach the browser.
	callbackGrace = time.Second
)

// login has the user authorize bamboo in a browser, and saves the grant.
func (a *account) login(req *http.Request, challenge *http.Response) error {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", a.server.OAuth.CallbackPort))
	if err != nil {
		return fmt.Errorf("cannot wait for the browser: %w; free the port, or change oauth.callback_port", err)
	}
	defer listener.Close()

	handler, err := auth.NewAuthorizationCodeHandler(a.loginConfig(listener))
	if err != nil {
		return err
	}
	return handler.Authorize(req.Context(), req, challenge)
}

// loginConfig describes a login in which the browser comes back to listener.
func (a *account) loginConfig(listener net.Listener) *auth.AuthorizationCodeHandlerConfig {
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	callback := "http://localhost:" + port + "/callback"

	config := &auth.AuthorizationCodeHandlerConfig{
		RedirectURL:           callback,
		RequestRefreshToken:   true,
		AcceptUnadvertisedIss: true,
		Client:                &http.Client{Timeout: oauthTimeout},
	}
	identifyClient(config, a.server.OAuth)

	config.ScopeFilter = func(named []string) []string {
		return union(named, a.server.OAuth.Scopes, a.grant.Wanted)
	}
	config.AuthorizationCodeFetcher = func(
		ctx context.Context, args *auth.AuthorizationArgs,
	) (*auth.AuthorizationResult, error) {
		return awaitBrowser(ctx, listener, args.URL, a.server.Browse)
	}
	config.NewTokenSource = func(
		_ context.Context, client *oauth2.Config, token *oauth2.Token,
	) (oauth2.TokenSource, error) {
		if err := a.saveLogin(client, token); err != nil {
			return nil, err
		}
		return oauth2.StaticTokenSource(token), nil
	}
	return config
}

// identifyClient lets bamboo register itself, and adds any identity that the settings give it.
func identifyClient(config *auth.AuthorizationCodeHandlerConfig, settings profile.OAuth) {
	config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{
		Metadata: &oauthex.ClientRegistrationMetadata{
			ClientName:   "bamboo",
			RedirectURIs: []string{config.RedirectURL},
			GrantTypes:   []string{"authorization_code", "refresh_token"},
		},
	}

	switch {
	case strings.HasPrefix(settings.ClientID, "https://"):
		config.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: settings.ClientID}
	case settings.ClientID != "":
		credentials := &oauthex.ClientCredentials{ClientID: settings.ClientID}
		if settings.ClientSecret != "" {
			credentials.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: string(settings.ClientSecret)}
		}
		config.PreregisteredClient = credentials
	}
}

// awaitBrowser sends the user to a page, and returns what the browser brings back from it.
func awaitBrowser(
	ctx context.Context, listener net.Listener, page string, browse func(address string),
) (*auth.AuthorizationResult, error) {
	address, err := url.Parse(page)
	if err != nil || (address.Scheme != "https" && address.Scheme != "http") {
		return nil, fmt.Errorf("the login page %q is not a web address", page)
	}

	queries := make(chan url.Values, 1)
	server := &http.Server{
		Handler:           callbackHandler(address.Query().Get("state"), queries),
		ReadHeaderTimeout: oauthTimeout,
	}
	go func() {
		_ = server.Serve(listener) // It ends, with an error, once it is shut down.
	}()
	defer func() {
		ctx, cancel := context.WithTimeout(ctx, callbackGrace)
		defer cancel()
		_ = server.Shutdown(ctx)
	}()

	go browse(page)
	select {
	case query := <-queries:
		return authorizationResult(query)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// callbackHandler passes on the query of a request that has the right state, unless one is already waiting.
func callbackHandler(state string, queries chan<- url.Values) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if query.Get("state") != state {
			http.NotFound(w, r)
			return
		}

		w.Header().Set("Connection", "close")
		fmt.Fprintln(w, "You can close this page and go back to bamboo.")
		select {
		case queries <- query:
		default:
		}
	}
}

func authorizationResult(query url.Values) (*auth.AuthorizationResult, error) {
	if query.Has("error") {
		return nil, fmt.Errorf("the login was refused: %s %s", query.Get("error"), query.Get("error_description"))
	}
	return &auth.AuthorizationResult{
		Code:  query.Get("code"),
		State: query.Get("state"),
		Iss:   query.Get("iss"),
	}, nil
}
