package provider

import (
	"github.com/bamboo/bamboo/internal/llm/anthropic"
	"github.com/bamboo/bamboo/internal/profile"
)

// Gateways' instructions have their users set these.
const (
	anthropicTokenVariable   = "ANTHROPIC_AUTH_TOKEN"
	anthropicHeadersVariable = "ANTHROPIC_CUSTOM_HEADERS"
)

// presets returns the built-in providers, in the order in which one is picked.
func presets() []Provider {
	return []Provider{
		{
			Name:            "anthropic",
			DefaultModel:    "claude-sonnet-5-6",
			urlVariable:     "ANTHROPIC_BASE_URL",
			tokenVariable:   anthropicTokenVariable,
			headersVariable: anthropicHeadersVariable,
			Provider: profile.Provider{
				Protocol:  protocolMessages,
				BaseURL:   anthropic.DefaultURL,
				APIKeyEnv: "ANTHROPIC_API_KEY",
			},
		},
		{
			Name:         "openai",
			DefaultModel: "gpt-6.2-sol",
			urlVariable:  "OPENAI_BASE_URL",
			Provider: profile.Provider{
				Protocol:  protocolResponses,
				Dialect:   "openai",
				BaseURL:   "https://api.openai.com/v1",
				APIKeyEnv: "OPENAI_API_KEY",
			},
		},
		{
			Name:         "openrouter",
			DefaultModel: "openrouter/auto",
			Provider: profile.Provider{
				Protocol:  protocolChat,
				Dialect:   "openrouter",
				BaseURL:   "https://openrouter.ai/api/v1",
				APIKeyEnv: "OPENROUTER_API_KEY",
			},
		},
		{
			Name:         "deepseek",
			DefaultModel: "deepseek-flash",
			Provider: profile.Provider{
				Protocol:  protocolChat,
				Dialect:   "deepseek",
				BaseURL:   "https://api.deepseek.com/v1",
				APIKeyEnv: "DEEPSEEK_API_KEY",
			},
		},
		{
			Name:         "gemini",
			DefaultModel: "gemini-3.8-flash",
			Provider: profile.Provider{
				Protocol:  protocolChat,
				Dialect:   "gemini",
				BaseURL:   "https://generativelanguage.googleapis.com/v1beta/openai",
				APIKeyEnv: "GEMINI_API_KEY",
			},
		},
		{
			Name:          "bedrock",
			cloud:         bedrock{},
			cloudVariable: "AWS_BEARER_TOKEN_BEDROCK",
			Provider:      profile.Provider{APIKeyEnv: "AWS_BEARER_TOKEN_BEDROCK"},
		},
		{
			Name:          "vertex",
			cloud:         vertex{},
			cloudVariable: "GOOGLE_CLOUD_PROJECT",
		},
		{
			Name:          "azure",
			cloud:         azure{},
			cloudVariable: "AZURE_OPENAI_ENDPOINT",
			urlVariable:   "AZURE_OPENAI_ENDPOINT",
			Provider:      profile.Provider{APIKeyEnv: "AZURE_OPENAI_API_KEY"},
		},
		{
			Name:        "ollama",
			Local:       true,
			KeyOptional: true,
			urlVariable: "OLLAMA_HOST",
			Provider: profile.Provider{
				Protocol: protocolChat,
				Dialect:  "ollama",
				BaseURL:  "http://127.0.0.1:11434/v1",
			},
		},
		{
			Name:        "llamacpp",
			Local:       true,
			KeyOptional: true,
			urlVariable: "LLAMACPP_BASE_URL",
			Provider: profile.Provider{
				Protocol:  protocolChat,
				Dialect:   "llamacpp",
				BaseURL:   "http://127.0.0.1:8080/v1",
				APIKeyEnv: "LLAMA_API_KEY",
			},
		},
		{
			Name:        "compat",
			KeyOptional: true,
			Provider: profile.Provider{
				Protocol:  protocolChat,
				APIKeyEnv: "BAMBOO_API_KEY",
			},
		},
	}
}
