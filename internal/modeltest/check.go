package modeltest

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

var identifier = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// checker reads a body into its Request, and notes what a real service would refuse.
type checker struct {
	req      *Request
	problems []string

	callIDs    map[string]bool // of every call so far
	unanswered []string        // the ids of the calls that await their results, in order
}

// read fills in the request from its body, and returns what a real service would refuse.
func (r *Request) read() []string {
	var body requestBody
	if err := json.Unmarshal(r.Body, &body); err != nil || !utf8.Valid(r.Body) {
		return []string{fmt.Sprintf("the body is not valid JSON in UTF-8: %v", err)}
	}
	r.Model = body.Model
	r.NoTools = strings.Contains(string(body.ToolChoice), "none")

	c := checker{req: r, callIDs: map[string]bool{}}
	c.require(body.Stream, "stream is required")
	if vertexModel.MatchString(r.Path) {
		c.require(body.Model == "" && body.Version != "", "on Vertex the body has a version and no model")
		c.require(r.Header.Get("anthropic-version") == "", "on Vertex the version is no header")
	} else {
		c.require(body.Model != "", "model is required")
	}
	c.readTools(&body)
	switch r.Protocol {
	case Messages:
		c.readMessages(&body)
	case Responses:
		c.readResponses(&body)
	case Chat:
		c.readChat(&body)
	}
	c.requireAllAnswered()
	c.require(len(r.Items) > 0, "the history is empty")
	return c.problems
}

func (c *checker) readTools(body *requestBody) {
	c.require(body.ToolChoice == nil || len(body.Tools) > 0, "tool_choice needs tools")
	for _, tool := range body.Tools {
		if tool.Type == "custom" && c.req.Protocol == Responses {
			c.require(tool.Strict == nil && tool.Parameters == nil, "a freeform tool has no strict and no parameters")
			c.req.Freeform = append(c.req.Freeform, tool.Name)
		} else if c.req.Protocol == Responses {
			c.require(tool.Strict != nil, "strict is not given, so it would be true")
		}

		name := tool.Name
		if tool.Function != nil {
			name = tool.Function.Name
		}
		repeated := slices.Contains(c.req.Tools, name)
		c.require(identifier.MatchString(name) && !repeated, "bad or repeated tool name "+name)
		c.req.Tools = append(c.req.Tools, name)
	}
}

func (c *checker) readMessages(body *requestBody) {
	c.require(body.MaxTokens > 0, "max_tokens is required")
	if len(body.Messages) > 0 {
		c.require(body.Messages[0].Role == "user", "the first message must be the user's")
	}
	cacheMarks := strings.Count(string(c.req.Body), `"cache_control":`)
	c.require(cacheMarks <= 4, "more than 4 cache_control marks")

	c.req.System = body.System.text()
	for _, message := range body.Messages {
		c.require(len(message.Content) > 0, "a message is empty")
		if message.Role == "assistant" {
			c.requireAllAnswered()
		}
		for _, block := range message.Content {
			c.readMessagesBlock(message.Role, block)
		}
	}
}

func (c *checker) readMessagesBlock(role string, block node) {
	switch block.Type {
	case "tool_result":
		c.addResult(block.ToolUseID, block.Content)
	case "tool_use":
		c.addCall(block.ID, block.Name, block.Input)
	case "thinking":
		if block.Thinking == nil {
			c.refuse("a thinking block has no thinking field")
			return
		}
		c.addThought(*block.Thinking, block.Signature)
	case "text":
		c.require(strings.TrimSpace(block.Text) != "", "a text block is blank")
		c.addContent(role, nodes{block})
	default:
		c.addContent(role, nodes{block})
	}
}

