package tools

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/text"
)

// maxSchemaParts bounds the references and alternatives that are followed for one value. Past it, the value is left.
const maxSchemaParts = 200

// converter gives values the types that a tool's schema asks for. It changes only what the schema would refuse, and
// only into what was written: "3" into 3, but never "a" into ["a"].
type converter struct {
	// document is the whole schema, into which references point.
	document gjson.Result
}

// alternatives are the schemas of which a value must fit one. There are none if it may be anything, or if that is not
// known.
type alternatives []gjson.Result

func (c converter) alternativesOf(schema gjson.Result) alternatives {
	var found alternatives
	pending := []gjson.Result{schema}
	for parts := 0; len(pending) > 0; parts++ {
		next := pending[0]
		pending = pending[1:]
		if parts == maxSchemaParts {
			return nil
		}
		if len(typesOf(next)) > 0 {
			found = append(found, next)
			continue
		}
		branches := c.branchesOf(next)
		if len(branches) == 0 {
			return nil
		}
		pending = append(pending, branches...)
	}
	return found
}

// branchesOf returns the schemas to which one without a type defers.
func (c converter) branchesOf(schema gjson.Result) []gjson.Result {
	if pointer, isLocal := strings.CutPrefix(schema.Get("$ref").Str, "#"); isLocal {
		unescape := strings.NewReplacer("~1", "/", "~0", "~")
		target := c.document
		for _, segment := range strings.Split(pointer, "/")[1:] {
			target = target.Get(gjson.Escape(unescape.Replace(segment)))
		}
		return []gjson.Result{target}
	}
	if all := schema.Get("allOf").Array(); len(all) == 1 {
		return all
	}
	return slices.Concat(schema.Get("anyOf").Array(), schema.Get("oneOf").Array())
}

// typesOf lists the types that a schema allows by its own keywords.
func typesOf(schema gjson.Result) []string {
	var types []string
	for _, name := range schema.Get("type").Array() {
		types = append(types, name.Str)
	}
	if len(types) == 0 {
		for _, choice := range schema.Get("enum").Array() {
			types = append(types, typeOf(choice))
		}
	}
	if len(types) > 0 && schema.Get("nullable").Bool() {
		types = append(types, "null")
	}
	return types
}

func typeOf(value gjson.Result) string {
	switch {
	case value.IsObject():
		return "object"
	case value.IsArray():
		return "array"
	case value.IsBool():
		return "boolean"
	case value.Type == gjson.String:
		return "string"
	case value.Type == gjson.Null:
		return "null"
	case value.Num == math.Trunc(value.Num):
		return "integer"
	default:
		return "number"
	}
}

// taking returns the alternatives that allow a value's type.
func (a alternatives) taking(value gjson.Result) alternatives {
	kind := typeOf(value)
	var taking alternatives
	for _, schema := range a {
		types := typesOf(schema)
		if slices.Contains(types, kind) || (kind == "integer" && slices.Contains(types, "number")) {
			taking = append(taking, schema)
		}
	}
	return taking
}

// refuse reports whether a value is known to be of the wrong type.
func (a alternatives) refuse(value gjson.Result) bool {
	return len(a) > 0 && len(a.taking(value)) == 0
}

// value returns the JSON of a value, converted.
func (c converter) value(value gjson.Result, allowed alternatives) string {
	if value.Type == gjson.String && allowed.refuse(value) {
		if inner, ok := parseQuoted(value.Str); ok && inner.Type != gjson.Null && !allowed.refuse(inner) {
			value = inner
		}
	}

	taking := allowed.taking(value)
	switch {
	case len(taking) != 1:
		return value.Raw
	case value.IsObject():
		given := fieldsOf(value)
		if converted := c.object(given, taking[0]); !converted.equal(given) {
			return converted.json()
		}
	case value.IsArray():
		return c.array(value, taking[0])
	case value.Type == gjson.String:
		return choose(value, taking[0].Get("enum").Array())
	}
	return value.Raw
}

// parseQuoted reads the value that a string holds. Python's True and False count.
func parseQuoted(quoted string) (gjson.Result, bool) {
	written := strings.TrimSpace(quoted)
	if strings.EqualFold(written, "true") || strings.EqualFold(written, "false") {
		written = strings.ToLower(written)
	}
	if text.TooDeep([]byte(written)) || !json.Valid([]byte(written)) {
		return gjson.Result{}, false
	}
	if whole, fraction, _ := strings.Cut(written, "."); fraction != "" && strings.Trim(fraction, "0") == "" {
		written = whole // Not every decoder takes 2.0 for an integer.
	}
	return gjson.Parse(written), true
}

// object converts each member. It leaves out an optional one that is null or "", unless its type allows that.
func (c converter) object(given fields, schema gjson.Result) fields {
	properties := schema.Get("properties").Map()
	required := requiredBy(schema)
	var others gjson.Result
	if !schema.Get("patternProperties").Exists() {
		others = schema.Get("additionalProperties")
	}

	var converted fields
	for _, member := range given {
		property, isNamed := properties[member.name]
		if !isNamed {
			property = others
		}
		allowed := c.alternativesOf(property)
		value := gjson.Parse(member.value)
		isOptional := isNamed && !slices.Contains(required, member.name)
		if isOptional && isBlank(value) && allowed.refuse(value) {
			continue
		}
		converted = append(converted, field{name: member.name, value: c.value(value, allowed)})
	}
	return converted
}

func requiredBy(schema gjson.Result) []string {
	var names []string
	for _, name := range schema.Get("required").Array() {
		names = append(names, name.Str)
	}
	return names
}

func isBlank(value gjson.Result) bool { return value.Raw == "null" || value.Raw == `""` }

func (c converter) array(list, schema gjson.Result) string {
	leading := schema.Get("prefixItems").Array()
	rest := c.alternativesOf(schema.Get("items"))

	var items []string
	changed := false
	for i, item := range list.Array() {
		allowed := rest
		if i < len(leading) {
			allowed = c.alternativesOf(leading[i])
		}
		converted := c.value(item, allowed)
		changed = changed || converted != item.Raw
		items = append(items, converted)
	}
	if !changed {
		return list.Raw
	}
	return "[" + strings.Join(items, ",") + "]"
}

// choose returns the one choice that a string differs from only in case or in blanks around it, or else the string.
func choose(value gjson.Result, choices []gjson.Result) string {
	var near []string
	for _, choice := range choices {
		if choice.Type != gjson.String {
			continue
		}
		if choice.Str == value.Str {
			return value.Raw
		}
		if strings.EqualFold(choice.Str, strings.TrimSpace(value.Str)) {
			near = append(near, choice.Raw)
		}
	}
	if len(near) == 1 {
		return near[0]
	}
	return value.Raw
}
