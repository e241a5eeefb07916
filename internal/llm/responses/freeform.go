package responses

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
)

// A freeform tool takes text as it is, where a function takes JSON. Everywhere but on the wire, its call is that of a
// function whose one argument is the text.
const (
	freeformTool   = "custom"
	freeformCall   = "custom_tool_call"
	freeformOutput = "custom_tool_call_output"
)

// freeformArgument returns the argument that a tool takes as text, or "" if this model gets it as a function.
func (c *Client) freeformArgument(req *llm.Request, name string) string {
	for _, spec := range req.Tools {
		if spec.Name == name && spec.Freeform != "" && llm.KnowsPatches(c.model) {
			return spec.Freeform
		}
	}
	return ""
}

// answersFreeform reports whether a result is for a call that goes on the wire as a freeform one.
func (c *Client) answersFreeform(req *llm.Request, result llm.Result, form llm.Form) bool {
	for _, message := range slices.Backward(req.Messages) {
		i := slices.IndexFunc(message.Calls, func(call llm.Call) bool { return call.ID == result.CallID })
		if i < 0 {
			continue
		}
		if !form.Native {
			return c.freeformArgument(req, message.Calls[i].Name) != ""
		}
		for _, native := range message.Native.Items {
			fields := gjson.GetManyBytes(native, "type", "call_id")
			if fields[0].Str == freeformCall && fields[1].Str == result.CallID {
				return true
			}
		}
		return false
	}
	return false
}
