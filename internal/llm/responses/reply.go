package responses

import (
	"cmp"
	"encoding/json"
	"strings"

	sdk "github.com/openai/openai-go/v3/responses"

	"github.com/bamboo/bamboo/internal/llm"
)

// reply builds the answer from the terminal event's response and the items that were streamed before it.
func (c *Client) reply(req *llm.Request, final *sdk.Response, items []sdk.ResponseOutputItemUnion) (*llm.Reply, error) {
	stop, err := stopReason(final)
	if err != nil {
		return nil, err
	}

	// The terminal event repeats the items, and is the better source if some were not streamed.
	if len(items) < len(final.Output) {
		items = final.Output
	}

	builder := replyBuilder{
		req:   req,
		final: final,
		reply: &llm.Reply{
			Message: &llm.Message{Role: llm.Assistant, Native: &llm.Native{Origin: c.origin}},
			Stop:    stop,
			Usage:   neutralUsage(&final.Usage),
			CostUSD: llm.ReportedCost([]byte(final.Usage.RawJSON())),
			ID:      final.ID,
			Model:   final.Model,
		},
	}
	for i := range items {
		builder.add(&items[i])
	}
	return builder.reply, nil
}

func stopReason(final *sdk.Response) (llm.Stop, error) {
	reason := cmp.Or(final.IncompleteDetails.Reason, string(final.Status))
	switch reason {
	case "completed", "":
		return llm.StopEnd, nil
	case "max_output_tokens":
		return llm.StopMaxTokens, nil
	case "content_filter":
		return llm.StopRefusal, nil
	default:
		return 0, llm.UnknownStop(reason)
	}
}

func neutralUsage(usage *sdk.ResponseUsage) llm.Usage {
	return llm.InclusiveUsage(
		int(usage.InputTokens),
		int(usage.OutputTokens),
		int(usage.InputTokensDetails.CachedTokens),
		int(usage.InputTokensDetails.CacheWriteTokens),
	)
}

// replyBuilder adds a response's output items to a reply.
type replyBuilder struct {
	req   *llm.Request
	final *sdk.Response
	reply *llm.Reply
}

// add puts an item's text or call into the reply. It also keeps the item for replay, with its fields
// mended so that the server accepts it back.
func (b *replyBuilder) add(output *sdk.ResponseOutputItemUnion) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(output.RawJSON()), &fields); err != nil || fields == nil {
		return
	}

	switch output.Type {
	case "message":
		b.addMessage(output)
	case "function_call":
		b.addCall(output, fields)
	case freeformCall:
		b.addFreeformCall(output, fields)
	case "reasoning":
		encrypted := b.encryptedContent(output)
		if encrypted == "" {
			return // the server stores nothing, so it could not read this item again
		}
		fields["encrypted_content"] = llm.JSON(encrypted)
		delete(fields, "content") // the server refuses it as input
	}

	native := b.reply.Message.Native
	native.Items = append(native.Items, llm.JSON(fields))
}

func (b *replyBuilder) addMessage(output *sdk.ResponseOutputItemUnion) {
	var text strings.Builder
	for _, content := range output.Content {
		text.WriteString(content.Text)
		if content.Type == "refusal" {
			b.reply.Stop = llm.StopRefusal
			b.reply.Detail = content.Refusal
		}
	}
	if strings.TrimSpace(text.String()) != "" {
		said := llm.Part{Text: text.String(), Phase: string(output.Phase)}
		b.reply.Message.Parts = append(b.reply.Message.Parts, said)
	}
}

// addCall adds a call to the reply, and writes the id, name and arguments to replay into fields.
func (b *replyBuilder) addCall(output *sdk.ResponseOutputItemUnion, fields map[string]json.RawMessage) {
	var arguments string
	if err := json.Unmarshal(fields["arguments"], &arguments); err != nil {
		arguments = string(fields["arguments"]) // the JSON itself, and not a string of it
	}

	call := b.req.AddCall(b.reply.Message, output.CallID, output.Name, arguments)
	if call.Malformed != "" || arguments == "" {
		arguments = string(call.Input)
	}

	fields["call_id"] = llm.JSON(call.ID)
	fields["name"] = llm.JSON(llm.WireToolName(call.Name))
	fields["arguments"] = llm.JSON(arguments)
}

// addFreeformCall is [replyBuilder.addCall] for a call whose input is text.
func (b *replyBuilder) addFreeformCall(output *sdk.ResponseOutputItemUnion, fields map[string]json.RawMessage) {
	var input string
	_ = json.Unmarshal(fields["input"], &input) // The tool refuses a call with none.
	argument := "input"
	for _, spec := range b.req.Tools {
		if spec.Name == output.Name {
			argument = cmp.Or(spec.Freeform, argument)
		}
	}

	arguments := llm.JSON(map[string]string{argument: input})
	call := b.req.AddCall(b.reply.Message, output.CallID, output.Name, string(arguments))
	fields["call_id"] = llm.JSON(call.ID)
	fields["name"] = llm.JSON(llm.WireToolName(call.Name))
	fields["input"] = llm.JSON(input)
}

// encryptedContent finds a reasoning item's encrypted content. Azure may give it only in the terminal event.
func (b *replyBuilder) encryptedContent(output *sdk.ResponseOutputItemUnion) string {
	if output.EncryptedContent != "" {
		return output.EncryptedContent
	}
	for i := range b.final.Output {
		repeated := &b.final.Output[i]
		if repeated.ID == output.ID && repeated.EncryptedContent != "" {
			return repeated.EncryptedContent
		}
	}
	return ""
}
