package tools

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// maxEncodings bounds how many times over a call's arguments may have been put in a string.
const maxEncodings = 3

// Normalize puts a call into the form that its tool's schema gives, if it was written for another harness or with
// a slip that has one meaning. A valid call comes back byte for byte, and so does the result of Normalize.
//
// Withheld names the tools that exist but are not in the set. A call that means one of them reaches no other.
//
// The error is for a call with more than one meaning, and says what to send. The call then keeps its arguments.
// What is wrong in any other way is left for [Set.Prepare] to report.
func (s Set) Normalize(call llm.Call, withheld []string) (llm.Call, error) {
	decoded := decodeMalformed(call)
	meant, err := s.resolve(decoded, withheld)
	if err != nil {
		return call, err
	}
	tool, err := s.Find(meant.tool)
	if err != nil {
		return call, nil //nolint:nilerr // Prepare reports it, under the name that was written.
	}

	call.Name = tool.Name
	decoded.Name = tool.Name
	if decoded.Malformed != "" || tool.TakesAnyArguments {
		return decoded, nil
	}
	args := newArguments(tool, decoded.Input)
	if err := args.normalize(meant.adapt); err != nil {
		return call, fmt.Errorf("bad arguments for %s: %w", tool.Name, err)
	}

	if args.fields.equal(fieldsOf(gjson.ParseBytes(decoded.Input))) {
		return decoded, nil
	}
	return llm.NewCall(call.ID, tool.Name, args.fields.json()), nil
}

// decodeMalformed recovers arguments that were encoded twice, or that have raw line breaks in their strings.
func decodeMalformed(call llm.Call) llm.Call {
	written := call.Malformed
	if written == "" {
		return call
	}
	for range maxEncodings {
		written = escapeRawBlanks(written)
		if decoded := llm.NewCall(call.ID, call.Name, written); decoded.Malformed == "" {
			return decoded
		}
		if err := json.Unmarshal([]byte(written), &written); err != nil {
			break
		}
	}
	return call
}

var blankEscapes = map[byte]string{'\n': `\n`, '\r': `\r`, '\t': `\t`}

// escapeRawBlanks escapes the line breaks and tabs inside the strings of what would otherwise be JSON.
func escapeRawBlanks(written string) string {
	var out strings.Builder
	inString := false
	escaped := false
	for _, c := range []byte(written) {
		if escape := blankEscapes[c]; escape != "" && inString && !escaped {
			out.WriteString(escape)
			continue
		}
		out.WriteByte(c)
		if c == '"' && !escaped {
			inString = !inString
		}
		escaped = c == '\\' && !escaped
	}
	return out.String()
}

// meaning is the tool that a name stands for.
type meaning struct {
	tool string
	// adapt, if set, deals with the arguments that mean something else under this name.
	adapt func(*arguments) error
}

// decoration is what models put around a name: the namespace in which their chat template lists tools, the index of
// the call, or the markup that follows.
var decoration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?i:functions?|tools?|default_api)[.:/]|:\d+$|<\|.*$`)
})

// resolve finds the tool that a call's name stands for. If there is none, the meaning is the zero value.
func (s Set) resolve(call llm.Call, withheld []string) (meaning, error) {
	existing := slices.Concat(s.Names(), withheld)
	if slices.Contains(existing, call.Name) {
		return meaning{tool: call.Name}, nil
	}
	name := decoration().ReplaceAllString(strings.TrimSpace(call.Name), "")
	if slices.Contains(existing, name) {
		return meaning{tool: name}, nil
	}

	meanings := s.spelledLike(fold(name), existing)
	if len(meanings) == 0 {
		meanings = knownElsewhereAs(fold(name), call.Input, existing)
	}
	if len(meanings) == 1 {
		return meanings[0], nil
	}

	var offered []string
	for _, meant := range meanings {
		if !slices.Contains(withheld, meant.tool) {
			offered = append(offered, meant.tool)
		}
	}
	if len(offered) == 0 {
		return meaning{}, nil
	}
	return meaning{}, fmt.Errorf("unknown tool %q, which could mean more than one; call %s by its exact name",
		text.Clip(call.Name, 100), text.Clip(strings.Join(offered, " or "), 1000))
}

// spelledLike returns the tools whose name, or full name, folds to the given one.
func (s Set) spelledLike(folded string, existing []string) []meaning {
	var meanings []meaning
	for _, name := range existing {
		if folded != "" && (fold(name) == folded || fold(s.Alias(name)) == folded) {
			meanings = append(meanings, meaning{tool: name})
		}
	}
	return meanings
}

// knownElsewhereAs returns the tools that another harness would call by a name. For an MCP tool that is the name
// without our prefix, or without its server too.
func knownElsewhereAs(folded string, input json.RawMessage, existing []string) []meaning {
	var meanings []meaning
	if builtIn := foreignTool(folded, input); slices.Contains(existing, builtIn.tool) {
		meanings = append(meanings, builtIn)
	}
	for _, name := range existing {
		withServer, isMCP := strings.CutPrefix(name, MCPPrefix)
		_, bare, _ := strings.Cut(withServer, "__")
		if isMCP && folded != "" && (fold(withServer) == folded || fold(bare) == folded) {
			meanings = append(meanings, meaning{tool: name})
		}
	}
	return meanings
}

// fold makes file_path, filePath and File-Path the same.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("_-./ ", r) {
			return -1
		}
		return r
	}, strings.ToLower(name))
}
