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

// thinking holds the fields that the dialects use for a level of reasoning.
type thinking struct {
	Effort    llm.Level     `json:"reasoning_effort,omitempty"`
	Reasoning *effort       `json:"reasoning,omitempty"`
	Thinking  *typed        `json:"thinking,omitempty"`
	Enable    *bool         `json:"enable_thinking,omitempty"`
	Template  *templateArgs `json:"chat_template_kwargs,omitempty"`
}

type effort struct {
	Effort llm.Level `json:"effort"`
}

type typed struct {
	Type string `json:"type"`
}

type templateArgs struct {
	Enable bool `json:"enable_thinking"`
}

func (d Dialect) think(level llm.Level) thinking {
	on := level != llm.ThinkNone
	switch {
	case level == "", d == "" && !on:
		return thinking{}
	case d == OpenRouter:
		return thinking{Reasoning: &effort{level}}
	case d == Qwen:
		return thinking{Enable: &on}
	case d == LlamaCpp || d == VLLM:
		return thinking{Template: &templateArgs{on}}
	case d == DeepSeek && !on:
		return thinking{Thinking: &typed{"disabled"}}
	case (d == Kimi || d == Gemini) && !on:
		return thinking{Effort: llm.ThinkLow}
	case d == Kimi && level == llm.ThinkMedium:
		return thinking{Effort: llm.ThinkHigh}
	}
	return thinking{Effort: level}
}

// needsReasoning is true of servers that refuse an assistant message without reasoning_content.
func (d Dialect) needsReasoning() bool { return d == DeepSeek || d == Kimi }

// enforcesSchemas is true of servers that turn any JSON Schema into a grammar.
func (d Dialect) enforcesSchemas() bool { return d == Ollama || d == LlamaCpp || d == VLLM }

// marksCache is true where nothing is cached without a cache_control mark.
func (d Dialect) marksCache(model string) bool {
	return d == OpenRouter && strings.HasPrefix(model, "anthropic/")
}
