package schema

import (
	"cmp"
	"errors"
	"iter"
	"maps"
	"net/url"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/bamboo/bamboo/internal/text"
)

// The validator follows a reference anew each time that it meets one, and cannot be interrupted. So this file works
// out beforehand how much it would have to do.

const (
	// spareSteps is how many steps a check may take beyond one for each pair of a subschema and a value, which is the
	// most that it needs if no reference is followed twice to the same value.
	spareSteps = 100_000
	// maxChain is how many subschemas may be under way at once. The validator's error grows with its square.
	maxChain = 10 * text.MaxNesting
)

var errTooMuchWork = errors.New("the schema's references multiply, or form too long a chain, for it to be checked; " +
	"simplify its $ref, allOf, anyOf and oneOf")

// index finds the subschemas of a schema, and the targets of its references.
type index struct {
	all []*jsonschema.Schema
	// byFragment has each subschema under its JSON Pointer, and its anchors. byID has the last part of each $id.
	byFragment map[string]*jsonschema.Schema
	byID       map[string]*jsonschema.Schema
}

func newIndex(root *jsonschema.Schema) *index {
	x := &index{byFragment: map[string]*jsonschema.Schema{}, byID: map[string]*jsonschema.Schema{}}
	x.add("", root)
	return x
}

func (x *index) add(pointer string, s *jsonschema.Schema) {
	x.all = append(x.all, s)
	x.byFragment[pointer] = s

	id, legacyAnchor, _ := strings.Cut(s.ID, "#")
	if id != "" {
		x.byID[path.Base(id)] = s
	}
	for _, anchor := range []string{s.Anchor, s.DynamicAnchor, legacyAnchor} {
		if anchor != "" {
			x.byFragment[anchor] = s
		}
	}
	for place, child := range children(s) {
		if child != nil {
			x.add(pointer+"/"+place, child)
		}
	}
}

// target returns the subschema that a reference names, or nil. It takes a fragment to be the whole document's, which
// is close enough for an estimate.
func (x *index) target(ref string) *jsonschema.Schema {
	parsed, err := url.Parse(ref)
	if err != nil {
		return nil
	}
	if id, fragment, _ := strings.Cut(ref, "#"); id != "" && fragment == "" {
		return x.byID[path.Base(id)]
	}
	return x.byFragment[parsed.Fragment]
}

