package llm

import (
	"context"
	"encoding/json"
)

// Client speaks one wire protocol to one model.
type Client interface {
	// Stream makes a single attempt at req, calling onDelta as text arrives. It returns a reply
	// only if the stream reached its terminal event. A provider's failure is an [*Error].
	Stream(ctx context.Context, req *Request, onDelta func(Delta)) (*Reply, error)
}

// Request is everything a model is told.
type Request struct {
	System   string
	Tools    []ToolSpec
	Messages []*Message
	// NoTools forbids calls in this reply. Tools is still sent, to keep caches and reasoning valid.
	NoTools bool
	// TextOnly replaces images with a note.
	TextOnly  bool
	MaxTokens int
	Options
	Quirks Quirks
}

// Quirks are how a request departs from its protocol's usual form, for a server that refuses that.
type Quirks struct {
	// Omit has the paths of optional fields to leave out.
	Omit []string
	// OtherCapField swaps max_tokens and max_completion_tokens.
	OtherCapField   bool
	NoDeveloperRole bool
	// NoNativeForms sends the model's own replies as if another model had made them.
	NoNativeForms bool
}

// Options are the settings that stay the same from one request to the next.
type Options struct {
	Thinking    Level
	Temperature *float64
	Cache       Cache
	CacheKey    string
	// Format is a JSON Schema for the answer, given to servers that can enforce any schema.
	Format json.RawMessage
}

// ToolSpec describes a tool to a model.
type ToolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
	// Freeform names the tool's only argument, if that is text which a model may send with no JSON around it.
	Freeform string `json:"freeform,omitempty"`
}

// Level is how hard a model should think. The empty level leaves it to the model.
type Level string

// The levels of thinking.
const (
	ThinkNone   Level = "none"
	ThinkLow    Level = "low"
	ThinkMedium Level = "medium"
	ThinkHigh   Level = "high"
)

// Cache is how long a provider should keep the prompt.
type Cache string

// The cache lifetimes.
const (
	CacheNone  Cache = "none"
	CacheShort Cache = "5m"
	CacheLong  Cache = "1h"
)

// Delta is a piece of a reply as it streams.
type Delta struct {
	Text     string
	Thinking bool
	// ArgumentBytes, if not zero, is how much the arguments of a call of Tool have grown. There is then no text.
	Tool          string
	ArgumentBytes int
}

// Reply is a model's whole answer to one request.
type Reply struct {
	Message *Message
	Stop    Stop
	Detail  string // the provider's words for a refusal
	Usage   Usage
	// CostUSD is what the provider says that the reply cost, if it says.
	CostUSD *float64
	// Free is true if no model made the reply. Its usage is then really zero, and is not estimated.
	Free bool
	// ID and Model are what the provider calls the reply and the model that made it, if it says.
	ID    string
	Model string
}

// Stop is why a reply ended.
type Stop int

// The stop reasons of all protocols. Any other is reported as an [*Error].
const (
	StopEnd       Stop = iota // complete; whether tools run depends only on the calls received
	StopMaxTokens             // cut at the output cap
	StopOverflow              // cut at the end of the context window
	StopPause                 // the server wants the same history sent again
	StopRefusal
	StopInvalid // the provider could not keep the reply to a schema
	StopBadCall // the provider could not parse a call, and has dropped it
)

// Usage counts tokens. Input excludes cached tokens, whatever the provider's own convention.
type Usage struct {
	Input      int `json:"input_tokens"`
	Output     int `json:"output_tokens"`
	CacheRead  int `json:"cache_read_tokens"`
	CacheWrite int `json:"cache_write_tokens"`
}

// Prompt is the size of what was sent.
func (u Usage) Prompt() int { return u.Input + u.CacheRead + u.CacheWrite }

// Total counts every token sent and received.
func (u Usage) Total() int { return u.Prompt() + u.Output }

// Plus returns the sum of two counts.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		Input:      u.Input + v.Input,
		Output:     u.Output + v.Output,
		CacheRead:  u.CacheRead + v.CacheRead,
		CacheWrite: u.CacheWrite + v.CacheWrite,
	}
}

// Minus returns what has been counted since v.
func (u Usage) Minus(v Usage) Usage {
	return Usage{
		Input:      u.Input - v.Input,
		Output:     u.Output - v.Output,
		CacheRead:  u.CacheRead - v.CacheRead,
		CacheWrite: u.CacheWrite - v.CacheWrite,
	}
}

// InclusiveUsage converts from OpenAI's convention, in which prompt includes cached tokens.
func InclusiveUsage(prompt, output, cacheRead, cacheWrite int) Usage {
	return Usage{
		Input:      max(prompt-cacheRead-cacheWrite, 0),
		Output:     output,
		CacheRead:  cacheRead,
		CacheWrite: cacheWrite,
	}
}
