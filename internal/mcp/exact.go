package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

// The library decodes schemas and structured content into floats and maps, which rounds large
// numbers and reorders keys. So on its way in, a result that has any gets a copy of itself as text.

const (
	// exactKey is the key of that copy in the result's _meta.
	exactKey       = "bambooExact"
	maxMessageSize = 32_000_000
	// maxMessageNesting is the deepest that the library takes. It would drop a deeper message, and wait for another.
	maxMessageNesting = 1000
)

// keepExact adds the copy to a message that needs one. It also cuts what is too deep for the library.
func keepExact(message []byte) []byte {
	message = text.CutNesting(message, maxMessageNesting)
	result := gjson.GetBytes(message, "result")
	needsCopy := result.Get("structuredContent").Exists() || result.Get("tools").IsArray()
	if !needsCopy {
		return message
	}

	withCopy, err := sjson.SetBytes(message, "result._meta."+exactKey, result.Raw)
	if err != nil {
		return message
	}
	// The original may hold a number that no float can, which the library would refuse.
	withCopy, err = sjson.DeleteBytes(withCopy, "result.structuredContent")
	if err != nil {
		return message
	}
	return withCopy
}

// keepExactBody applies keepExact to a response, which is one message or a stream of events.
func keepExactBody(res *http.Response) error {
	if !llm.IsJSON(res) {
		res.Body = mapLines(res.Body, keepExactEventLine)
		return nil
	}

	original := res.Body
	defer original.Close()
	message, err := paths.ReadAll(original, maxMessageSize)
	if err != nil {
		return err
	}
	res.Body = io.NopCloser(bytes.NewReader(keepExact(message)))
	return nil
}

func keepExactEventLine(line []byte) []byte {
	const prefix = "data:"
	message, isData := bytes.CutPrefix(line, []byte(prefix))
	if !isData {
		return line
	}
	return append([]byte(prefix), keepExact(message)...)
}

// decodeExact decodes a result as the server wrote it.
func decodeExact(result sdk.Result, target any) error {
	if written, ok := result.GetMeta()[exactKey].(string); ok {
		return json.Unmarshal([]byte(written), target)
	}
	return json.Unmarshal(llm.JSON(result), target)
}

// lineMapper is a stream whose lines have been passed through a function.
type lineMapper struct {
	io.Closer
	scanner *bufio.Scanner
	change  func(line []byte) []byte
	pending bytes.Reader // what has not yet been read of the present line
}

// mapLines passes each line of source, without its ending, through change, which may keep or alter the bytes.
func mapLines(source io.ReadCloser, change func(line []byte) []byte) io.ReadCloser {
	scanner := bufio.NewScanner(source)
	scanner.Buffer(nil, maxMessageSize)
	return &lineMapper{Closer: source, scanner: scanner, change: change}
}

func (m *lineMapper) Read(p []byte) (int, error) {
	if m.pending.Len() == 0 {
		if err := m.nextLine(); err != nil {
			return 0, err
		}
	}
	return m.pending.Read(p)
}

func (m *lineMapper) nextLine() error {
	if m.scanner.Scan() {
		line := m.change(bytes.Clone(m.scanner.Bytes()))
		m.pending.Reset(append(line, '\n'))
		return nil
	}

	err := m.scanner.Err()
	switch {
	case err == nil:
		return io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("it sent a message over the limit of %s", text.Size(maxMessageSize))
	default:
		return err
	}
}