// children yields the subschemas directly in s, each with its part of a JSON Pointer. Some are nil.
func children(s *jsonschema.Schema) iter.Seq2[string, *jsonschema.Schema] {
	all := map[string]*jsonschema.Schema{
		"items": s.Items, "additionalItems": s.AdditionalItems, "unevaluatedItems": s.UnevaluatedItems,
		"contains": s.Contains, "additionalProperties": s.AdditionalProperties, "propertyNames": s.PropertyNames,
		"unevaluatedProperties": s.UnevaluatedProperties, "not": s.Not, "if": s.If, "then": s.Then, "else": s.Else,
	}
	lists := map[string][]*jsonschema.Schema{
		"allOf": s.AllOf, "anyOf": s.AnyOf, "oneOf": s.OneOf, "prefixItems": s.PrefixItems, "items": s.ItemsArray,
	}
	for keyword, list := range lists {
		for i, child := range list {
			all[keyword+"/"+strconv.Itoa(i)] = child
		}
	}
	named := map[string]map[string]*jsonschema.Schema{
		"$defs": s.Defs, "definitions": s.Definitions, "properties": s.Properties,
		"patternProperties": s.PatternProperties, "dependentSchemas": s.DependentSchemas,
		"dependencies": s.DependencySchemas,
	}
	for keyword, byName := range named {
		for name, child := range byName {
			all[keyword+"/"+pointerEscapes.Replace(name)] = child
		}
	}
	return maps.All(all)
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// checkSchemaWork refuses a schema in which some part is too much work whatever the value.
func (x *index) checkSchemaWork() error {
	e := x.newEstimate(1)
	partless := &value{}
	for _, s := range x.all {
		if e.isTooMuch(e.of(s, partless)) {
			return errTooMuchWork
		}
	}
	return nil
}

// checkWork refuses a decoded answer that is too much work to check.
func (x *index) checkWork(decoded any) error {
	count := 0
	answer := newValue(decoded, &count)
	e := x.newEstimate(count)
	if e.isTooMuch(e.of(x.all[0], answer)) {
		return errTooMuchWork
	}
	return nil
}

// value is a part of an answer, with an address to remember it by.
type value struct {
	decoded any
	items   []*value
	members map[string]*value
}

// newValue adds the number of values that it makes to count.
func newValue(decoded any, count *int) *value {
	*count++
	v := &value{decoded: decoded}
	switch decoded := decoded.(type) {
	case []any:
		for _, item := range decoded {
			v.items = append(v.items, newValue(item, count))
		}
	case map[string]any:
		v.members = map[string]*value{}
		for name, member := range decoded {
			v.members[name] = newValue(member, count)
		}
	}
	return v
}

// work is what it takes to apply a subschema to a value.
type work struct {
	steps int
	chain int
}

type application struct {
	schema *jsonschema.Schema
	value  *value
}

// estimate follows each reference only once for each value.
type estimate struct {
	*index
	maxSteps int
	known    map[application]work
}

func (x *index) newEstimate(values int) *estimate {
	return &estimate{index: x, maxSteps: spareSteps + len(x.all)*values, known: map[application]work{}}
}

func (e *estimate) isTooMuch(w work) bool { return w.steps > e.maxSteps || w.chain > maxChain }

func (e *estimate) of(s *jsonschema.Schema, v *value) work {
	if s == nil {
		return work{}
	}
	total := work{steps: 1, chain: 1}
	if isOtherVariant(s, v) {
		return total
	}
	add := func(part work) {
		total.steps = min(total.steps+part.steps, e.maxSteps+1) // Doubling would soon overflow.
		total.chain = max(total.chain, part.chain+1)
	}

	add(e.ofReference(s.Ref, v))
	add(e.ofReference(s.DynamicRef, v))
	for _, part := range forWhole(s, v) {
		add(e.of(part, v))
	}
	for i, item := range v.items {
		for _, part := range forItem(s, i) {
			add(e.of(part, item))
		}
	}
	for name, member := range v.members {
		for _, part := range forMember(s, name) {
			add(e.of(part, member))
		}
	}
	return total
}

func (e *estimate) ofReference(ref string, v *value) work {
	if ref == "" {
		return work{}
	}
	key := application{schema: e.target(ref), value: v}
	if _, seen := e.known[key]; !seen {
		e.known[key] = work{} // The validator stops at a cycle, and says so.
		e.known[key] = e.of(key.schema, v)
	}
	return e.known[key]
}

// isOtherVariant reports whether a property with fixed values tells at a glance that v does not fit s.
func isOtherVariant(s *jsonschema.Schema, v *value) bool {
	for name, member := range v.members {
		property := s.Properties[name]
		if property == nil {
			continue
		}
		allowed := property.Enum
		if property.Const != nil {
			allowed = []any{*property.Const}
		}
		isMember := func(one any) bool { return reflect.DeepEqual(one, member.decoded) }
		if allowed != nil && !slices.ContainsFunc(allowed, isMember) {
			return true
		}
	}
	return false
}

// forWhole returns the subschemas of s that apply to v itself. Here and below, some may be nil.
func forWhole(s *jsonschema.Schema, v *value) []*jsonschema.Schema {
	parts := slices.Concat(s.AllOf, s.AnyOf, s.OneOf, []*jsonschema.Schema{s.Not, s.If})
	if s.If != nil && isOtherVariant(s.If, v) {
		parts = append(parts, s.Else)
	} else {
		parts = append(parts, s.Then)
	}
	for name := range v.members {
		parts = append(parts, s.DependentSchemas[name], s.DependencySchemas[name])
	}
	return parts
}

func forItem(s *jsonschema.Schema, i int) []*jsonschema.Schema {
	switch {
	case i < len(s.PrefixItems):
		return []*jsonschema.Schema{s.Contains, s.PrefixItems[i]}
	case i < len(s.ItemsArray):
		return []*jsonschema.Schema{s.Contains, s.ItemsArray[i]}
	}
	return []*jsonschema.Schema{s.Contains, cmp.Or(s.Items, s.AdditionalItems, s.UnevaluatedItems)}
}

func forMember(s *jsonschema.Schema, name string) []*jsonschema.Schema {
	named := cmp.Or(s.Properties[name], s.AdditionalProperties, s.UnevaluatedProperties)
	return slices.AppendSeq([]*jsonschema.Schema{named}, maps.Values(s.PatternProperties))
}
