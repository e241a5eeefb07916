package chat

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
)

// OllamaClient is an [llm.Client] for Ollama's own form of Chat. The compatible one cannot ask for a context window,
// cuts a long prompt in silence, and overrides the model's own sampling.
type OllamaClient struct {
	endpoint *llm.Endpoint
	origin   string
	model    string
	window   int
}

// NewOllama returns a client that runs a model with a window of so many tokens. The endpoint's address is the
// compatible one, which ends in /v1.
func NewOllama(endpoint *llm.Endpoint, origin, model string, window int) *OllamaClient {
	return &OllamaClient{
		endpoint: endpoint,
		origin:   origin,
		model:    model,
		window:   window,
	}
}

type ollamaRequest struct {
	Model string `json:"model"`
	// With these two off, a conversation that outgrows the window is refused, and so is compacted.
	Truncate bool            `json:"truncate"`
	Shift    bool            `json:"shift"`
	Options  ollamaOptions   `json:"options"`
	Think    json.RawMessage `json:"think,omitempty"` // false, or a level
	Format   json.RawMessage `json:"format,omitempty"`
	Tools    []tool          `json:"tools,omitempty"`
}

type ollamaOptions struct {
	Window      int      `json:"num_ctx"`
	MaxTokens   int      `json:"num_predict,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
}

type ollamaMessage struct {
	Role     string       `json:"role"`
	Content  string       `json:"content"`
	Thinking string       `json:"thinking,omitempty"`
	Images   [][]byte     `json:"images,omitempty"`
	Calls    []ollamaCall `json:"tool_calls,omitempty"`
	CallID   string       `json:"tool_call_id,omitempty"`
	ToolName string       `json:"tool_name,omitempty"`
}

type ollamaCall struct {
	ID       string         `json:"id,omitempty"`
	Function ollamaFunction `json:"function"`
}

type ollamaFunction struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments"`
}

// ollamaChunk is one line of a stream. Only the last has the counts.
type ollamaChunk struct {
	Error        json.RawMessage `json:"error"`
	Status       int             `json:"status"`
	Message      ollamaMessage   `json:"message"`
	Done         bool            `json:"done"`
	DoneReason   string          `json:"done_reason"`
	InputTokens  int             `json:"prompt_eval_count"`
	OutputTokens int             `json:"eval_count"`
}

// Encode implements [llm.Encoder].
func (c *OllamaClient) Encode(req *llm.Request) llm.Body {
	head := ollamaRequest{
		Model:   c.model,
		Options: ollamaOptions{Window: c.window, MaxTokens: req.MaxTokens, Temperature: req.Temperature},
		Tools:   declareTools(req.Tools),
	}
	if req.Thinking == llm.ThinkNone {
		head.Think = llm.JSON(false)
	} else if req.Thinking != "" {
		head.Think = llm.JSON(req.Thinking)
	}
	if len(req.Tools) == 0 { // The grammar made from a schema would forbid calls.
		head.Format = req.Format
	}

	joined := *req
	joined.Messages = joinUserMessages(req.Messages)
	items := joined.Encode(c.origin, func(m *llm.Message, form llm.Form) []json.RawMessage {
		if m.Role != llm.Assistant {
			return encodeOllamaUser(m, form, req.Messages)
		}
		if form.Native {
			return m.Native.Items
		}
		return []json.RawMessage{llm.JSON(ollamaReply(m, form))}
	})
	if req.System != "" {
		items = slices.Insert(items, 0, llm.JSON(ollamaMessage{Role: "system", Content: req.System}))
	}
	return req.NewBody(head, "messages", items)
}

// encodeOllamaUser returns a tool message for each result, and then a user message if there are parts.
func encodeOllamaUser(m *llm.Message, form llm.Form, history []*llm.Message) []json.RawMessage {
	var items []json.RawMessage
	for _, result := range m.Results {
		items = append(items, llm.JSON(ollamaMessage{
			Role:     "tool",
			Content:  result.Text,
			CallID:   form.ID(result.CallID),
			ToolName: calledTool(history, result.CallID),
		}))
	}
	if len(m.Parts) == 0 {
		return items
	}

	visible := llm.Message{Parts: form.Parts(m)}
	wire := ollamaMessage{Role: "user", Content: visible.Text()}
	for _, part := range visible.Parts {
		if part.Image != nil {
			wire.Images = append(wire.Images, part.Image.Data)
		}
	}
	return append(items, llm.JSON(wire))
}

