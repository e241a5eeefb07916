package provider

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sigv4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/secret"
)

// bedrock is Amazon Bedrock, on its routes that speak the vendors' own protocols.
type bedrock struct{}

func (bedrock) route(p *Provider, _ string) error {
	region, err := nameFrom("AWS_REGION", "AWS_DEFAULT_REGION")
	if err != nil {
		return err
	}
	if region == "" && (p.BaseURL == "" || p.signsRequests()) {
		return errors.New("provider bedrock needs a region; set AWS_REGION")
	}
	p.region = region
	if p.BaseURL == "" {
		p.BaseURL = profile.URL("https://bedrock-runtime." + region + ".amazonaws.com")
	}

	path := "/openai/v1"
	if p.Protocol == protocolMessages {
		path = "/anthropic"
	}
	if p.Protocol == protocolMessages && p.isMantle() {
		p.usePath(path, "/v1") // Mantle has that path only for OpenAI's protocols.
	}
	p.usePath(path, "/openai", "/anthropic")
	p.takesKeyIn = []keyHeader{bearerHeader}
	return nil
}

func (p *Provider) isMantle() bool { return strings.Contains(p.host(), "bedrock-mantle") }

func (bedrock) newSigner(p *Provider, _ http.RoundTripper, secrets *secret.Set) signer {
	service := "bedrock"
	if p.isMantle() {
		service = "bedrock-mantle"
	}
	return &awsSigner{service: service, region: p.region, secrets: secrets}
}

// awsSigner signs requests with Signature Version 4, and the credentials that AWS's own chain finds.
type awsSigner struct {
	service string
	region  string
	secrets *secret.Set

	mu sync.Mutex
	// source is nil until the chain has been read. It renews credentials that are about to expire.
	source aws.CredentialsProvider
}

func (s *awsSigner) credentials(ctx context.Context) (aws.Credentials, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, keyCommandTimeout)
	defer cancel()

	if s.source == nil {
		renewEarly := func(options *aws.CredentialsCacheOptions) { options.ExpiryWindow = time.Minute }
		settings, err := config.LoadDefaultConfig(ctx,
			config.WithRegion(s.region), config.WithCredentialsCacheOptions(renewEarly))
		if err != nil {
			return aws.Credentials{}, err
		}
		s.source = settings.Credentials
	}

	credentials, err := s.source.Retrieve(ctx)
	s.secrets.Add(credentials.SecretAccessKey)
	s.secrets.Add(credentials.SessionToken)
	return credentials, err
}

func (s *awsSigner) check(ctx context.Context) error {
	if _, err := s.credentials(ctx); err != nil {
		return fmt.Errorf("provider bedrock has no credentials (%w); log in to AWS, "+
			"or set AWS_BEARER_TOKEN_BEDROCK", err)
	}
	return nil
}

// forget has the chain read again, since another program may have put new keys in a file.
func (s *awsSigner) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.source = nil
}

func (s *awsSigner) sign(req *http.Request) error {
	credentials, err := s.credentials(req.Context())
	if err != nil {
		return err
	}

	hash := sha256.New()
	if req.GetBody != nil {
		body, err := req.GetBody()
		if err != nil {
			return err
		}
		defer body.Close()
		if _, err := io.Copy(hash, body); err != nil {
			return err
		}
	}
	sum := hex.EncodeToString(hash.Sum(nil))
	return sigv4.NewSigner().SignHTTP(req.Context(), credentials, req, sum, s.service, s.region, time.Now())
}
