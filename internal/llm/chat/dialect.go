package chat

import (
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
)

// Dialect names a family of servers with its own extensions. The empty dialect gets the least
// that works everywhere.
type Dialect string

// The known dialects.
const (
	OpenAI     Dialect = "openai"
	DeepSeek   Dialect = "deepseek"
	Kimi       Dialect = "kimi"
	Gemini     Dialect = "gemini"
	OpenRouter Dialect = "openrouter"
	Qwen       Dialect = "qwen"
	Ollama     Dialect = "ollama"
	LlamaCpp   Dialect = "llamacpp"
	VLLM       Dialect = "vllm"
)

// thinkingFields holds the fields in which the dialects give a level of reasoning. One is set at most.
type thinkingFields struct {
	Effort    llm.Level        `json:"reasoning_effort,omitempty"`
	Reasoning *reasoningEffort `json:"reasoning,omitempty"`
	Thinking  *thinkingSwitch  `json:"thinking,omitempty"`
	Enable    *bool            `json:"enable_thinking,omitempty"`
	Template  *templateArgs    `json:"chat_template_kwargs,omitempty"`
}

type reasoningEffort struct {
	Effort llm.Level `json:"effort"`
}

type thinkingSwitch struct {
	Type string `json:"type"`
}

type templateArgs struct {
	Enable bool `json:"enable_thinking"`
}

// thinking spells a level as the dialect does, or spells the nearest level that it has.
func (d Dialect) thinking(level llm.Level) thinkingFields {
	if level == "" {
		return thinkingFields{}
	}

	enabled := level != llm.ThinkNone
	switch {
	case d == OpenRouter:
		return thinkingFields{Reasoning: &reasoningEffort{Effort: level}}
	case d == Qwen:
		return thinkingFields{Enable: &enabled}
	case d == LlamaCpp, d == VLLM:
		return thinkingFields{Template: &templateArgs{Enable: enabled}}
	case d == "" && !enabled:
		return thinkingFields{}
	case d == DeepSeek && !enabled:
		return thinkingFields{Thinking: &thinkingSwitch{Type: "disabled"}}
	case d == Kimi && !enabled, d == Gemini && !enabled:
		return thinkingFields{Effort: llm.ThinkLow}
	case d == Kimi && level == llm.ThinkMedium:
		return thinkingFields{Effort: llm.ThinkHigh}
	default:
		return thinkingFields{Effort: level}
	}
}

// needsReasoning is true of servers that refuse an assistant message without reasoning_content.
func (d Dialect) needsReasoning() bool { return d == DeepSeek || d == Kimi }

// enforcesSchemas is true of servers that turn any JSON Schema into a grammar.
func (d Dialect) enforcesSchemas() bool { return d == Ollama || d == LlamaCpp || d == VLLM }

// needsCacheMark is true where nothing is cached without a cache_control mark.
func (d Dialect) needsCacheMark(model string) bool {
	return d == OpenRouter && strings.HasPrefix(model, "anthropic/")
}
