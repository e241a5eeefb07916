package modeltest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Request is one request, with its history read into a form that is the same for every protocol.
type Request struct {
	Protocol Protocol
	Number   int // from 1
	Header   http.Header
	Body     []byte

	Model   string
	System  string
	Tools   []string
	NoTools bool
	Items   []Item

	problems []string
	pending  []string // calls that await their results
	seen     map[string]bool
	chain    [sha256.Size]byte // a hash of the first `chained` items
	chained  int
}

// Item is a piece of a history. Kind is user, assistant, thinking, image, call or result.
type Item struct{ Kind, Text string }

// Tokens is the size of the request, as this server counts it.
func (r *Request) Tokens() int { return len(r.Body) / 4 }

// Texts returns the items of one kind.
func (r *Request) Texts(kind string) []string {
	var texts []string
	for _, item := range r.Items {
		if item.Kind == kind {
			texts = append(texts, item.Text)
		}
	}
	return texts
}

// String is the request as lines of "kind: text", for tests to search.
func (r *Request) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "model: %s\ntools: %s\ncalls allowed: %t\nsystem: %s\n", r.Model, strings.Join(r.Tools, " "), !r.NoTools, r.System)
	for _, item := range r.Items {
		fmt.Fprintf(&b, "%s: %s\n", item.Kind, item.Text)
	}
	return b.String()
}

// node is any JSON object of a request. The three protocols never give one name two shapes.
type node struct {
	Type, Role, ID, Name, Text, Signature string
	Thinking                              *string
	Content, Output, Summary              nodes
	Input, Arguments                      json.RawMessage
	Function                              *node
	Strict                                *bool
	Calls                                 []node          `json:"tool_calls"`
	CallID                                string          `json:"call_id"`
	ToolCallID                            string          `json:"tool_call_id"`
	ToolUseID                             string          `json:"tool_use_id"`
	Encrypted                             string          `json:"encrypted_content"`
	Reasoning                             string          `json:"reasoning_content"`
	Cache                                 json.RawMessage `json:"cache_control"`
}

// nodes is a list of blocks, or a string that stands for one text block.
type nodes []node

func (n *nodes) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]node)(n))
	}
	*n = nodes{{Type: "text"}}
	return json.Unmarshal(data, &(*n)[0].Text)
}

func (n nodes) text() string {
	var b strings.Builder
	for _, block := range n {
		b.WriteString(block.Text)
	}
	return b.String()
}

type body struct {
	Model           string
	Stream          bool
	Store           *bool
	MaxTokens       int             `json:"max_tokens"`
	ToolChoice      json.RawMessage `json:"tool_choice"`
	Tools           []node
	System          nodes
	Messages, Input []node
}

var word = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// read fills in the request from its body, and returns what a real service would refuse.
func (r *Request) read() []string {
	var b body
	if err := json.Unmarshal(r.Body, &b); err != nil || !utf8.Valid(r.Body) {
		return []string{fmt.Sprintf("the body is not valid JSON in UTF-8: %v", err)}
	}
	r.Model, r.NoTools, r.seen = b.Model, strings.Contains(string(b.ToolChoice), "none"), map[string]bool{}
	r.need(b.Model != "" && b.Stream, "model and stream are required")
	r.need(b.ToolChoice == nil || len(b.Tools) > 0, "tool_choice needs tools")
	for _, tool := range b.Tools {
		r.need(r.Protocol != Responses || tool.Strict != nil, "strict is not given, so it would be true")
		if tool.Function != nil {
			tool = *tool.Function
		}
		r.need(word.MatchString(tool.Name) && !slices.Contains(r.Tools, tool.Name), "bad or repeated tool name "+tool.Name)
		r.Tools = append(r.Tools, tool.Name)
	}
	map[Protocol]func(*body){Messages: r.readMessages, Responses: r.readResponses, Chat: r.readChat}[r.Protocol](&b)
	r.settle()
	r.need(len(r.Items) > 0, "the history is empty")
	return r.problems
}

