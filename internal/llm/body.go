package llm

import (
	"bytes"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"slices"

	"github.com/tidwall/sjson"
)

// Body is a request's JSON in pieces. They are sent without being joined, so that a step does not
// copy the history.
type Body [][]byte

// NewBody encodes the non-empty object head, less the fields that the request omits, with one more field: an array
// of items that are already JSON.
func (r *Request) NewBody(head any, field string, items []json.RawMessage) Body {
	opening := JSON(head)
	for _, path := range r.Quirks.Omit {
		if without, err := sjson.DeleteBytes(opening, path); err == nil {
			opening = without
		}
	}
	opening = bytes.TrimSuffix(opening, []byte("}"))
	opening = append(opening, `,"`+field+`":[`...)
	comma := []byte(",")

	body := make(Body, 0, 2*len(items)+2)
	body = append(body, opening)
	for i, item := range items {
		if i > 0 {
			body = append(body, comma)
		}
		body = append(body, item)
	}
	return append(body, []byte("]}"))
}

// Fill makes b the body of an HTTP request.
func (b Body) Fill(req *http.Request) {
	req.ContentLength = 0
	for _, piece := range b {
		req.ContentLength += int64(len(piece))
	}

	req.Body = b.open()
	req.GetBody = func() (io.ReadCloser, error) { return b.open(), nil }
}

// open returns a reader of the whole body. It gets its own list of the pieces, because reading
// net.Buffers empties the list.
func (b Body) open() io.ReadCloser {
	pieces := net.Buffers(slices.Clone(b))
	return io.NopCloser(&pieces)
}
