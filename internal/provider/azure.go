package provider

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/secret"
)

// azure is Azure OpenAI and Foundry. It takes a key, or an Entra token from the provider's command.
type azure struct{}

func (azure) route(p *Provider, deployment string) error {
	if p.BaseURL == "" {
		return fmt.Errorf("provider azure has no address; set %s to https://RESOURCE.openai.azure.com", p.urlVariable)
	}

	ownHeader := keyHeader{name: "Api-Key"}
	isDated := strings.Contains(string(p.BaseURL), "api-version=2")
	var path string
	switch {
	case p.Protocol == protocolMessages:
		path = "/anthropic"
		ownHeader = apiKeyHeader
		p.BaseURL = profile.URL(strings.Replace(string(p.BaseURL), ".openai.azure.com", ".services.ai.azure.com", 1))
	case !isDated || strings.Contains(string(p.BaseURL), "/openai/v1"):
		path = "/openai/v1"
	case p.Protocol == protocolResponses:
		path = "/openai"
	default:
		path = "/openai/deployments/" + deployment
	}
	p.usePath(path, "/openai", "/anthropic")

	p.takesKeyIn = []keyHeader{ownHeader, bearerHeader}
	if p.APIKeyCommand != "" {
		p.takesKeyIn = []keyHeader{bearerHeader, ownHeader}
	}
	return nil
}

func (azure) newSigner(*Provider, http.RoundTripper, *secret.Set) signer { return nil }

// namesDeployment reports whether the address is of the kind that Azure has only for Chat.
func (p *Provider) namesDeployment() bool {
	return strings.Contains(string(p.BaseURL), "/deployments/")
}
