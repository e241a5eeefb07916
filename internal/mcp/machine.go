package mcp

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth/extauth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/bamboo/bamboo/internal/secret"
)

// machineLogin gets tokens by the client-credentials grant, which needs no person. They are never saved.
type machineLogin struct {
	handler *extauth.ClientCredentialsHandler
	secrets *secret.Set
	// latest is the token that was last handed out.
	latest string
}

func (s *Server) hasClientCredentials() bool {
	return s.OAuth.ClientID != "" && s.OAuth.ClientSecret != ""
}

// token returns a token that has not expired, or "" if none has been granted.
func (m *machineLogin) token(ctx context.Context) (string, error) {
	source, err := m.handler.TokenSource(ctx)
	if err != nil || source == nil { // The library forgets its source when a grant fails.
		m.latest = ""
		return "", err
	}
	token, err := source.Token()
	if err != nil {
		return "", fmt.Errorf("its token cannot be renewed: %w", err)
	}
	m.secrets.Add(token.AccessToken)
	m.latest = token.AccessToken
	return m.latest, nil
}

// logInAsMachine meets a challenge with the client's own credentials.
func (a *account) logInAsMachine(req *http.Request, challenge *http.Response, sent string) error {
	if a.machine == nil {
		handler, err := extauth.NewClientCredentialsHandler(&extauth.ClientCredentialsHandlerConfig{
			Credentials: &oauthex.ClientCredentials{
				ClientID:         a.server.OAuth.ClientID,
				ClientSecretAuth: &oauthex.ClientSecretAuth{ClientSecret: string(a.server.OAuth.ClientSecret)},
			},
			HTTPClient: &http.Client{Timeout: oauthTimeout},
		})
		if err != nil {
			return err
		}
		a.machine = &machineLogin{handler: handler, secrets: a.server.Secrets}
	}
	if a.machine.latest != sent {
		return nil // Another request has already replaced the token.
	}

	// The library asks for the scopes of the first challenge, so the profile's are put in one.
	if own := a.server.OAuth.Scopes; len(own) > 0 {
		const header = "Www-Authenticate"
		first := fmt.Sprintf("Bearer scope=%q", strings.Join(union(own, challengeScopes(challenge)), " "))
		challenge.Header[header] = append([]string{first}, challenge.Header[header]...)
	}

	// The library renews tokens with this context, long after the request has ended.
	if err := a.machine.handler.Authorize(context.WithoutCancel(req.Context()), req, challenge); err != nil {
		why := fmt.Sprintf("it wants a login, and oauth.client_id and client_secret alone are not accepted (%v)", err)
		return &LoginError{Server: a.server.Name, Why: why}
	}
	return nil
}
