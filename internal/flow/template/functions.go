package template

import (
	"fmt"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// function is one that a template can call. The evaluator checks the number of arguments first.
type function struct {
	minArgs  int
	variadic bool
	call     func(args []any) (any, error)
}

var functions = map[string]function{
	// The evaluator stops at the argument that decides, so these two are called only if none did.
	"and": {minArgs: 1, variadic: true, call: lastArgument},
	"or":  {minArgs: 1, variadic: true, call: lastArgument},
	"not": {minArgs: 1, call: not},

	"eq": {minArgs: 2, variadic: true, call: equalsAny},
	"ne": comparison(func(order int) bool { return order != 0 }),
	"lt": comparison(func(order int) bool { return order < 0 }),
	"le": comparison(func(order int) bool { return order <= 0 }),
	"gt": comparison(func(order int) bool { return order > 0 }),
	"ge": comparison(func(order int) bool { return order >= 0 }),

	"len":      {minArgs: 1, call: length},
	"index":    {minArgs: 2, variadic: true, call: index},
	"json":     {minArgs: 1, call: toJSON},
	"trim":     {minArgs: 1, call: trim},
	"lower":    {minArgs: 1, call: lower},
	"contains": {minArgs: 2, call: contains},
	"printf":   {minArgs: 1, variadic: true, call: printf},
}

func (f function) accepts(argCount int) bool {
	if f.variadic {
		return argCount >= f.minArgs
	}
	return argCount == f.minArgs
}

func lastArgument(args []any) (any, error) {
	return args[len(args)-1], nil
}

func not(args []any) (any, error) {
	return !isTruthy(args[0]), nil
}

// equalsAny reports whether the first argument equals any of the others.
func equalsAny(args []any) (any, error) {
	for _, other := range args[1:] {
		if compare(args[0], other) == 0 {
			return true, nil
		}
	}
	return false, nil
}

// comparison returns a function that is true if the order of its two arguments is a wanted one.
func comparison(wanted func(order int) bool) function {
	call := func(args []any) (any, error) {
		return wanted(compare(args[0], args[1])), nil
	}
	return function{minArgs: 2, call: call}
}

func length(args []any) (any, error) {
	switch v := args[0].(type) {
	case string:
		return int64(len(v)), nil
	case []any:
		return int64(len(v)), nil
	case Values:
		return int64(len(v)), nil
	default:
		return nil, fmt.Errorf("%s has no length", llm.JSON(v))
	}
}

// index goes down from its first argument by each of the others in turn.
func index(args []any) (any, error) {
	value := args[0]
	for _, key := range args[1:] {
		inner, err := element(value, key)
		if err != nil {
			return nil, err
		}
		value = inner
	}
	return value, nil
}

// element returns an item of a list or a field of an object. An absent field is null, which makes index the way
// to read one that is optional.
func element(container, key any) (any, error) {
	switch v := container.(type) {
	case Values:
		return v[asText(key)], nil
	case []any:
		i, isInteger := key.(int64)
		if !isInteger || i < 0 || i >= int64(len(v)) {
			return nil, fmt.Errorf("a list of %s has no item %s", text.Count(len(v), "item"), asText(key))
		}
		return v[i], nil
	default:
		return nil, fmt.Errorf("cannot look up %q in a value that is not a list or an object", asText(key))
	}
}

func toJSON(args []any) (any, error) {
	return string(llm.JSON(args[0])), nil
}

func trim(args []any) (any, error) {
	return strings.TrimSpace(asText(args[0])), nil
}

func lower(args []any) (any, error) {
	return strings.ToLower(asText(args[0])), nil
}

func contains(args []any) (any, error) {
	return strings.Contains(asText(args[0]), asText(args[1])), nil
}
