package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// The library decodes schemas and structured content into floats and maps, which rounds large
// numbers and reorders keys. So on its way in, a result that has any gets a copy of itself as text.

const (
	exactKey   = "bambooExact"
	maxMessage = 32_000_000
)

func keepExact(message []byte) []byte {
	result := gjson.GetBytes(message, "result")
	if !result.Get("structuredContent").Exists() && !result.Get("tools").IsArray() {
		return message
	}
	kept, err := sjson.SetBytes(message, "result._meta."+exactKey, result.Raw)
	if err == nil {
		kept, err = sjson.DeleteBytes(kept, "result.structuredContent") // which may hold a number that no float can
	}
	if err != nil {
		return message
	}
	return kept
}

// exact decodes a result as the server wrote it.
func exact[T any](result sdk.Result) (decoded T, _ error) {
	raw, kept := result.GetMeta()[exactKey].(string)
	if !kept {
		raw = string(llm.JSON(result))
	}
	err := json.Unmarshal([]byte(raw), &decoded)
	return decoded, err
}

// lines is a stream whose lines have been passed through a function.
type lines struct {
	io.Closer
	source  *bufio.Scanner
	change  func([]byte) []byte
	pending bytes.Reader
}

func mapLines(source io.ReadCloser, change func([]byte) []byte) io.ReadCloser {
	l := &lines{Closer: source, source: bufio.NewScanner(source), change: change}
	l.source.Buffer(nil, maxMessage)
	return l
}

func (l *lines) Read(p []byte) (int, error) {
	if l.pending.Len() > 0 {
		return l.pending.Read(p)
	}
	switch more := l.source.Scan(); {
	case more:
		l.pending.Reset(append(l.change(bytes.Clone(l.source.Bytes())), '\n'))
		return l.pending.Read(p)
	case errors.Is(l.source.Err(), bufio.ErrTooLong):
		return 0, fmt.Errorf("it sent a message over the limit of %s", text.Size(maxMessage))
	case l.source.Err() != nil:
		return 0, l.source.Err()
	}
	return 0, io.EOF
}
