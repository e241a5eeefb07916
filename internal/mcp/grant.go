package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/oauth2"

	"github.com/bamboo/bamboo/internal/paths"
)

const grantVersion = 1

// grant is a saved login to one address. It names its own token endpoint, so a refresh token goes
// only to the authorization server that issued it.
//
// Processes share the file. Whoever changes it takes [Server.lockGrant] first, and then reads it again.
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

// LoggedIn reports whether a login has been saved for the server.
func (s *Server) LoggedIn() bool {
	saved, err := s.loadGrant()
	return err == nil && saved.Token != nil
}

// Logout forgets the server's login.
func (s *Server) Logout() error {
	lock, err := s.lockGrant()
	if err != nil {
		return err
	}
	defer lock.Close()

	err = os.Remove(s.grantPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (s *Server) grantPath() string {
	return paths.RecordFile("mcp", string(s.URL), ".json")
}

// lockGrant keeps other processes from changing the saved grant until the result is closed. It waits for as long as
// another process may take to refresh the token.
func (s *Server) lockGrant() (io.Closer, error) {
	lock, err := paths.Acquire(s.grantPath()+".lock", oauthTimeout)
	if err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", s.grantPath(), err)
	}
	return lock, nil
}

// loadGrant reads the saved grant. The result is never nil: it is empty if there is no grant that can be read.
func (s *Server) loadGrant() (*grant, error) {
	var saved grant
	err := paths.ReadVersioned(s.grantPath(), &saved, &saved.Version, grantVersion)
	if errors.Is(err, fs.ErrNotExist) {
		return &grant{}, nil
	}
	if err != nil {
		return &grant{}, err
	}
	return &saved, nil
}

// saveGrant replaces the saved grant. The caller holds the lock.
func (s *Server) saveGrant(g *grant) error {
	g.Version = grantVersion
	data, err := json.Marshal(g)
	if err != nil {
		return err
	}
	return paths.WriteDurably(s.grantPath(), data)
}
