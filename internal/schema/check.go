package schema

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// The library follows a reference anew each time that it meets one, which takes exponential time for a schema as
// ordinary as a recursive oneOf. So the subschemas are applied here, following each reference once for each value,
// and every other keyword is left to the library.

const (
	// maxFollowed is how many references one check may follow, and maxChain how many subschemas may be under way at
	// once.
	maxFollowed = 1_000_000
	maxChain    = 10_000
)

var (
	errTooManyReferences = fmt.Errorf("checking it would follow over %d of the schema's references", maxFollowed)
	errLongChain         = fmt.Errorf("checking it would lead through over %d subschemas in a chain", maxChain)
	errCycle             = errors.New("the schema has a reference cycle that never reaches a part of the answer")
)

// outcome is what came of applying a subschema to a value.
type outcome struct {
	fault *fault // nil if the value fits
	// evaluated says which of the value's children the subschema has dealt with, for the unevaluated keywords.
	evaluated []bool
}

// dynamicScope lists the resources with dynamic anchors that have been entered, the latest first. It may be nil.
type dynamicScope struct {
	resource *resource
	outer    *dynamicScope
}

// application is all that an outcome depends on.
type application struct {
	schema *jsonschema.Schema
	value  *value
	scope  *dynamicScope
}

// checker is the state of one check.
type checker struct {
	*index
	// followed has the outcome of each reference, which is nil while it is under way.
	followed map[application]*outcome
	chain    int
	// scopes gives equal scopes one address.
	scopes map[dynamicScope]*dynamicScope
	// err ends the check, even from under a "not".
	err error
}

// check returns why a decoded answer does not fit the schema, or nil.
func (x *index) check(decoded any) error {
	c := &checker{index: x, followed: map[application]*outcome{}, scopes: map[dynamicScope]*dynamicScope{}}
	result := c.apply(x.root, newValue(decoded, nil, ""), nil)
	if c.err != nil {
		return c.err
	}
	if result.fault != nil {
		return result.fault
	}
	return nil
}

// apply applies a subschema, which may be nil, to a value.
func (c *checker) apply(s *jsonschema.Schema, v *value, scope *dynamicScope) outcome {
	if s == nil || c.err != nil {
		return outcome{}
	}
	if c.chain == maxChain {
		c.err = errLongChain
		return outcome{}
	}
	c.chain++
	defer func() { c.chain-- }()

	p := c.parts[s]
	scope = c.enter(p.resource, scope)
	if c.isDraft7 && p.ref != nil {
		return c.follow(p.ref, v, scope)
	}
	if err := p.assertions.Validate(v.decoded); err != nil {
		return outcome{fault: newFault(v, "%s", strings.TrimPrefix(err.Error(), "validating root: "))}
	}

	a := &applier{checker: c, schema: s, value: v, scope: scope, evaluated: make([]bool, len(v.children))}
	steps := []func() *fault{a.references, a.allOf, a.anyOf, a.oneOf, a.not, a.condition, a.array, a.object}
	for _, step := range steps {
		if f := step(); f != nil {
			return outcome{fault: f}
		}
	}
	return outcome{evaluated: a.evaluated}
}

// follow is [checker.apply] for the target of a reference.
func (c *checker) follow(target *jsonschema.Schema, v *value, scope *dynamicScope) outcome {
	if target == nil {
		return outcome{}
	}
	key := application{schema: target, value: v, scope: scope}
	known, seen := c.followed[key]
	switch {
	case known != nil:
		return *known
	case seen:
		c.err = cmp.Or(c.err, errCycle)
	case len(c.followed) >= maxFollowed:
		c.err = cmp.Or(c.err, errTooManyReferences)
	}

	c.followed[key] = nil
	result := c.apply(target, v, scope)
	c.followed[key] = &result
	return result
}

func (c *checker) enter(entered *resource, scope *dynamicScope) *dynamicScope {
	if len(entered.dynamicAnchors) == 0 {
		return scope
	}
	for outer := scope; outer != nil; outer = outer.outer {
		if outer.resource == entered {
			return scope
		}
	}
	inner := dynamicScope{resource: entered, outer: scope}
	if c.scopes[inner] == nil {
		c.scopes[inner] = &inner
	}
	return c.scopes[inner]
}
