package config

import (
	"errors"
	"regexp"

	"github.com/bamboo/bamboo/internal/otlp"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/provider"
	"github.com/bamboo/bamboo/internal/secret"
)

// ServeTokenVariable holds the token that answers approvals over HTTP, which no agent may have.
const ServeTokenVariable = "BAMBOO_SERVE_TOKEN"

// Secrets returns the secrets that the profile names.
func (c *Config) Secrets() *secret.Set {
	secrets := &secret.Set{}
	c.AddSecretsTo(secrets)
	return secrets
}

// AddSecretsTo adds the secrets that the profile names to those of a run.
func (c *Config) AddSecretsTo(secrets *secret.Set) {
	secrets.AddVariables(provider.KeyVariables(&c.Profile.Profile)...)
	secrets.AddVariables(c.Profile.Secrets...)
	otlp.AddSecretsTo(secrets, c.IsTraced())
	secrets.AddVariables(ServeTokenVariable)
	secrets.Withhold(c.secretVariables...)
	for _, value := range c.secrets {
		secrets.Add(value)
	}
	for _, access := range c.Profile.Access {
		secrets.Withhold(access.Variables()...)
	}
	for _, server := range c.Profile.Providers {
		for name, value := range server.Headers {
			secrets.AddHeader(name, string(value))
		}
	}
	for _, endpoint := range c.Profile.Tools.HTTP.Endpoints {
		secrets.Add(string(endpoint.URL))
		secrets.AddPrivateHeaders(profile.Reveal(endpoint.Headers))
	}
	for _, server := range c.Profile.MCPServers {
		addServerSecrets(secrets, server)
	}
	for _, database := range c.Profile.Databases {
		database.DSN.AddTo(secrets)
	}
}

func addServerSecrets(secrets *secret.Set, server profile.MCPServer) {
	secrets.Add(string(server.OAuth.ClientSecret))
	for name, value := range server.Headers {
		secrets.AddHeader(name, string(value))
	}
	for name, value := range server.Env {
		if secret.IsCredentialName(name) {
			secrets.Add(string(value))
		}
	}
}

// CheckStorable refuses the texts of a job if one holds a secret of the profile's, or an address with a password.
func (c *Config) CheckStorable(texts ...string) error {
	secrets := c.Secrets()
	addressWithPassword := regexp.MustCompile(`://[^/\s:@]*:[^/\s@$][^/\s@]*@`)
	for _, content := range texts {
		if secrets.Hide(content) != content || addressWithPassword.MatchString(content) {
			return errors.New("a job is stored in plain text, and this one would hold a secret; " +
				"have the profile take that from a ${VARIABLE}")
		}
	}
	return nil
}
