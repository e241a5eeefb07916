package database

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// These are the most digits that MySQL's DECIMAL takes, in all and after the point.
const (
	maxDecimalDigits = 65
	maxDecimalScale  = 30
)

// param is a value as the model wrote it, so that no digit is lost.
type param = json.RawMessage

// binaryParam returns the bytes of a value that is written {"hex": "..."}, as results write binary data.
func binaryParam(p param) ([]byte, bool) {
	value := gjson.ParseBytes(p)
	digits := value.Get("hex")
	if !value.IsObject() || len(value.Map()) != 1 || digits.Type != gjson.String {
		return nil, false
	}
	data, err := hex.DecodeString(digits.Str)
	if err != nil {
		return nil, false
	}
	return append([]byte{}, data...), true // A nil slice would be bound as NULL.
}

// paramText returns the value as the text that a server reads. It returns nil only for NULL.
func paramText(p param) []byte {
	value := gjson.ParseBytes(p)
	switch value.Type {
	case gjson.Null:
		return nil
	case gjson.String:
		return append([]byte{}, value.Str...)
	default:
		return p
	}
}

// driverValue converts a parameter for a database/sql driver. A number that no int64 holds becomes a float64.
func driverValue(p param) any {
	if data, ok := binaryParam(p); ok {
		return data
	}

	value := gjson.ParseBytes(p)
	switch value.Type {
	case gjson.Null:
		return nil
	case gjson.True, gjson.False:
		return value.Bool()
	case gjson.Number:
		var integer int64
		if err := json.Unmarshal(p, &integer); err == nil {
			return integer
		}
		return value.Num
	default:
		return string(paramText(p))
	}
}

// bind pairs the statement with its parameters, for a database/sql driver.
func (s *statement) bind(engine string) boundQuery {
	query := boundQuery{sql: s.sql, writes: s.writes}
	for _, p := range s.params {
		query.values = append(query.values, driverValue(p))
	}
	if engine == mysql {
		s.castDecimals(&query)
	}
	return query
}

// castDecimals keeps the digits that a float64 would lose. It binds each such number as text, and casts its
// placeholder to DECIMAL, because MySQL would calculate with bare text as a float. A number that was written
// with an exponent stays a float.
func (s *statement) castDecimals(query *boundQuery) {
	var placeholderEnds []int
	for _, t := range s.tokens {
		if t.is("?") {
			placeholderEnds = append(placeholderEnds, t.end)
		}
	}

	// Going backward leaves the offsets of the earlier placeholders as they are.
	for i, value := range slices.Backward(query.values) {
		if _, isFloat := value.(float64); !isFloat || i >= len(placeholderEnds) {
			continue
		}
		digits := gjson.ParseBytes(s.params[i]).Raw
		if strings.ContainsAny(digits, "eE") {
			continue
		}

		_, fraction, _ := strings.Cut(digits, ".")
		cast := fmt.Sprintf("CAST(? AS DECIMAL(%d, %d))", maxDecimalDigits, min(len(fraction), maxDecimalScale))
		end := placeholderEnds[i]
		query.sql = query.sql[:end-len("?")] + cast + query.sql[end:]
		query.values[i] = digits
	}
}