func (c *checker) readResponses(body *requestBody) {
	c.require(body.Store != nil && !*body.Store, "store must be false")
	callTypes := map[string]string{}
	for i, item := range body.Input {
		switch item.Type {
		case "function_call":
			callTypes[item.CallID] = item.Type
			c.addCall(item.CallID, item.Name, c.unquote(item.Arguments))
		case "custom_tool_call":
			callTypes[item.CallID] = item.Type
			c.require(item.Arguments == nil, "a freeform call has no arguments")
			c.addCall(item.CallID, item.Name, fmt.Appendf(nil, `{"patch":%s}`, quote(string(c.unquote(item.Input)))))
		case "function_call_output", "custom_tool_call_output":
			c.require(item.Type == callTypes[item.CallID]+"_output", "a result is not of its call's type")
			c.addResult(item.CallID, item.Output)
		case "reasoning":
			replyGoesOn := i+1 < len(body.Input) && body.Input[i+1].Role != "user"
			c.require(item.Content == nil, "reasoning must have no content")
			c.require(replyGoesOn, "reasoning is parted from the item after it")
			c.addThought(item.Summary.text(), item.Encrypted)
		default:
			c.addContent(item.Role, item.Content)
		}
	}
}

func (c *checker) readChat(body *requestBody) {
	for i, message := range body.Messages {
		if message.Role == "developer" || message.Role == "system" && i > 0 {
			c.refuse("there must be one system message at most, first")
		}
		if message.Role == "tool" {
			c.addResult(message.ToolCallID, message.Content)
			continue
		}

		c.requireAllAnswered()
		hasContent := message.Content.text() != "" || len(message.Content) > 1
		c.require(hasContent || len(message.Calls) > 0, "a message has no content and no calls")

		if message.Reasoning != "" {
			c.req.addItem("thinking", message.Reasoning)
		}
		c.addContent(message.Role, message.Content)
		for _, call := range message.Calls {
			c.addCall(call.ID, call.Function.Name, c.unquote(call.Function.Arguments))
		}
	}
}

// addContent adds text and images to the history, or text to the system prompt.
func (c *checker) addContent(role string, content nodes) {
	if role != "assistant" {
		c.requireAllAnswered()
	}
	for _, block := range content {
		switch {
		case role == "system" || role == "developer":
			c.req.System += block.Text
		case strings.Contains(block.Type, "image"):
			c.req.addItem("image", "")
		case block.Text != "":
			c.req.addItem(role, block.Text)
		}
	}
}

func (c *checker) addCall(id, name string, input json.RawMessage) {
	c.require(id != "" && !c.callIDs[id], "missing or repeated call id "+id)
	if c.req.Protocol == Messages {
		c.require(identifier.MatchString(id), "bad call id "+id)
	}
	c.require(identifier.MatchString(name), "bad name in a call: "+name)
	c.require(json.Valid(input) && input[0] == '{', "the arguments of a call are not an object")

	c.callIDs[id] = true
	c.unanswered = append(c.unanswered, id)
	c.req.addItem("call", name+" "+string(input))
}

func (c *checker) addResult(id string, content nodes) {
	if len(c.unanswered) > 0 && c.unanswered[0] == id {
		c.unanswered = c.unanswered[1:]
	} else {
		c.refuse("the result for " + id + " does not follow its call, in order")
	}
	c.req.addItem("result", content.text())
}

func (c *checker) addThought(thought, signature string) {
	c.require(signature == c.req.sign(thought), "reasoning was changed, or is bound to a different conversation")
	c.req.addItem("thinking", thought)
}

// unquote returns the JSON inside a call's string of arguments.
func (c *checker) unquote(arguments json.RawMessage) json.RawMessage {
	var unquoted string
	if err := json.Unmarshal(arguments, &unquoted); err != nil {
		c.refuse("arguments must be a string")
	}
	return json.RawMessage(unquoted)
}

// requireAllAnswered is called wherever no more results may come for the calls so far.
func (c *checker) requireAllAnswered() {
	if len(c.unanswered) > 0 {
		c.refuse(fmt.Sprintf("the calls %v have no results", c.unanswered))
		c.unanswered = nil
	}
}

func (c *checker) require(ok bool, problem string) {
	if !ok {
		c.refuse(problem)
	}
}

func (c *checker) refuse(problem string) {
	c.problems = append(c.problems, problem)
}
