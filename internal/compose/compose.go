// Package compose turns what a user gives, such as a prompt, piped text and files, into a message.
package compose

import (
	"fmt"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

// MaxInput is the most text that is read from standard input or an attached file.
const MaxInput = 10_000_000

// CarryOn is the prompt when a session that was cut short is resumed without one.
const CarryOn = "Carry on from where you were stopped."

// Request is what a user asks for on the command line.
type Request struct {
	Prompt string
	// Piped is context for the prompt or, if there is none, the prompt.
	Piped    string
	Attached []llm.Part
}

// HasPrompt reports whether a prompt was given. A lone "-" asks for standard input.
func (r Request) HasPrompt() bool { return strings.TrimSpace(r.Prompt) != "" && r.Prompt != "-" }

// Message returns the request as the model gets it.
func (r Request) Message() *llm.Message {
	if !r.HasPrompt() {
		return Message(r.Piped, r.Attached...)
	}
	message := Message(r.Prompt)
	if strings.TrimSpace(r.Piped) != "" {
		message.AddText("<stdin>\n" + strings.TrimSuffix(r.Piped, "\n") + "\n</stdin>")
	}
	message.Parts = append(message.Parts, r.Attached...)
	return message
}

// Message returns a request of the user's. It has no parts if the prompt is blank and nothing is attached.
func Message(prompt string, attached ...llm.Part) *llm.Message {
	message := &llm.Message{Role: llm.User, Kind: llm.KindRequest}
	message.AddText(text.Valid(prompt))
	message.Parts = append(message.Parts, attached...)
	return message
}

// Attach reads text files and images. Text that is neither UTF-8 nor UTF-16 is taken to be in the charset.
func Attach(files []string, charset text.Charset) ([]llm.Part, error) {
	var attached []llm.Part
	for _, path := range files {
		parts, err := readAttachment(path, charset)
		if err != nil {
			return nil, fmt.Errorf("cannot attach %w; attach text of up to %s or a PNG, JPEG, GIF or WebP image, "+
				"or name the file in the prompt", err, text.Size(MaxInput))
		}
		attached = append(attached, parts...)
	}
	return attached, nil
}

// readAttachment returns errors that start with the path.
func readAttachment(path string, charset text.Charset) ([]llm.Part, error) {
	data, err := paths.ReadFile(path, llm.MaxImageFile)
	if err != nil {
		return nil, err
	}
	content, fault, err := charset.Clean(data)
	if err != nil && llm.IsImage(data) {
		image, err := llm.NewImage(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		return []llm.Part{{Text: "The image " + text.Valid(path) + ":"}, {Image: image}}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(data) > MaxInput {
		return nil, fmt.Errorf("%s: %w", path, paths.ErrTooLarge)
	}
	part := File(path, strings.TrimSuffix(content, "\n"))
	if fault != "" {
		part.Text += "\n[the file is " + fault + "]"
	}
	return []llm.Part{part}, nil
}

// File marks some text as the content of a file.
func File(path, content string) llm.Part {
	return llm.Part{Text: fmt.Sprintf("<file path=%q>\n%s\n</file>", path, content)}
}
