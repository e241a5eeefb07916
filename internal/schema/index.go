package schema

import (
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// index has what a check needs to know of each subschema. It does not change once it is made.
type index struct {
	root     *jsonschema.Schema
	isDraft7 bool
	parts    map[*jsonschema.Schema]*part
	// resources has the root and each subschema with an $id, under its URI.
	resources map[string]*resource
}

// resource is a schema against whose URI the references in it are resolved.
type resource struct {
	uri *url.URL
	// pointer is its JSON Pointer from the root.
	pointer        string
	anchors        map[string]*jsonschema.Schema
	dynamicAnchors map[string]*jsonschema.Schema
}

// part is what has been worked out about one subschema.
type part struct {
	resource *resource
	// assertions has those of its keywords that hold no subschema.
	assertions *jsonschema.Resolved
	// patterns has the keys of its patternProperties, compiled.
	patterns map[string]*regexp.Regexp

	ref        *jsonschema.Schema
	dynamicRef *jsonschema.Schema
	// dynamicAnchor is set if an outer resource may have another target for dynamicRef.
	dynamicAnchor string
}

// newIndex takes a schema that the library has found to be sound.
func newIndex(root *jsonschema.Schema) (*index, error) {
	x := &index{
		root:      root,
		isDraft7:  root.Schema != "",
		parts:     map[*jsonschema.Schema]*part{},
		resources: map[string]*resource{},
	}
	byPointer := map[string]*jsonschema.Schema{}
	if err := x.add(root, "", x.addResource(&url.URL{}, ""), byPointer); err != nil {
		return nil, err
	}

	for s, p := range x.parts {
		var err error
		p.ref, _, err = x.resolve(s.Ref, p.resource, byPointer)
		if err != nil {
			return nil, err
		}
		p.dynamicRef, p.dynamicAnchor, err = x.resolve(s.DynamicRef, p.resource, byPointer)
		if err != nil {
			return nil, err
		}
	}
	return x, nil
}

func (x *index) addResource(uri *url.URL, pointer string) *resource {
	added := &resource{
		uri:            uri,
		pointer:        pointer,
		anchors:        map[string]*jsonschema.Schema{},
		dynamicAnchors: map[string]*jsonschema.Schema{},
	}
	x.resources[uri.String()] = added
	return added
}

// add takes in a subschema and all those in it.
func (x *index) add(s *jsonschema.Schema, pointer string, in *resource, byPointer map[string]*jsonschema.Schema) error {
	byPointer[pointer] = s

	// In draft-07, a $ref hides the keywords beside it, and an $id may be an anchor.
	if s.ID != "" && (!x.isDraft7 || s.Ref == "") {
		id, err := url.Parse(s.ID)
		if err != nil {
			return err
		}
		if id.Fragment != "" {
			in.anchors[id.Fragment] = s
		} else {
			in = x.addResource(in.uri.ResolveReference(id), pointer)
		}
	}
	if s.Anchor != "" {
		in.anchors[s.Anchor] = s
	}
	if s.DynamicAnchor != "" {
		in.anchors[s.DynamicAnchor] = s
		in.dynamicAnchors[s.DynamicAnchor] = s
	}

	assertions, err := x.assertionsOf(s).Resolve(nil)
	if err != nil {
		return err
	}
	p := &part{resource: in, assertions: assertions, patterns: map[string]*regexp.Regexp{}}
	for pattern := range s.PatternProperties {
		p.patterns[pattern], err = regexp.Compile(pattern)
		if err != nil {
			return err
		}
	}
	x.parts[s] = p

	for place, child := range children(s) {
		if child == nil {
			continue
		}
		if err := x.add(child, pointer+"/"+place, in, byPointer); err != nil {
			return err
		}
	}
	return nil
}

// resolve returns the target of a reference, which may be empty, and its name if that is a dynamic anchor.
func (x *index) resolve(
	ref string, from *resource, byPointer map[string]*jsonschema.Schema,
) (target *jsonschema.Schema, dynamicAnchor string, err error) {
	if ref == "" {
		return nil, "", nil
	}
	uri, err := from.uri.Parse(ref)
	if err != nil {
		return nil, "", err
	}
	fragment := uri.Fragment
	uri.Fragment = ""

	in := x.resources[uri.String()]
	switch {
	case in == nil:
	case fragment == "" || fragment[0] == '/':
		target = byPointer[in.pointer+fragment]
	case in.dynamicAnchors[fragment] != nil:
		return in.anchors[fragment], fragment, nil
	default:
		target = in.anchors[fragment]
	}
	if target == nil {
		return nil, "", fmt.Errorf("the reference %q names no schema", ref)
	}
	return target, "", nil
}

// assertionsOf returns a schema with those keywords of s that look at a value without applying a subschema to it.
func (x *index) assertionsOf(s *jsonschema.Schema) *jsonschema.Schema {
	return &jsonschema.Schema{
		Schema:            x.root.Schema,
		Type:              s.Type,
		Types:             s.Types,
		Enum:              s.Enum,
		Const:             s.Const,
		MultipleOf:        s.MultipleOf,
		Minimum:           s.Minimum,
		Maximum:           s.Maximum,
		ExclusiveMinimum:  s.ExclusiveMinimum,
		ExclusiveMaximum:  s.ExclusiveMaximum,
		MinLength:         s.MinLength,
		MaxLength:         s.MaxLength,
		Pattern:           s.Pattern,
		MinItems:          s.MinItems,
		MaxItems:          s.MaxItems,
		UniqueItems:       s.UniqueItems,
		MinProperties:     s.MinProperties,
		MaxProperties:     s.MaxProperties,
		Required:          s.Required,
		DependentRequired: s.DependentRequired,
		DependencyStrings: s.DependencyStrings,
	}
}

// children returns the subschemas directly in s, each under its part of a JSON Pointer. Some are nil.
func children(s *jsonschema.Schema) map[string]*jsonschema.Schema {
	all := map[string]*jsonschema.Schema{
		"items": s.Items, "additionalItems": s.AdditionalItems, "unevaluatedItems": s.UnevaluatedItems,
		"contains": s.Contains, "additionalProperties": s.AdditionalProperties, "propertyNames": s.PropertyNames,
		"unevaluatedProperties": s.UnevaluatedProperties, "not": s.Not, "if": s.If, "then": s.Then, "else": s.Else,
		"contentSchema": s.ContentSchema,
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
			all[keyword+"/"+escapePointer(name)] = child
		}
	}
	return all
}

func escapePointer(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(name, "~", "~0"), "/", "~1")
}
