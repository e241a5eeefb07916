// Package text reads, cuts and cleans text that comes from files, commands and models.
package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// ErrBinary reports data that is not text in any supported encoding.
var ErrBinary = errors.New("it holds binary data, not text")

// SniffLen is how many leading bytes [Sniff] looks at.
const SniffLen = 8192

// Encoding is how a text is stored.
type Encoding int

// The encodings that can be told apart by their first bytes.
const (
	Plain Encoding = iota // This is UTF-8, or a legacy encoding whose bytes pass through unchanged.
	UTF8BOM
	UTF16LE
	UTF16BE
)

const bom = "\ufeff"

// Sniff names the encoding of data from its start, or returns [ErrBinary].
func Sniff(data []byte) (Encoding, error) {
	data = data[:min(len(data), SniffLen)]
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe, 0, 0}): // This is UTF-32, which is not supported.
		return Plain, ErrBinary
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return UTF16LE, nil
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return UTF16BE, nil
	case bytes.IndexByte(data, 0) >= 0:
		return Plain, ErrBinary
	case bytes.HasPrefix(data, []byte(bom)):
		return UTF8BOM, nil
	default:
		return Plain, nil
	}
}

// Decode returns data without its byte order mark, converted from UTF-16 if need be.
// Bytes that are not UTF-8 and line endings are left as they are.
func Decode(data []byte) (string, Encoding, error) {
	enc, err := Sniff(data)
	if err != nil {
		return "", enc, err
	}
	if enc == Plain {
		return string(data), enc, nil
	}
	decoded, err := io.ReadAll(enc.Reader(bytes.NewReader(data)))
	return string(decoded), enc, err
}

// Clean decodes a file that a person saved, giving valid UTF-8 with LF line endings.
func Clean(data []byte) (string, error) {
	decoded, _, err := Decode(data)
	if err != nil {
		return "", err
	}
	return Valid(LF(decoded)), nil
}

// Reader decodes r, which must be at the start of a text in this encoding.
func (e Encoding) Reader(r io.Reader) io.Reader {
	switch e {
	case Plain:
		return r
	case UTF8BOM:
		_, _ = io.CopyN(io.Discard, r, int64(len(bom))) // A failure shows again on the next read.
		return r
	default:
		return e.utf16().NewDecoder().Reader(r)
	}
}

// Encode is the inverse of [Decode].
func (e Encoding) Encode(s string) []byte {
	switch e {
	case Plain:
		return []byte(s)
	case UTF8BOM:
		return []byte(bom + s)
	default:
		data, _ := e.utf16().NewEncoder().Bytes([]byte(s)) // UTF-16 can encode anything.
		return data
	}
}

func (e Encoding) utf16() encoding.Encoding {
	if e == UTF16LE {
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	}
	return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
}

// LF turns CRLF line endings into LF.
func LF(s string) string {
	return strings.ReplaceAll(s, "\r\n", "\n")
}

// Valid spells each NUL, and each byte that is not UTF-8, as \xNN. Unlike U+FFFD this loses nothing.
func Valid(s string) string {
	if utf8.ValidString(s) && !strings.Contains(s, "\x00") {
		return s
	}

	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		invalid := r == utf8.RuneError && size == 1
		if invalid || r == 0 {
			fmt.Fprintf(&out, `\x%02x`, s[0])
		} else {
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}
