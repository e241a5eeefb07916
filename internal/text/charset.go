package text

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
)

// Charset is the encoding that the user has named for text that is neither UTF-8 nor UTF-16. The zero
// value names none, and leaves all text as it is.
type Charset string

// ParseCharset takes any label of the WHATWG Encoding Standard. UTF-8 stands for no charset.
func ParseCharset(label string) (Charset, error) {
	const examples = "name one such as gbk, big5, shift_jis, euc-kr, windows-1251 or latin1"
	found, err := htmlindex.Get(label)
	if err != nil {
		return "", fmt.Errorf("%q is not a known encoding; %s", Clip(label, 100), examples)
	}
	name, err := htmlindex.Name(found)
	if err != nil {
		return "", err
	}

	switch name {
	case "utf-8":
		return "", nil
	case "utf-16le", "utf-16be":
		return "", fmt.Errorf("UTF-16 is known by its byte order mark, and needs no setting; %s", examples)
	case "iso-2022-jp", "replacement":
		return "", fmt.Errorf("text in %s cannot be told from UTF-8; convert it with iconv", label)
	default:
		return Charset(name), nil
	}
}

func (c Charset) encoding() encoding.Encoding {
	found, err := htmlindex.Get(string(c))
	if err != nil {
		return encoding.Nop
	}
	return found
}

// Applies reports whether [Charset.Decode] would convert a text.
func (c Charset) Applies(raw string) bool { return c != "" && !utf8.ValidString(raw) }

// Decode converts a text to UTF-8, unless it is that already. Bytes that the charset lacks become U+FFFD.
func (c Charset) Decode(raw string) string {
	if !c.Applies(raw) {
		return raw
	}
	decoded, _ := c.encoding().NewDecoder().String(raw) // A decoder accepts any bytes.
	return decoded
}

// DecodeLosslessly converts a text only if [Charset.Encode] would give the same bytes back. It returns the
// charset that it has used, which is otherwise none.
func (c Charset) DecodeLosslessly(raw string) (string, Charset) {
	if !c.Applies(raw) {
		return raw, ""
	}
	decoded := c.Decode(raw)
	if again, err := c.Encode(decoded); err != nil || again != raw {
		return raw, ""
	}
	return decoded, c
}

// Encode converts a text from UTF-8. Its error names the first character that the charset lacks.
func (c Charset) Encode(content string) (string, error) {
	if c == "" {
		return content, nil
	}
	encoder := c.encoding().NewEncoder()
	encoded, err := encoder.String(content)
	if err == nil {
		return encoded, nil
	}
	for _, character := range content {
		if _, err := encoder.String(string(character)); err != nil {
			return "", fmt.Errorf("it is in %s, which has no %q (%U); write that another way", c, character, character)
		}
	}
	return "", err
}

// Clean is [Clean] for text that may be in the charset. It also returns the [Charset.Fault] of the text.
func (c Charset) Clean(data []byte) (content, fault string, err error) {
	raw, _, err := Decode(data)
	if err != nil {
		return "", "", err
	}
	decoded := c.Decode(raw)
	return Valid(LF(decoded)), c.Fault(raw, decoded), nil
}

// Fault says what is wrong with a text that [Charset.Decode] could not fully read, and is otherwise empty.
func (c Charset) Fault(raw, decoded string) string {
	switch {
	case utf8.ValidString(raw):
		return ""
	case c == "":
		return `not UTF-8, so some bytes are shown as \xNN and other characters may be wrong; ` +
			"bamboo's --encoding (such as gbk, shift_jis or latin1) decodes it"
	case strings.ContainsRune(decoded, utf8.RuneError):
		return fmt.Sprintf("neither UTF-8 nor valid %s, so some characters are wrong; check --encoding", c)
	default:
		return ""
	}
}
