package provider

import (
	"bytes"
	"cmp"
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
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	hostedIdle     = 5 * time.Minute
	localIdle      = 15 * time.Minute // reading a long prompt on a CPU is silent and slow
	dialTimeout    = 10 * time.Second
	keyCommandTime = 30 * time.Second
)

func (r Resolver) endpoint(ctx context.Context, p *Provider) (*llm.Endpoint, error) {
	if p.BaseURL == "" {
		return nil, fmt.Errorf("provider %s has no address; pass --base-url URL, or set providers.%[1]s.base_url", p.Name)
	}
	if !p.BaseURL.Valid() {
		return nil, fmt.Errorf("the base URL of %s, %q, must start with http:// or https://", p.Name, string(p.BaseURL))
	}
	key, err := p.key(ctx)
	if err != nil {
		return nil, err
	}
	r.Secrets.Add(key)
	transport, err := p.transport()
	if err != nil {
		return nil, err
	}
	e := &llm.Endpoint{BaseURL: string(p.BaseURL), Key: key, Headers: profile.Reveal(p.Headers), Idle: hostedIdle, Transport: transport}
	if p.onThisMachine() {
		e.Idle = localIdle
	}
	e.Idle = cmp.Or(time.Duration(r.Profile.Limits.IdleTimeout), e.Idle)
	return e, nil
}

func (p *Provider) key(ctx context.Context) (string, error) {
	key, source := os.Getenv(p.APIKeyEnv), p.APIKeyEnv
	if p.APIKeyCommand != "" {
		source = "the output of providers." + p.Name + ".api_key_command"
		out, err := proc.Capture(ctx, proc.Command{Argv: proc.Shell(p.APIKeyCommand), Env: os.Environ()}, nil, keyCommandTime)
		if err == nil && out.Code != 0 {
			err = fmt.Errorf("exit code %d: %s", out.Code, text.Clip(text.OneLine(out.Stderr), 500))
		}
		if err != nil {
			return "", fmt.Errorf("providers.%s.api_key_command failed: %w", p.Name, err)
		}
		key = out.Stdout
	}
	key = strings.TrimSpace(key)
	switch {
	case key == "" && (!p.KeyOptional || p.APIKeyCommand != ""):
		return "", fmt.Errorf("provider %s needs a key, and %s is empty; set it, or choose another model with -m", p.Name, source)
	case strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }):
		return "", fmt.Errorf("%s holds a line break or a character that no key has; give the key alone", source)
	}
	return key, nil
}

func (p *Provider) transport() (*http.Transport, error) {
	t := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSHandshakeTimeout: dialTimeout,
		MaxIdleConnsPerHost: 256, // a batch has that many agents at most
		IdleConnTimeout:     90 * time.Second,
		ForceAttemptHTTP2:   true,
	}
	if p.CAFile == "" {
		return t, nil
	}
	pem, err := paths.ReadText(paths.Abs(".", p.CAFile), 10e6)
	if err != nil {
		return nil, fmt.Errorf("providers.%s.ca_file: %w", p.Name, err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM([]byte(pem)) {
		return nil, fmt.Errorf("providers.%s.ca_file: %s holds no PEM certificate", p.Name, p.CAFile)
	}
	t.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	return t, nil
}

// request gets a path relative to the base URL or, with a body, posts JSON to it.
func (p *Provider) request(ctx context.Context, endpoint *llm.Endpoint, path string, body []byte) (*http.Response, error) {
	address, err := url.JoinPath(endpoint.BaseURL, path)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if body != nil {
		req.Method = http.MethodPost
		req.Header.Set("Content-Type", "application/json")
	}
	switch {
	case p.Protocol == protocolMessages && body == nil:
		req.URL.RawQuery = "limit=1000"
		req.Header.Set("anthropic-version", anthropic.ClassicVersion)
		req.Header.Set("x-api-key", endpoint.Key)
	case endpoint.Key != "":
		req.Header.Set("Authorization", "Bearer "+endpoint.Key)
	}
	return endpoint.Do(req)
}
