package provider

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/llm/anthropic"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
)

const (
	hostedIdle  = 5 * time.Minute
	localIdle   = 15 * time.Minute // reading a long prompt on a CPU is silent and slow
	dialTimeout = 10 * time.Second
	maxCAFile   = 10e6 // bytes
)

// newServer checks a provider's address and fetches its credentials. It opens no connection to the server. The model
// matters only to a cloud.
func (r Resolver) newServer(ctx context.Context, p *Provider, id string) (*server, error) {
	p, err := p.withoutStrayLogin().routedTo(id, r.like(p, id))
	if err != nil {
		return nil, err
	}
	if p.BaseURL == "" {
		return nil, fmt.Errorf("provider %s has no address; pass --base-url URL, or set providers.%[1]s.base_url",
			p.Name)
	}
	address, err := url.Parse(string(p.BaseURL))
	if err != nil || !p.BaseURL.Valid() {
		return nil, fmt.Errorf("the base URL of %s, %q, must start with http:// or https://", p.Name, string(p.BaseURL))
	}

	headers, err := p.allHeaders()
	if err != nil {
		return nil, err
	}
	for name, value := range headers {
		r.Secrets.AddHeader(name, value)
	}
	transport, err := p.transport()
	if err != nil {
		return nil, err
	}

	authorized := &authorizer{
		next:       transport,
		key:        &renewableKey{provider: p, secrets: r.Secrets},
		keyHeaders: p.keyHeaders(),
		headers:    headers,
		user:       address.User,
		query:      address.RawQuery, // The vendors' SDKs would lose it.
	}
	_, authorized.forbidsExpired = p.cloud.(bedrock)
	if p.signsRequests() {
		authorized.signer = p.cloud.newSigner(p, transport, r.Secrets)
	}
	if err := authorized.fetchCredentials(ctx); err != nil {
		return nil, err
	}

	address.User = nil
	address.RawQuery = ""
	return &server{
		provider:   p,
		endpoint:   &llm.Endpoint{BaseURL: address.String(), Idle: r.idleTimeout(p), Transport: authorized},
		disconnect: transport.CloseIdleConnections,
	}, nil
}

// keyHeaders returns the headers in which the server may take its key, the likelier first.
func (p *Provider) keyHeaders() []keyHeader {
	switch {
	case p.takesKeyIn != nil:
		return p.takesKeyIn
	case p.Protocol != protocolMessages:
		return []keyHeader{bearerHeader}
	case p.BaseURL == anthropic.DefaultURL, p.APIKeyEnv == anthropicTokenVariable:
		return []keyHeader{bearerHeader, apiKeyHeader}
	default:
		return []keyHeader{apiKeyHeader, bearerHeader}
	}
}

// allHeaders returns the profile's headers, over those in the provider's variable, which has NAME: VALUE on each line.
func (p *Provider) allHeaders() (map[string]string, error) {
	headers := map[string]string{}
	for line := range strings.Lines(os.Getenv(p.headersVariable)) {
		if strings.TrimSpace(line) == "" {
			continue
		}
		name, value, hasColon := strings.Cut(line, ":")
		if !hasColon || len(strings.Fields(name)) != 1 {
			return nil, fmt.Errorf("%s must have one header a line, written as Name: value", p.headersVariable)
		}
		headers[http.CanonicalHeaderKey(strings.TrimSpace(name))] = strings.TrimSpace(value)
	}
	for name, value := range profile.Reveal(p.Headers) {
		headers[http.CanonicalHeaderKey(name)] = value
	}
	return headers, nil
}

func (r Resolver) idleTimeout(p *Provider) time.Duration {
	switch {
	case r.Profile.Limits.IdleTimeout != 0:
		return time.Duration(r.Profile.Limits.IdleTimeout)
	case p.onThisMachine():
		return localIdle
	default:
		return hostedIdle
	}
}

func (p *Provider) transport() (*http.Transport, error) {
	dialer := &net.Dialer{Timeout: dialTimeout}
	transport := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         dialer.DialContext,
		TLSHandshakeTimeout: dialTimeout,
		MaxIdleConnsPerHost: 256, // a batch has that many agents at most
		IdleConnTimeout:     90 * time.Second,
		ForceAttemptHTTP2:   true,
	}

	if p.CAFile != "" {
		roots, err := systemRootsWith(p.CAFile)
		if err != nil {
			return nil, fmt.Errorf("providers.%s.ca_file: %w", p.Name, err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	}
	return transport, nil
}

// systemRootsWith returns the system's certificate authorities, and those in a PEM file.
func systemRootsWith(file string) (*x509.CertPool, error) {
	pem, err := paths.ReadText(paths.Abs(".", file), maxCAFile)
	if err != nil {
		return nil, err
	}

	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM([]byte(pem)) {
		return nil, fmt.Errorf("%s holds no PEM certificate", file)
	}
	return roots, nil
}
