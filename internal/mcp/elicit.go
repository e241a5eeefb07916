package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
)

// acceptDefaults submits a form as the server has filled it in. It declines a form that needs more, and a request
// to visit a page.
func acceptDefaults(_ context.Context, req *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
	declined := &sdk.ElicitResult{Action: "decline"}
	if req.Params.URL != "" {
		return declined, nil
	}

	form := gjson.ParseBytes(llm.JSON(req.Params.RequestedSchema))
	values := map[string]any{} // The library asks for this type.
	for name, field := range form.Get("properties").Map() {
		if preset := field.Get("default"); preset.Exists() {
			values[name] = preset.Value()
		}
	}

	for _, required := range form.Get("required").Array() {
		if values[required.Str] == nil {
			return declined, nil
		}
	}
	return &sdk.ElicitResult{Action: "accept", Content: values}, nil
}
