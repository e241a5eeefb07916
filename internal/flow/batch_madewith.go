package flow

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/text"
)

const madeWithVersion = 1

// madeWith is what bears on a result besides its task and its model. A change of it is told, and redoes nothing.
type madeWith struct {
	Version int `json:"version"`
	// Instructions is a digest of the profile's system prompt.
	Instructions string `json:"instructions"`
}

// instructionsIn returns those of a line of results, or nothing if it does not say them in a way that can be compared.
func instructionsIn(line []byte) string {
	stamp := gjson.GetBytes(line, "made_with")
	if stamp.Get("version").Int() != madeWithVersion {
		return ""
	}
	return stamp.Get("instructions").Str
}

// SetProfile names the profile with which the results from now on are made.
func (r *Results) SetProfile(p *profile.Profile) {
	r.madeWith = &madeWith{Version: madeWithVersion, Instructions: digest(p.SystemPrompt, p.AppendSystemPrompt)}
}

// HasFinishedRows reports whether any result is ok.
func (r *Results) HasFinishedRows() bool { return r.countOK() > 0 }

// Differences says, before a run, which finished rows were made otherwise than it will make them. The model is empty
// if it is not known. Call [Results.SetProfile] first.
func (r *Results) Differences(model string) []string {
	byOtherModel := map[string]int{}
	byOtherInstructions := 0
	for _, entry := range r.entries {
		if !entry.ok() {
			continue
		}
		if model != "" && entry.model != "" && entry.model != model {
			byOtherModel[entry.model]++
		}
		if entry.instructions != "" && entry.instructions != r.madeWith.Instructions {
			byOtherInstructions++
		}
	}

	var differences []string
	for _, other := range slices.Sorted(maps.Keys(byOtherModel)) {
		finished := text.Count(byOtherModel[other], "finished row")
		difference := fmt.Sprintf("%s made with another model, %s, and not %s", finished, other, model)
		differences = append(differences, difference)
	}
	if byOtherInstructions > 0 {
		finished := text.Count(byOtherInstructions, "finished row")
		differences = append(differences, finished+" made with another system prompt")
	}
	return differences
}
