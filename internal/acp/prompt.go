package acp

import (
	"encoding/base64"
	"errors"
	"fmt"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// promptMessage turns the blocks of an editor's prompt into a request.
func promptMessage(blocks []protocol.ContentBlock) (*llm.Message, error) {
	message := &llm.Message{Role: llm.User, Kind: llm.KindRequest}
	for _, block := range blocks {
		if err := addBlock(message, block); err != nil {
			return nil, err
		}
	}
	if len(message.Parts) == 0 {
		return nil, errors.New("the prompt is empty")
	}
	return message, nil
}

func addBlock(message *llm.Message, block protocol.ContentBlock) error {
	switch {
	case block.Text != nil:
		message.AddText(text.Valid(block.Text.Text))
	case block.ResourceLink != nil:
		message.AddText(fmt.Sprintf("[%s](%s)", block.ResourceLink.Name, block.ResourceLink.Uri))
	case block.Resource != nil && block.Resource.Resource.TextResourceContents != nil:
		file := block.Resource.Resource.TextResourceContents
		message.Parts = append(message.Parts, compose.File(file.Uri, text.Valid(file.Text)))
	case block.Image != nil:
		return addImage(message, block.Image.Data)
	default:
		return errors.New("a prompt may hold only text, links, text resources and images")
	}
	return nil
}

func addImage(message *llm.Message, encoded string) error {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return fmt.Errorf("an image is not base64: %w", err)
	}
	image, err := llm.NewImage(data)
	if err != nil {
		return err
	}
	message.Parts = append(message.Parts, llm.Part{Image: image})
	return nil
}
