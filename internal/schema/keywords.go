package schema

import (
	"cmp"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"
)

// applier applies the keywords of one subschema to one value. Each of its steps returns the first fault, or nil.
type applier struct {
	checker   *checker
	schema    *jsonschema.Schema
	value     *value
	scope     *dynamicScope
	evaluated []bool
}

// take adds what a subschema has evaluated of the same value, and returns its fault.
func (a *applier) take(result outcome) *fault {
	for i, isEvaluated := range result.evaluated {
		a.evaluated[i] = a.evaluated[i] || isEvaluated
	}
	return result.fault
}

func (a *applier) toWhole(s *jsonschema.Schema) *fault {
	return a.take(a.checker.apply(s, a.value, a.scope))
}

func (a *applier) toChild(s *jsonschema.Schema, i int) *fault {
	f := a.checker.apply(s, a.value.children[i], a.scope).fault
	if s != nil && f == nil {
		a.evaluated[i] = true
	}
	return f
}

func (a *applier) references() *fault {
	p := a.checker.parts[a.schema]
	if f := a.take(a.checker.follow(p.ref, a.value, a.scope)); f != nil {
		return f
	}
	target := p.dynamicRef
	for scope := a.scope; scope != nil && p.dynamicAnchor != ""; scope = scope.outer {
		target = cmp.Or(scope.resource.dynamicAnchors[p.dynamicAnchor], target)
	}
	return a.take(a.checker.follow(target, a.value, a.scope))
}

func (a *applier) allOf() *fault {
	for _, s := range a.schema.AllOf {
		if f := a.toWhole(s); f != nil {
			return f
		}
	}
	return nil
}

// faultsOf applies every branch, since each that fits may evaluate something.
func (a *applier) faultsOf(branches []*jsonschema.Schema) []*fault {
	var faults []*fault
	for _, s := range branches {
		if f := a.toWhole(s); f != nil {
			faults = append(faults, f)
		}
	}
	return faults
}

func (a *applier) anyOf() *fault {
	faults := a.faultsOf(a.schema.AnyOf)
	if a.schema.AnyOf != nil && len(faults) == len(a.schema.AnyOf) {
		return noAlternative("anyOf", a.value, faults)
	}
	return nil
}

func (a *applier) oneOf() *fault {
	faults := a.faultsOf(a.schema.OneOf)
	fitting := len(a.schema.OneOf) - len(faults)
	switch {
	case a.schema.OneOf == nil || fitting == 1:
		return nil
	case fitting == 0:
		return noAlternative("oneOf", a.value, faults)
	default:
		return newFault(a.value, "oneOf: it fits %d of the alternatives, and must fit only one", fitting)
	}
}

func (a *applier) not() *fault {
	switch {
	case a.schema.Not == nil:
		return nil
	case reflect.ValueOf(*a.schema.Not).IsZero(): // This is how the library reads the schema false.
		return newFault(a.value, "unexpected: the schema allows nothing here")
	case a.checker.apply(a.schema.Not, a.value, a.scope).fault == nil:
		return newFault(a.value, "not: it fits a schema that it must not")
	default:
		return nil
	}
}

func (a *applier) condition() *fault {
	switch {
	case a.schema.If == nil:
		return nil
	case a.toWhole(a.schema.If) == nil:
		return a.toWhole(a.schema.Then)
	default:
		return a.toWhole(a.schema.Else)
	}
}

func (a *applier) array() *fault {
	if _, isArray := a.value.decoded.([]any); !isArray {
		return nil
	}
	s := a.schema
	first := s.PrefixItems
	rest := s.Items
	if a.checker.isDraft7 {
		first = s.ItemsArray
		if first != nil {
			rest = s.AdditionalItems
		}
	}

	for i := range a.value.children {
		item := rest
		if i < len(first) {
			item = first[i]
		}
		if f := a.toChild(item, i); f != nil {
			return f
		}
	}
	if f := a.contains(); f != nil {
		return f
	}
	return a.unevaluated(s.UnevaluatedItems)
}

func (a *applier) contains() *fault {
	s := a.schema
	if s.Contains == nil {
		return nil
	}
	count := 0
	for i := range a.value.children {
		if a.toChild(s.Contains, i) == nil {
			count++
		}
	}

	least := 1
	if s.MinContains != nil {
		least = *s.MinContains
	}
	if count < least {
		return newFault(a.value, "contains: %d items fit, and at least %d must", count, least)
	}
	if s.MaxContains != nil && count > *s.MaxContains {
		return newFault(a.value, "contains: %d items fit, and at most %d may", count, *s.MaxContains)
	}
	return nil
}

func (a *applier) object() *fault {
	if _, isObject := a.value.decoded.(map[string]any); !isObject {
		return nil
	}
	dependents := a.schema.DependentSchemas
	if a.checker.isDraft7 {
		dependents = a.schema.DependencySchemas
	}

	for i, member := range a.value.children {
		for _, s := range a.schemasOfMember(member.name) {
			if f := a.toChild(s, i); f != nil {
				return f
			}
		}
		if f := a.propertyName(member); f != nil {
			return f
		}
		if f := a.toWhole(dependents[member.name]); f != nil {
			return f
		}
	}
	return a.unevaluated(a.schema.UnevaluatedProperties)
}

func (a *applier) schemasOfMember(name string) []*jsonschema.Schema {
	var schemas []*jsonschema.Schema
	if s := a.schema.Properties[name]; s != nil {
		schemas = append(schemas, s)
	}
	for pattern, compiled := range a.checker.parts[a.schema].patterns {
		if compiled.MatchString(name) {
			schemas = append(schemas, a.schema.PatternProperties[pattern])
		}
	}
	if len(schemas) == 0 {
		schemas = append(schemas, a.schema.AdditionalProperties)
	}
	return schemas
}

func (a *applier) propertyName(member *value) *fault {
	if a.schema.PropertyNames == nil {
		return nil
	}
	name := newValue(member.name, a.value, member.name)
	if f := a.checker.apply(a.schema.PropertyNames, name, a.scope).fault; f != nil {
		return newFault(member, "propertyNames: %s", f.reason)
	}
	return nil
}

func (a *applier) unevaluated(s *jsonschema.Schema) *fault {
	for i, isEvaluated := range a.evaluated {
		if isEvaluated {
			continue
		}
		if f := a.toChild(s, i); f != nil {
			return f
		}
	}
	return nil
}
