package provider

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	hostedIdle        = 5 * time.Minute
	localIdle         = 15 * time.Minute // reading a long prompt on a CPU is silent and slow
	dialTimeout       = 10 * time.Second
	keyCommandTimeout = 30 * time.Second
	maxCAFile         = 10e6 // bytes
)

// newServer checks a provider's address and fetches its key. It opens no connection.
func (r Resolver) newServer(ctx context.Context, p *Provider) (*server, error) {
	if p.BaseURL == "" {
		return nil, fmt.Errorf("provider %s has no address; pass --base-url URL, or set providers.%[1]s.base_url",
			p.Name)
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

	endpoint := &llm.Endpoint{
		BaseURL:   string(p.BaseURL),
		Key:       key,
		Headers:   profile.Reveal(p.Headers),
		Idle:      r.idleTimeout(p),
		Transport: transport,
	}
	return &server{provider: p, endpoint: endpoint}, nil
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

// key returns the provider's key, from its command if it has one and otherwise from its variable.
func (p *Provider) key(ctx context.Context) (string, error) {
	key := os.Getenv(p.APIKeyEnv)
	source := p.APIKeyEnv
	required := !p.KeyOptional
	if p.APIKeyCommand != "" {
		output, err := runKeyCommand(ctx, p.APIKeyCommand)
		if err != nil {
			return "", fmt.Errorf("providers.%s.api_key_command failed: %w", p.Name, err)
		}
		key = output
		source = "the output of providers." + p.Name + ".api_key_command"
		required = true
	}

	key = strings.TrimSpace(key)
	if key == "" && required {
		return "", fmt.Errorf("provider %s needs a key, and %s is empty; set it, or choose another model with -m",
			p.Name, source)
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", fmt.Errorf("%s holds a line break or a character that no key has; give the key alone", source)
	}
	return key, nil
}

// runKeyCommand runs a shell line and returns what it printed.
func runKeyCommand(ctx context.Context, line string) (string, error) {
	command := proc.Command{Argv: proc.Shell(line), Env: os.Environ()}
	output, err := proc.Capture(ctx, command, nil, keyCommandTimeout)
	if err != nil {
		return "", err
	}
	if output.Code != 0 {
		return "", fmt.Errorf("exit code %d: %s", output.Code, text.Clip(text.OneLine(output.Stderr), 500))
	}
	return output.Stdout, nil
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