// calledTool returns the name of a call's tool, by which models' templates introduce its result.
func calledTool(history []*llm.Message, callID string) string {
	for _, m := range slices.Backward(history) {
		for _, call := range m.Calls {
			if call.ID == callID {
				return llm.WireToolName(call.Name)
			}
		}
	}
	return ""
}

// ollamaReply returns the wire form of a reply, without its reasoning.
func ollamaReply(m *llm.Message, form llm.Form) ollamaMessage {
	wire := ollamaMessage{Role: "assistant", Content: m.Text()}
	for _, call := range m.Calls {
		wire.Calls = append(wire.Calls, ollamaCall{
			ID:       form.ID(call.ID),
			Function: ollamaFunction{Name: llm.WireToolName(call.Name), Arguments: call.Input},
		})
	}
	return wire
}

// Stream implements [llm.Client].
func (c *OllamaClient) Stream(ctx context.Context, req *llm.Request, onDelta func(llm.Delta)) (*llm.Reply, error) {
	res, err := post(ctx, c.endpoint, "../api/chat", c.Encode(req))
	if err != nil {
		return nil, c.explain(err)
	}
	defer res.Body.Close()

	r := reader{onDelta: onDelta}
	if err := r.readOllama(res.Body); err != nil || !r.complete {
		return nil, c.explain(llm.Interrupted(err))
	}
	reply, err := r.reply(req)
	if err != nil {
		return nil, err
	}

	native := ollamaReply(reply.Message, llm.Form{Native: true})
	native.Thinking = r.reasoning.String()
	reply.Message.Native = &llm.Native{Origin: c.origin, Items: []json.RawMessage{llm.JSON(native)}}
	return reply, nil
}

// parserErrors are what Ollama's parsers say of a call that the model has written badly.
var parserErrors = []string{
	"XML syntax error", "failed to parse JSON", "failed to parse XML", "empty function name", "mismatched arg_key",
}

// explain recognises the errors whose words mean something only from Ollama.
func (c *OllamaClient) explain(err error) error {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return err
	}
	says := func(phrase string) bool { return strings.Contains(failure.Message, phrase) }
	if slices.ContainsFunc(parserErrors, says) {
		return &llm.Error{Fault: llm.FaultBadCall, Message: failure.Message, Retryable: true}
	}
	if !says("requires more system memory") {
		return err
	}
	const advice = "%s; bamboo asked for a window of %d tokens, so pass a smaller --context-window"
	return &llm.Error{Status: failure.Status, Message: fmt.Sprintf(advice, failure.Message, c.window)}
}

// readOllama reads lines of JSON, up to the one that ends the reply.
func (r *reader) readOllama(body io.Reader) error {
	lines := bufio.NewReader(body)
	for {
		line, readErr := lines.ReadBytes('\n')
		if len(bytes.TrimSpace(line)) > 0 {
			if err := r.readOllamaChunk(line); err != nil {
				return err
			}
		}
		if r.complete || readErr == io.EOF {
			return nil
		}
		if readErr != nil {
			return readErr
		}
	}
}

func (r *reader) readOllamaChunk(line []byte) error {
	var parsed ollamaChunk
	if err := json.Unmarshal(line, &parsed); err != nil {
		return fmt.Errorf("malformed event: %w", err)
	}
	if isPresent(parsed.Error) {
		return llm.Classify(parsed.Status, nil, line)
	}

	r.addDelta(&delta{Content: contentText(parsed.Message.Content), Reasoning: parsed.Message.Thinking})
	for _, whole := range parsed.Message.Calls {
		call := &partialCall{id: whole.ID, name: whole.Function.Name}
		if isPresent(whole.Function.Arguments) {
			call.arguments.Write(whole.Function.Arguments)
		}
		r.calls = append(r.calls, call)
	}

	if parsed.Done {
		r.complete = true
		r.finish = parsed.DoneReason
		r.usage = llm.Usage{Input: parsed.InputTokens, Output: parsed.OutputTokens}
	}
	return nil
}
