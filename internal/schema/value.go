package schema

import (
	"maps"
	"slices"
	"strconv"
)

// value is an answer or a part of one, with an address to remember it by.
type value struct {
	decoded any
	// parent is nil for the whole answer. Name is the value's key or index there.
	parent *value
	name   string
	// children are the items of an array, or the members of an object in the order of their names.
	children []*value
}

func newValue(decoded any, parent *value, name string) *value {
	v := &value{decoded: decoded, parent: parent, name: name}
	switch decoded := decoded.(type) {
	case []any:
		for i, item := range decoded {
			v.children = append(v.children, newValue(item, v, strconv.Itoa(i)))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(decoded)) {
			v.children = append(v.children, newValue(decoded[key], v, key))
		}
	}
	return v
}

// pointer returns the JSON Pointer of the value in the answer.
func (v *value) pointer() string {
	if v.parent == nil {
		return ""
	}
	return v.parent.pointer() + "/" + escapePointer(v.name)
}
