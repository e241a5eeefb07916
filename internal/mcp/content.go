package mcp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// maxImages is the most that are kept of one result.
const maxImages = 20

// content gathers the pieces of a result or a prompt.
type content struct {
	texts  []string
	images []llm.Part
}

func (c *content) add(piece sdk.Content) {
	switch piece := piece.(type) {
	case *sdk.TextContent:
		c.addText(piece.Text)
	case *sdk.ImageContent:
		c.addBinary(piece.Data, piece.MIMEType)
	case *sdk.AudioContent:
		c.addBinary(piece.Data, piece.MIMEType)
	case *sdk.ResourceLink:
		link := fmt.Sprintf("[resource %s](%s) %s", piece.Name, piece.URI, piece.Description)
		c.addText(strings.TrimSpace(link))
	case *sdk.EmbeddedResource:
		c.addResource(piece.Resource)
	}
}

func (c *content) addText(piece string) {
	c.texts = append(c.texts, piece)
}

// addResource takes a blob that holds text as text.
func (c *content) addResource(resource *sdk.ResourceContents) {
	if resource == nil {
		return
	}
	c.addText("[resource " + resource.URI + "]")

	blobText, _, err := text.Decode(resource.Blob)
	if err != nil || llm.IsImage(resource.Blob) {
		c.addBinary(resource.Blob, resource.MIMEType)
		return
	}
	c.addText(resource.Text + blobText)
}

// addBinary keeps an image that a model can read, and only describes anything else.
func (c *content) addBinary(data []byte, mediaType string) {
	image, err := llm.NewImage(data)
	if err != nil || len(c.images) >= maxImages {
		c.addText(text.NotShown.With(text.Size(len(data)), mediaType))
		return
	}
	c.addText("[an image, which follows]")
	c.images = append(c.images, llm.Part{Image: image})
}

// addStructured adds a result's structured content, unless the text already says the same, as it usually does.
func (c *content) addStructured(value json.RawMessage) {
	structured := compactJSON(value)
	if structured == "" || structured == "null" {
		return
	}

	wrapped, wrapsString := onlyStringIn(structured)
	for _, piece := range c.texts {
		if compactJSON([]byte(piece)) == structured || (wrapsString && piece == wrapped) {
			return
		}
	}
	c.addText(structured)
}

// onlyStringIn returns the string in a value such as {"result": "text"}, which holds nothing else.
func onlyStringIn(value string) (string, bool) {
	fields := gjson.Get(value, "@values").Array()
	if len(fields) != 1 || fields[0].Type != gjson.String {
		return "", false
	}
	return fields[0].Str, true
}

// compactJSON returns "" for what is not JSON.
func compactJSON(data []byte) string {
	var compact bytes.Buffer
	if err := json.Compact(&compact, data); err != nil {
		return ""
	}
	return compact.String()
}

func (c *content) result() tools.Result {
	return tools.Result{Text: strings.Join(c.texts, "\n"), After: c.images}
}
