package provider

import (
	"testing"

	"github.com/bamboo/bamboo/internal/profile"
)

// Routing opens no connection, so these addresses are only text.
func TestCloudAddresses(t *testing.T) {
	t.Setenv("AWS_REGION", "eu-west-1")
	t.Setenv("GOOGLE_CLOUD_PROJECT", "p")
	t.Setenv("GOOGLE_CLOUD_LOCATION", "eu")
	const (
		resource = "https://r.openai.azure.com"
		dated    = "?api-version=2025-01-01"
		mantle   = "https://bedrock-mantle.eu-west-1.api.aws"
		location = "https://aiplatform.eu.rep.googleapis.com/v1/projects/p/locations/eu"
	)
	tests := []struct{ model, given, want string }{
		{model: "azure/prod", given: resource + "/", want: resource + "/openai/v1"},
		{model: "azure/prod", given: resource + "/openai/responses" + dated, want: resource + "/openai" + dated},
		{model: "azure/claude-x", given: resource + "/openai/v1", want: "https://r.services.ai.azure.com/anthropic"},
		{model: "azure/embed", given: resource + dated, want: resource + "/openai/deployments/embed" + dated},
		{model: "azure/prod", given: "https://gateway.example/team/v1", want: "https://gateway.example/team/v1"},
		{
			model: "azure/mini",
			given: resource + "/openai/deployments/prod/chat/completions" + dated,
			want:  resource + "/openai/deployments/mini" + dated,
		},
		{model: "bedrock/anthropic.claude-x", want: "https://bedrock-runtime.eu-west-1.amazonaws.com/anthropic"},
		{model: "bedrock/anthropic.claude-x", given: mantle + "/v1", want: mantle + "/anthropic"},
		{model: "bedrock/openai.gpt-oss-20b", given: mantle + "/v1", want: mantle + "/v1"},
		{model: "vertex/claude-x", want: location},
		{model: "vertex/gemini-x", given: location, want: location + "/endpoints/openapi"},
	}
	for _, test := range tests {
		p, id, err := Resolver{Profile: &profile.Profile{}}.Parse(test.model)
		if err != nil {
			t.Fatal(err)
		}
		p.SetBaseURL(test.given)
		routed, err := p.routedTo(id, "")
		if err != nil || string(routed.BaseURL) != test.want {
			t.Errorf("%+v goes to %s: %v", test, string(routed.BaseURL), err)
		}
	}
}
