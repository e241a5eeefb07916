package trace

import (
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// This file is the only way by which a prompt or an output reaches a span.

const (
	// maxText is the most bytes of one text. It is cut after it has been masked, so that no cut splits a secret.
	maxText = 16_000
	// maxMessages is the most bytes in the parts of a list of messages. The newest are kept.
	maxMessages = 128_000
)

func isContentWanted() bool {
	value := strings.TrimSpace(os.Getenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"))
	return slices.Contains([]string{"true", "span_only", "span_and_event"}, strings.ToLower(value))
}

// Filter says what a span may have of prompts and outputs, if those are wanted. The zero value allows none.
type Filter struct {
	// Hide masks secrets.
	Hide func(string) string
	// OmitsArguments leaves them out of the calls in messages, which have them as the model wrote them.
	OmitsArguments bool
	// OmitsReply leaves out what the model has answered to a request.
	OmitsReply bool
}

// allowContent gives a span that has just started its filter, if it is to have content.
func (s *Span) allowContent(filter Filter) {
	if s.tracer.capturesContent && s.id.Sampled {
		s.filter = filter
	}
}

func (s *Span) hasContent() bool { return s != nil && s.filter.Hide != nil }

// message and part are the conventions' form of a message.
type message struct {
	Role         string            `json:"role"`
	Parts        []json.RawMessage `json:"parts"`
	FinishReason string            `json:"finish_reason,omitempty"`
}

type part struct {
	Type      string          `json:"type"`
	Content   string          `json:"content,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Response  *string         `json:"response,omitempty"`
}

// SetInput adds the messages that the work began with, if content is wanted.
func (s *Span) SetInput(history ...*llm.Message) {
	if s.hasContent() {
		s.set("gen_ai.input.messages", string(llm.JSON(s.newestMessages(history))))
	}
}

func (s *Span) setOutput(reply *llm.Message, finishReason string) {
	if !s.hasContent() {
		return
	}
	messages := s.newestMessages([]*llm.Message{reply})
	for i := range messages {
		messages[i].Role = string(llm.Assistant)
		messages[i].FinishReason = finishReason
	}
	s.set("gen_ai.output.messages", string(llm.JSON(messages)))
}

func (s *Span) setInstructions(system string) {
	if s.hasContent() && system != "" {
		s.set("gen_ai.system_instructions", string(llm.JSON([]part{{Type: "text", Content: s.cleanText(system)}})))
	}
}

func (s *Span) setCall(arguments json.RawMessage, result string) {
	if !s.hasContent() {
		return
	}
	if arguments != nil {
		s.set("gen_ai.tool.call.arguments", string(s.cleanJSON(arguments)))
	}
	s.set("gen_ai.tool.call.result", s.cleanText(result))
}

// newestMessages converts as much of the end of a history as fits. Results go in messages of the role "tool".
func (s *Span) newestMessages(history []*llm.Message) []message {
	messages := []message{}
	room := maxMessages
	addIfAnyFits := func(role string, parts []part) {
		var kept []json.RawMessage
		for _, next := range slices.Backward(parts) {
			encoded := llm.JSON(next)
			room -= len(encoded)
			if room < 0 {
				break
			}
			kept = append(kept, encoded)
		}
		if len(kept) > 0 {
			slices.Reverse(kept)
			messages = append(messages, message{Role: role, Parts: kept})
		}
	}

	for _, said := range slices.Backward(history) {
		if room < 0 {
			break
		}
		addIfAnyFits(string(said.Role), s.ownParts(said))
		addIfAnyFits("tool", s.resultParts(said))
	}
	slices.Reverse(messages)
	return messages
}

// ownParts leaves out reasoning, and has a note in place of each image.
func (s *Span) ownParts(said *llm.Message) []part {
	var parts []part
	for _, piece := range said.Parts {
		if piece.Image != nil {
			parts = append(parts, part{Type: "text", Content: "[image]"})
		} else if piece.Text != "" {
			parts = append(parts, part{Type: "text", Content: s.cleanText(piece.Text)})
		}
	}
	for _, call := range said.Calls {
		callPart := part{Type: "tool_call", ID: clip(call.ID), Name: clip(s.filter.Hide(call.Name))}
		if !s.filter.OmitsArguments {
			callPart.Arguments = s.cleanJSON(call.Input)
		}
		parts = append(parts, callPart)
	}
	return parts
}

func (s *Span) resultParts(said *llm.Message) []part {
	var parts []part
	for _, result := range said.Results {
		response := s.cleanText(result.Text)
		parts = append(parts, part{Type: "tool_call_response", ID: clip(result.CallID), Response: &response})
	}
	return parts
}

func (s *Span) cleanText(content string) string {
	return text.Abridge(s.filter.Hide(strings.ToValidUTF8(content, "\ufffd")), maxText)
}

// cleanJSON masks the strings of a document, however they are escaped. One that is too long becomes a string.
func (s *Span) cleanJSON(document json.RawMessage) json.RawMessage {
	masked := string(document)
	if json.Valid(document) {
		masked = string(text.MapJSON(document, s.filter.Hide))
	}
	cleaned := s.cleanText(masked) // This also finds a secret that is a number.
	if json.Valid([]byte(cleaned)) {
		return json.RawMessage(cleaned)
	}
	return llm.JSON(cleaned)
}
