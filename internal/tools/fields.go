package tools

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
)

// field is one member of a JSON object. Its value is JSON as it was written, so a number keeps its digits.
type field struct {
	name  string
	value string
}

// fields is a JSON object that keeps its order.
type fields []field

func fieldsOf(object gjson.Result) fields {
	var all fields
	for name, value := range object.ForEach {
		all = append(all, field{name: name.Str, value: value.Raw})
	}
	return all
}

// withoutRepeats keeps the last value of a name that is given twice, as encoding/json does.
func (f fields) withoutRepeats() fields {
	var kept fields
	places := map[string]int{}
	for _, next := range f {
		if place, seen := places[next.name]; seen {
			kept[place] = next
			continue
		}
		places[next.name] = len(kept)
		kept = append(kept, next)
	}
	return kept
}

func (f fields) index(name string) int {
	return slices.IndexFunc(f, func(one field) bool { return one.name == name })
}

// get returns the value of a name, which need not exist.
func (f fields) get(name string) gjson.Result {
	if i := f.index(name); i >= 0 {
		return gjson.Parse(f[i].value)
	}
	return gjson.Result{}
}

func (f fields) equal(other fields) bool { return slices.Equal(f, other) }

func (f fields) json() string {
	members := make([]string, len(f))
	for i, one := range f {
		members[i] = string(llm.JSON(one.name)) + ":" + one.value
	}
	return "{" + strings.Join(members, ",") + "}"
}
