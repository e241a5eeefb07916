package llm

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bamboo/bamboo/internal/text"
)

// workaround is a way in which requests depart from the usual, because the server has refused that.
type workaround struct {
	// warning continues a sentence that starts with the model's name.
	warning string
	// apply changes a request, but nothing that the request points to. Applying it twice is the same as once.
	apply func(*Request)
	// personal is true if it is about what one conversation holds, and says nothing of the server.
	personal bool
}

// remedy returns a workaround for a request that was refused with a message, or nil if it has none.
type remedy func(refused *Request, message string) *workaround

// forServer returns a workaround that holds for every conversation with the model.
func forServer(warning string, apply func(*Request)) *workaround {
	return &workaround{warning: warning, apply: apply}
}

// omit leaves out an optional field, which is given by its path in the body.
func omit(field string) remedy {
	return func(*Request, string) *workaround {
		return forServer("refuses "+field+", so that is left out", func(r *Request) {
			r.Quirks.Omit = append(slices.Clip(r.Quirks.Omit), field)
		})
	}
}

func omitCaching(*Request, string) *workaround {
	return forServer("refuses hints for its cache, so they are left out", func(r *Request) { r.Cache = CacheNone })
}

func omitThoughts(*Request, string) *workaround {
	return forServer("refuses its own earlier reasoning, so that is not sent back", func(r *Request) {
		r.Quirks.NoNativeForms = true
	})
}

func useSystemRole(*Request, string) *workaround {
	return forServer("refuses the role developer, so the prompt is sent as system", func(r *Request) {
		r.Quirks.NoDeveloperRole = true
	})
}

func renameCap(*Request, string) *workaround {
	return forServer("refuses the name of the output cap, so its other name is used", func(r *Request) {
		r.Quirks.OtherCapField = true
	})
}

// lowerCap takes the largest number in the message that is under the cap for the most that the server allows.
func lowerCap(refused *Request, message string) *workaround {
	const leastCap = 1000 // Smaller numbers are statuses, or the bottom of a range.

	limit := 0
	for word := range strings.FieldsSeq(strings.ReplaceAll(message, ",", "")) {
		number, err := strconv.Atoi(strings.Trim(word, "`'\".;:()[]<>="))
		if err == nil && number >= leastCap && number < refused.MaxTokens {
			limit = max(limit, number)
		}
	}
	if limit == 0 {
		return nil
	}
	if strings.Contains(message, "(exclusive)") {
		limit--
	}
	return forServer(fmt.Sprintf("allows a reply only %d tokens, so that is the cap", limit), func(r *Request) {
		r.MaxTokens = min(r.MaxTokens, limit)
	})
}

// omitTool leaves out the tool that the message blames, unless it is the only one.
func omitTool(refused *Request, message string) *workaround {
	blamed := blamedTool(refused.Tools, message)
	if blamed == "" || len(refused.Tools) == 1 {
		return nil
	}
	warning := fmt.Sprintf("refuses the schema of %s, so that tool is left out (%s)", blamed, text.Clip(message, 200))
	return forServer(warning, func(r *Request) {
		r.Tools = slices.DeleteFunc(slices.Clone(r.Tools), func(tool ToolSpec) bool { return tool.Name == blamed })
	})
}

// blamedTool returns the tool that a message gives by its place in the list or by its name, or else "".
func blamedTool(tools []ToolSpec, message string) string {
	// Gemini's functions are all in its first tool, so the last index of the first path is the one that counts.
	const place = `tools[.\[](\d+)(?:\]\.function_declarations\[(\d+))?`
	if match := regexp.MustCompile(place).FindStringSubmatch(message); match != nil {
		index, err := strconv.Atoi(cmp.Or(match[2], match[1]))
		if err == nil && index < len(tools) {
			return tools[index].Name
		}
	}

	words := strings.FieldsFunc(message, func(r rune) bool { return strings.ContainsRune(" '\"`:,.", r) })
	for _, word := range words {
		if slices.ContainsFunc(tools, func(tool ToolSpec) bool { return tool.Name == word }) {
			return word
		}
	}
	return ""
}

// separateResults puts a few words of the model's between the results of calls and whatever the user says next.
func separateResults(*Request, string) *workaround {
	const warning = "refuses a user's turn straight after a tool's result, so a short reply is put between them"
	bridge := func() *Message { return Say(Assistant, "I have the results.") }

	return forServer(warning, func(r *Request) {
		var separated []*Message
		for _, message := range r.Messages {
			followsResults := len(separated) > 0 && len(separated[len(separated)-1].Results) > 0
			switch {
			case len(message.Results) > 0 && len(message.Parts) > 0:
				results := &Message{Role: User, Results: message.Results}
				separated = append(separated, results, bridge(), &Message{Role: User, Parts: message.Parts})
			case message.Role == User && followsResults:
				separated = append(separated, bridge(), message)
			default:
				separated = append(separated, message)
			}
		}
		r.Messages = separated
	})
}