func (r *Request) readMessages(b *body) {
	r.need(b.MaxTokens > 0, "max_tokens is required")
	r.need(len(b.Messages) == 0 || b.Messages[0].Role == "user", "the first message must be the user's")
	r.System = b.System.text()
	marks := strings.Count(string(r.Body), `"cache_control":`)
	r.need(marks <= 4, "more than 4 cache_control marks")
	for _, m := range b.Messages {
		r.need(len(m.Content) > 0, "a message is empty")
		if m.Role == "assistant" {
			r.settle()
		}
		for _, block := range m.Content {
			switch block.Type {
			case "tool_result":
				r.result(block.ToolUseID, block.Content)
			case "tool_use":
				r.call(block.ID, block.Name, block.Input)
			case "thinking":
				if r.need(block.Thinking != nil, "a thinking block has no thinking field") {
					r.think(*block.Thinking, block.Signature)
				}
			default:
				r.need(block.Type != "text" || strings.TrimSpace(block.Text) != "", "a text block is blank")
				r.say(m.Role, nodes{block})
			}
		}
	}
}

func (r *Request) readResponses(b *body) {
	r.need(b.Store != nil && !*b.Store, "store must be false")
	for i, item := range b.Input {
		switch item.Type {
		case "function_call":
			r.call(item.CallID, item.Name, r.unquote(item.Arguments))
		case "function_call_output":
			r.result(item.CallID, item.Output)
		case "reasoning":
			r.need(item.Content == nil, "reasoning must have no content")
			r.need(i+1 < len(b.Input) && b.Input[i+1].Role != "user", "reasoning is parted from the item after it")
			r.think(item.Summary.text(), item.Encrypted)
		default:
			r.say(item.Role, item.Content)
		}
	}
}

func (r *Request) readChat(b *body) {
	for i, m := range b.Messages {
		r.need(m.Role != "developer" && (m.Role != "system" || i == 0), "there must be one system message at most, first")
		if m.Role == "tool" {
			r.result(m.ToolCallID, m.Content)
			continue
		}
		r.settle()
		r.need(m.Content.text() != "" || len(m.Content) > 1 || len(m.Calls) > 0, "a message has no content and no calls")
		if m.Reasoning != "" {
			r.Items = append(r.Items, Item{"thinking", m.Reasoning})
		}
		r.say(m.Role, m.Content)
		for _, call := range m.Calls {
			r.call(call.ID, call.Function.Name, r.unquote(call.Function.Arguments))
		}
	}
}

func (r *Request) say(role string, content nodes) {
	if role != "assistant" {
		r.settle()
	}
	for _, block := range content {
		switch {
		case role == "system" || role == "developer":
			r.System += block.Text
		case strings.Contains(block.Type, "image"):
			r.Items = append(r.Items, Item{"image", ""})
		case block.Text != "":
			r.Items = append(r.Items, Item{role, block.Text})
		}
	}
}

func (r *Request) call(id, name string, input json.RawMessage) {
	r.need(id != "" && !r.seen[id], "missing or repeated call id "+id)
	r.need(r.Protocol != Messages || word.MatchString(id), "bad call id "+id)
	r.need(word.MatchString(name), "bad name in a call: "+name)
	r.need(json.Valid(input) && input[0] == '{', "the arguments of a call are not an object")
	r.seen[id], r.pending = true, append(r.pending, id)
	r.Items = append(r.Items, Item{"call", name + " " + string(input)})
}

func (r *Request) result(id string, content nodes) {
	if r.need(len(r.pending) > 0 && r.pending[0] == id, "the result for "+id+" does not follow its call, in order") {
		r.pending = r.pending[1:]
	}
	r.Items = append(r.Items, Item{"result", content.text()})
}

func (r *Request) settle() {
	r.need(len(r.pending) == 0, fmt.Sprintf("the calls %v have no results", r.pending))
	r.pending = nil
}

func (r *Request) think(thought, signature string) {
	r.need(signature == r.sign(thought), "reasoning was changed, or is bound to a different conversation")
	r.Items = append(r.Items, Item{"thinking", thought})
}

// sign binds a thought to the protocol, the prompt, the tools and every item read so far.
// The journal in testdata holds such a signature, so the formula must stay as it is.
func (r *Request) sign(thought string) string {
	for _, item := range r.Items[r.chained:] {
		if item.Kind != "thinking" {
			r.chain = sha256.Sum256(fmt.Appendln(r.chain[:], item.Kind, strings.Join(strings.Fields(item.Text), "")))
		}
	}
	r.chained = len(r.Items)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendln(r.chain[:], thought, r.Protocol, r.System, r.Tools)))
}

func (r *Request) unquote(arguments json.RawMessage) json.RawMessage {
	var s string
	r.need(json.Unmarshal(arguments, &s) == nil, "arguments must be a string")
	return json.RawMessage(s)
}

func (r *Request) need(ok bool, problem string) bool {
	if !ok {
		r.problems = append(r.problems, problem)
	}
	return ok
}
