package otlp

import (
	"encoding/hex"
	"encoding/json"
	"strconv"

	"github.com/tidwall/gjson"
)

// jsonEncoding is the protocol http/json. Unlike protobuf's usual JSON, it has ids in hex and enums as numbers.
type jsonEncoding struct{}

// object is a JSON object as it is being written.
type object map[string]any

// encode fails only for a number that is not finite, which no attribute holds.
func (o object) encode() []byte {
	data, _ := json.Marshal(o)
	return data
}

func (jsonEncoding) contentType() string { return "application/json" }

func (jsonEncoding) span(span *Span) []byte {
	encoded := jsonIDs(span.Context)
	encoded["name"] = span.Name
	encoded["kind"] = span.Kind
	encoded["startTimeUnixNano"] = strconv.FormatInt(span.Start.UnixNano(), 10)
	encoded["endTimeUnixNano"] = strconv.FormatInt(span.End.UnixNano(), 10)
	encoded["attributes"] = jsonAttributes(span.Attributes)

	if span.Context.State != "" {
		encoded["traceState"] = span.Context.State
	}
	if span.Parent.IsValid() {
		encoded["parentSpanId"] = hex.EncodeToString(span.Parent.SpanID[:])
	}
	if span.Link.IsValid() {
		encoded["links"] = []object{jsonIDs(span.Link)}
	}
	if span.Failure != "" {
		encoded["status"] = object{"code": statusError, "message": span.Failure}
	}
	return encoded.encode()
}

func (jsonEncoding) request(source Source, spans [][]byte) []byte {
	encodedSpans := make([]json.RawMessage, len(spans))
	for i, span := range spans {
		encodedSpans[i] = span
	}
	scopeSpans := object{
		"scope":     object{"name": source.Name, "version": source.Version},
		"spans":     encodedSpans,
		"schemaUrl": source.SchemaURL,
	}
	resourceSpans := object{
		"resource":   object{"attributes": jsonAttributes(source.Resource)},
		"scopeSpans": []object{scopeSpans},
	}
	return object{"resourceSpans": []object{resourceSpans}}.encode()
}

func (jsonEncoding) rejected(response []byte) int {
	return int(gjson.GetBytes(response, "partialSuccess.rejectedSpans").Int())
}

func jsonIDs(span Context) object {
	return object{"traceId": hex.EncodeToString(span.TraceID[:]), "spanId": hex.EncodeToString(span.SpanID[:])}
}

func jsonAttributes(attributes []Attribute) []object {
	pairs := make([]object, len(attributes))
	for i, attribute := range attributes {
		pairs[i] = object{"key": attribute.Key, "value": jsonValue(attribute.Value)}
	}
	return pairs
}

// jsonValue returns an AnyValue.
func jsonValue(value any) object {
	switch value := value.(type) {
	case string:
		return object{"stringValue": value}
	case int:
		return object{"intValue": strconv.Itoa(value)}
	case float64:
		return object{"doubleValue": value}
	case []string:
		items := make([]object, len(value))
		for i, item := range value {
			items[i] = jsonValue(item)
		}
		return object{"arrayValue": object{"values": items}}
	default:
		return object{}
	}
}
