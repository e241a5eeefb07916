package otlp

import (
	"bytes"
	"encoding/binary"
	"math"
)

// The numbers of the fields, each named after its message in opentelemetry-proto.
const (
	requestResourceSpans = 1

	resourceSpansResource   = 1
	resourceSpansScopeSpans = 2
	resourceAttributes      = 1

	scopeSpansScope     = 1
	scopeSpansSpans     = 2
	scopeSpansSchemaURL = 3
	scopeName           = 1
	scopeVersion        = 2

	spanTraceID    = 1
	spanID         = 2
	spanTraceState = 3
	spanParentID   = 4
	spanName       = 5
	spanKind       = 6
	spanStartTime  = 7
	spanEndTime    = 8
	spanAttributes = 9
	spanLinks      = 13
	spanStatus     = 15

	linkTraceID   = 1
	linkSpanID    = 2
	statusMessage = 2
	statusCode    = 3

	keyValueKey   = 1
	keyValueValue = 2
	valueString   = 1
	valueInt      = 3
	valueDouble   = 4
	valueArray    = 5
	arrayValues   = 1

	responsePartialSuccess = 1
	partialSuccessRejected = 1
)

// The wire types.
const (
	wireVarint  = 0
	wireFixed64 = 1
	wireBytes   = 2
)

// protobufEncoding is the protocol http/protobuf.
type protobufEncoding struct{}

func (protobufEncoding) contentType() string { return "application/x-protobuf" }

func (protobufEncoding) span(span *Span) []byte {
	var encoded message
	encoded.addBytes(spanTraceID, span.Context.TraceID[:])
	encoded.addBytes(spanID, span.Context.SpanID[:])
	if span.Context.State != "" {
		encoded.addString(spanTraceState, span.Context.State)
	}
	if span.Parent.IsValid() {
		encoded.addBytes(spanParentID, span.Parent.SpanID[:])
	}
	encoded.addString(spanName, span.Name)
	encoded.addVarint(spanKind, uint64(span.Kind))
	encoded.addFixed64(spanStartTime, uint64(span.Start.UnixNano()))
	encoded.addFixed64(spanEndTime, uint64(span.End.UnixNano()))
	encoded.addAttributes(spanAttributes, span.Attributes)

	if span.Link.IsValid() {
		var link message
		link.addBytes(linkTraceID, span.Link.TraceID[:])
		link.addBytes(linkSpanID, span.Link.SpanID[:])
		encoded.addBytes(spanLinks, link)
	}
	if span.Failure != "" {
		var status message
		status.addString(statusMessage, span.Failure)
		status.addVarint(statusCode, statusError)
		encoded.addBytes(spanStatus, status)
	}
	return encoded
}

func (protobufEncoding) request(source Source, spans [][]byte) []byte {
	var scope message
	scope.addString(scopeName, source.Name)
	scope.addString(scopeVersion, source.Version)

	var scopeSpans message
	scopeSpans.addBytes(scopeSpansScope, scope)
	for _, span := range spans {
		scopeSpans.addBytes(scopeSpansSpans, span)
	}
	scopeSpans.addString(scopeSpansSchemaURL, source.SchemaURL)

	var resource message
	resource.addAttributes(resourceAttributes, source.Resource)

	var resourceSpans message
	resourceSpans.addBytes(resourceSpansResource, resource)
	resourceSpans.addBytes(resourceSpansScopeSpans, scopeSpans)

	var request message
	request.addBytes(requestResourceSpans, resourceSpans)
	return request
}

// rejected expects the count at the start of the response, where any encoder that keeps the fields' order puts it.
func (protobufEncoding) rejected(response []byte) int {
	rest, isPartial := bytes.CutPrefix(response, tag(responsePartialSuccess, wireBytes))
	_, lengthSize := binary.Uvarint(rest)
	if !isPartial || lengthSize <= 0 {
		return 0
	}
	rest, hasCount := bytes.CutPrefix(rest[lengthSize:], tag(partialSuccessRejected, wireVarint))
	if !hasCount {
		return 0
	}
	count, _ := binary.Uvarint(rest) // It is zero if the number is malformed.
	return int(count)
}

// message is a protobuf message as it is being written.
type message []byte

func tag(field, wireType uint64) []byte { return binary.AppendUvarint(nil, field<<3|wireType) }

func (m *message) addVarint(field, value uint64) {
	*m = append(*m, tag(field, wireVarint)...)
	*m = binary.AppendUvarint(*m, value)
}

func (m *message) addFixed64(field, value uint64) {
	*m = append(*m, tag(field, wireFixed64)...)
	*m = binary.LittleEndian.AppendUint64(*m, value)
}

// addBytes also adds a nested message.
func (m *message) addBytes(field uint64, value []byte) {
	*m = append(*m, tag(field, wireBytes)...)
	*m = binary.AppendUvarint(*m, uint64(len(value)))
	*m = append(*m, value...)
}

func (m *message) addString(field uint64, value string) { m.addBytes(field, []byte(value)) }

func (m *message) addAttributes(field uint64, attributes []Attribute) {
	for _, attribute := range attributes {
		var pair message
		pair.addString(keyValueKey, attribute.Key)
		pair.addBytes(keyValueValue, protobufValue(attribute.Value))
		m.addBytes(field, pair)
	}
}

// protobufValue returns an AnyValue.
func protobufValue(value any) message {
	var encoded message
	switch value := value.(type) {
	case string:
		encoded.addString(valueString, value)
	case int:
		encoded.addVarint(valueInt, uint64(value))
	case float64:
		encoded.addFixed64(valueDouble, math.Float64bits(value))
	case []string:
		var array message
		for _, item := range value {
			array.addBytes(arrayValues, protobufValue(item))
		}
		encoded.addBytes(valueArray, array)
	}
	return encoded
}
