package responses

import (
	"cmp"
	"encoding/json"
	"strings"

	sdk "github.com/openai/openai-go/v3/responses"

	"github.com/bamboo/bamboo/internal/llm"
)

// reply builds the answer from the terminal event and the items that were finished before it.
func (c *Client) reply(req *llm.Request, res *sdk.Response, done []sdk.ResponseOutputItemUnion) (*llm.Reply, error) {
	used := res.Usage
	reply := &llm.Reply{
		Message: &llm.Message{Role: llm.Assistant, Native: &llm.Native{Origin: c.origin}},
		Usage: llm.InclusiveUsage(int(used.InputTokens), int(used.OutputTokens),
			int(used.InputTokensDetails.CachedTokens), int(used.InputTokensDetails.CacheWriteTokens)),
	}
	switch reason := cmp.Or(res.IncompleteDetails.Reason, string(res.Status)); reason {
	case "completed", "":
	case "max_output_tokens":
		reply.Stop = llm.StopMaxTokens
	case "content_filter":
		reply.Stop = llm.StopRefusal
	default:
		return nil, llm.UnknownStop(reason)
	}
	if len(done) < len(res.Output) {
		done = res.Output
	}
	for i := range done {
		var fields map[string]json.RawMessage
		if json.Unmarshal([]byte(done[i].RawJSON()), &fields) == nil && fields != nil && take(req, reply, &done[i], fields, res) {
			reply.Message.Native.Items = append(reply.Message.Native.Items, llm.JSON(fields))
		}
	}
	return reply, nil
}

// take adds an output item to reply, mends its fields for replay, and reports whether it can be replayed.
func take(req *llm.Request, reply *llm.Reply, it *sdk.ResponseOutputItemUnion, fields map[string]json.RawMessage, res *sdk.Response) bool {
	switch it.Type {
	case "message":
		var said strings.Builder
		for _, p := range it.Content {
			said.WriteString(p.Text)
			if p.Type == "refusal" {
				reply.Stop, reply.Detail = llm.StopRefusal, p.Refusal
			}
		}
		reply.Message.AddText(said.String())
	case "function_call":
		var arguments string
		if json.Unmarshal(fields["arguments"], &arguments) != nil {
			arguments = string(fields["arguments"])
		}
		call := req.AddCall(reply.Message, it.CallID, it.Name, arguments)
		fields["call_id"], fields["name"] = llm.JSON(call.ID), llm.JSON(llm.Name(call.Name))
		if call.Malformed != "" || arguments == "" {
			arguments = string(call.Input)
		}
		fields["arguments"] = llm.JSON(arguments)
	case "reasoning":
		encrypted := it.EncryptedContent
		for i := range res.Output { // Azure may give it only in the terminal event
			if res.Output[i].ID == it.ID {
				encrypted = cmp.Or(encrypted, res.Output[i].EncryptedContent)
			}
		}
		fields["encrypted_content"] = llm.JSON(encrypted)
		delete(fields, "content") // refused on input
		return encrypted != ""
	}
	return true
}
