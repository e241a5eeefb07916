package agent

import (
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

// MaxInput is the most text that is read from standard input or an attached file.
const MaxInput = 10_000_000

// Request is what a user asks for.
type Request struct {
	Prompt string
	// Piped is context for the prompt or, if there is none, the prompt.
	Piped string

	attached []llm.Part
}

// NewRequest reads the files to attach to a prompt.
func NewRequest(prompt string, attach []string) (*Request, error) {
	r := &Request{Prompt: text.Valid(prompt)}
	for _, path := range attach {
		parts, err := attachment(path)
		if err != nil {
			return nil, fmt.Errorf("cannot attach %w; attach text of up to %s or a PNG, JPEG, GIF or WebP image, or name the file in the prompt",
				err, text.Size(MaxInput))
		}
		r.attached = append(r.attached, parts...)
	}
	return r, nil
}

// Say returns a request of plain text.
func Say(prompt string) *llm.Message { return (&Request{Piped: text.Valid(prompt)}).Message() }

// HasPrompt reports whether a prompt was given. A lone "-" asks for standard input.
func (r *Request) HasPrompt() bool { return strings.TrimSpace(r.Prompt) != "" && r.Prompt != "-" }

// Message returns the request as the model gets it.
func (r *Request) Message() *llm.Message {
	m := &llm.Message{Role: llm.User, Kind: llm.KindRequest}
	if !r.HasPrompt() {
		m.AddText(r.Piped)
	} else if m.AddText(r.Prompt); strings.TrimSpace(r.Piped) != "" {
		m.AddText(enclose("stdin", "", r.Piped))
	}
	m.Parts = append(m.Parts, r.attached...)
	return m
}

func attachment(path string) ([]llm.Part, error) {
	data, err := paths.ReadFile(path, llm.MaxImageFile)
	if err != nil {
		return nil, err
	}
	content, err := text.Clean(data)
	switch {
	case err != nil && llm.IsImage(data):
		var image *llm.Image
		if image, err = llm.NewImage(data); err == nil {
			return []llm.Part{{Text: "The image " + text.Valid(path) + ":"}, {Image: image}}, nil
		}
	case err == nil && len(data) > MaxInput:
		err = paths.ErrTooLarge
	case err == nil:
		return []llm.Part{{Text: enclose("file", fmt.Sprintf(" path=%q", path), content)}}, nil
	}
	return nil, fmt.Errorf("%s: %w", path, err)
}

func enclose(tag, attributes, content string) string {
	return "<" + tag + attributes + ">\n" + strings.TrimSuffix(content, "\n") + "\n</" + tag + ">"
}

// Mentions returns, for each @ that is not inside an address, the longest name of a file after it.
// Names may hold spaces, and Chinese puts none around them.
func Mentions(workspace, line string) (files []string) {
	const maxMentions, maxName = 50, 200
	inWord := func(s string, i int) bool {
		return i >= 0 && i < len(s) && s[i] < unicode.MaxASCII && (unicode.IsLetter(rune(s[i])) || unicode.IsDigit(rune(s[i])))
	}
	pieces := strings.Split(line, "@")
	for i, rest := range pieces[1:min(len(pieces), maxMentions+1)] {
		rest, _, _ = strings.Cut(rest, "\n")
		for end := len(text.Head(rest, maxName)); end > 0 && !inWord(pieces[i], len(pieces[i])-1); end-- {
			path := paths.Abs(workspace, rest[:end])
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !inWord(rest, end) {
				files = append(files, path)
				break
			}
		}
	}
	return files
}
