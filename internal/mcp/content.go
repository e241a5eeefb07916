package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

const maxImages = 20 // of one result

// content gathers the pieces of a result or a prompt.
type content struct {
	texts  []string
	images []llm.Part
}

func (c *content) add(piece sdk.Content) {
	switch p := piece.(type) {
	case *sdk.TextContent:
		c.texts = append(c.texts, p.Text)
	case *sdk.ImageContent:
		c.addBinary(p.Data, p.MIMEType)
	case *sdk.AudioContent:
		c.addBinary(p.Data, p.MIMEType)
	case *sdk.ResourceLink:
		c.texts = append(c.texts, strings.TrimSpace(fmt.Sprintf("[resource %s](%s) %s", p.Name, p.URI, p.Description)))
	case *sdk.EmbeddedResource:
		c.addResource(p.Resource)
	}
}

func (c *content) addResource(r *sdk.ResourceContents) {
	if r == nil {
		return
	}
	c.texts = append(c.texts, "[resource "+r.URI+"]")
	if decoded, _, err := text.Decode(r.Blob); err != nil || llm.IsImage(r.Blob) {
		c.addBinary(r.Blob, r.MIMEType)
	} else {
		c.texts = append(c.texts, r.Text+decoded)
	}
}

func (c *content) addBinary(data []byte, mediaType string) {
	if image, err := llm.NewImage(data); err == nil && len(c.images) < maxImages {
		c.texts, c.images = append(c.texts, "[an image, which follows]"), append(c.images, llm.Part{Image: image})
	} else {
		c.texts = append(c.texts, fmt.Sprintf("[%s of %s, which cannot be shown]", text.Size(len(data)), mediaType))
	}
}

// addStructured leaves out a value that the text already is, as it usually does.
func (c *content) addStructured(value json.RawMessage) {
	compact := func(s []byte) string {
		var b bytes.Buffer
		_ = json.Compact(&b, s) // what is not JSON equals nothing
		return b.String()
	}
	written := compact(value)
	if written == "" || written == "null" {
		return
	}
	fields := gjson.Get(written, "@values").Array()
	if !slices.ContainsFunc(c.texts, func(s string) bool {
		return compact([]byte(s)) == written || len(fields) == 1 && fields[0].Type == gjson.String && fields[0].Str == s
	}) {
		c.texts = append(c.texts, written)
	}
}

func (c *content) result(failed bool) tools.Result {
	return tools.Result{Text: strings.Join(c.texts, "\n"), IsError: failed, After: c.images}
}

// acceptDefaults submits a form as the server has filled it in, and declines one that needs more.
func acceptDefaults(_ context.Context, req *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
	form := gjson.ParseBytes(llm.JSON(req.Params.RequestedSchema))
	values := map[string]any{} // the library's type
	for name, field := range form.Get("properties").Map() {
		if preset := field.Get("default"); preset.Exists() {
			values[name] = preset.Value()
		}
	}
	if req.Params.URL != "" || slices.ContainsFunc(form.Get("required").Array(), func(name gjson.Result) bool { return values[name.Str] == nil }) {
		return &sdk.ElicitResult{Action: "decline"}, nil
	}
	return &sdk.ElicitResult{Action: "accept", Content: values}, nil
}
