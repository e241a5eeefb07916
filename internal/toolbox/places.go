package toolbox

import (
	"context"
	"encoding/json"
	"os"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/tools"
)

const (
	// maxPlaces is how many of the paths that a call names are looked at.
	maxPlaces = 200
	// maxInstructedPlaces is how many of them may bring instructions, since a glob can name every folder of a
	// large repository. The others bring theirs when they are next named.
	maxInstructedPlaces = 10
)

// bringingInstructions has a tool that runs commands bring along the instructions of the places that they name.
func (b *Toolbox) bringingInstructions(tool tools.Tool) tools.Tool {
	prepare := tool.Prepare
	tool.Prepare = func(input json.RawMessage) (*tools.Action, error) {
		action, err := prepare(input)
		if err != nil || action.Command == nil {
			return action, err
		}

		run := action.Run
		action.Run = func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
			result, err := run(ctx, permit)
			if err != nil {
				return result, err
			}
			source := action.Command.Line + "\n" + gjson.GetBytes(input, "code").Str
			places := append(policy.Places(action.Command), quotedPaths(source, action.Command.Dir.Real)...)
			result.After = append(result.After, b.instructionsForAll(places)...)
			return result, nil
		}
		return action, nil
	}
	return tool
}

// quotedPaths finds the files that a program names in its strings, as in open("web/app.py", "w").
func quotedPaths(source, dir string) []string {
	var found []string
	pieces := strings.FieldsFunc(source, func(r rune) bool { return r == '"' || r == '\'' || r == '`' })
	tried := 0
	for _, piece := range pieces {
		if !strings.Contains(piece, "/") || strings.ContainsAny(piece, "\n()") {
			continue
		}
		if info, err := os.Stat(paths.Abs(dir, piece)); err == nil && info.Mode().IsRegular() {
			found = append(found, paths.Real(dir, piece))
		}
		tried++
		if tried == maxPlaces {
			break
		}
	}
	return found
}

// instructionsForAll passes over what does not exist, since most words of a command are not paths.
func (b *Toolbox) instructionsForAll(places []string) []llm.Part {
	var parts []llm.Part
	instructed := 0
	for _, place := range places[:min(len(places), maxPlaces)] {
		if _, err := os.Lstat(place); err != nil || place == b.Config.Workspace {
			continue
		}
		if brought := b.instructionsFor(place); len(brought) > 0 {
			parts = append(parts, brought...)
			instructed++
		}
		if instructed == maxInstructedPlaces {
			break
		}
	}
	return parts
}
