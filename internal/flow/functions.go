package flow

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// function is one that a template can call. Its result may be an error.
type function struct {
	least int // arguments
	more  bool
	do    func(args []any) any
}

var functions = map[string]function{
	// The evaluator stops at the argument that decides, so these see only those that did not.
	"and": {1, true, last}, "or": {1, true, last},

	"not":      {1, false, func(a []any) any { return !truth(a[0]) }},
	"len":      {1, false, func(a []any) any { return length(a[0]) }},
	"json":     {1, false, func(a []any) any { return string(llm.JSON(a[0])) }},
	"trim":     {1, false, func(a []any) any { return strings.TrimSpace(show(a[0])) }},
	"lower":    {1, false, func(a []any) any { return strings.ToLower(show(a[0])) }},
	"contains": {2, false, func(a []any) any { return strings.Contains(show(a[0]), show(a[1])) }},
	"printf":   {1, true, func(a []any) any { return fmt.Sprintf(show(a[0]), a[1:]...) }},
	"index": {2, true, func(a []any) any {
		value := a[0]
		for _, key := range a[1:] {
			var err error
			if value, err = index(value, key); err != nil {
				return err
			}
		}
		return value
	}},
	"eq": {2, true, func(a []any) any {
		return slices.ContainsFunc(a[1:], func(b any) bool { return compare(a[0], b) == 0 })
	}},
	"ne": comparison(-1, 1), "lt": comparison(-1), "le": comparison(-1, 0), "gt": comparison(1), "ge": comparison(0, 1),
}

func last(args []any) any { return args[len(args)-1] }

func comparison(orders ...int) function {
	return function{2, false, func(a []any) any { return slices.Contains(orders, compare(a[0], a[1])) }}
}

// compare goes by number if it can, so that 1 can be compared with 1.5, or with the "1" of a CSV file.
func compare(a, b any) int {
	const digits = 256 // binary ones
	if x, _, err := big.ParseFloat(strings.TrimSpace(show(a)), 10, digits, big.ToNearestEven); err == nil {
		if y, _, err := big.ParseFloat(strings.TrimSpace(show(b)), 10, digits, big.ToNearestEven); err == nil {
			return x.Cmp(y)
		}
	}
	return strings.Compare(show(a), show(b))
}

// truth is false for null, false, zero, and whatever is empty.
func truth(value any) bool {
	switch v := value.(type) {
	case nil:
		return false
	case bool:
		return v
	case int64, float64, json.Number:
		return compare(v, 0) != 0
	}
	return length(value) != int64(0)
}

func length(value any) any {
	switch v := value.(type) {
	case string:
		return int64(len(v))
	case []any:
		return int64(len(v))
	case values:
		return int64(len(v))
	}
	return fmt.Errorf("%s has no length", llm.JSON(value))
}

// index gives null for a field that is absent, which is the way to read one that may be.
func index(value, key any) (any, error) {
	switch v := value.(type) {
	case values:
		return v[show(key)], nil
	case []any:
		if i, ok := key.(int64); ok && i >= 0 && i < int64(len(v)) {
			return v[i], nil
		}
		return nil, fmt.Errorf("a list of %s has no item %s", text.Count(len(v), "item"), show(key))
	}
	return nil, fmt.Errorf("only a list or an object has %q", show(key))
}
