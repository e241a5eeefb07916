package template

import (
	"bytes"
	"encoding/json"

	"github.com/bamboo/bamboo/internal/llm"
)

// Values is the data of a template, or an object within it. Only the user knows its shape, so each value is
// whatever [Decode] returns: nil, a bool, a string, an int64, a json.Number, a []any or more Values.
type Values = map[string]any

// Decode turns JSON into a value for a template, keeping every digit of a number. Absent JSON gives nil.
func Decode(data json.RawMessage) any {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil
	}
	return convertIntegers(value)
}

// convertIntegers replaces each number that fits an int64 with one, so that it can index a list.
func convertIntegers(value any) any {
	switch v := value.(type) {
	case json.Number:
		if integer, err := v.Int64(); err == nil {
			return integer
		}
	case []any:
		for i, item := range v {
			v[i] = convertIntegers(item)
		}
	case Values:
		for key, item := range v {
			v[key] = convertIntegers(item)
		}
	}
	return value
}

// asText returns a value as a template prints it: a string as it is, null as nothing, and all else as JSON.
func asText(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	default:
		return string(llm.JSON(v))
	}
}

// isTruthy is false for null, false, zero, and whatever is empty.
func isTruthy(value any) bool {
	switch v := value.(type) {
	case nil:
		return false
	case bool:
		return v
	case string:
		return v != ""
	case []any:
		return len(v) > 0
	case Values:
		return len(v) > 0
	default:
		return compare(v, 0) != 0
	}
}
