package textcall

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/bamboo/bamboo/internal/text"
)

const whitespace = " \t\r\n"

// cursor is a place in a text. It only moves forward, even when it fails, which keeps all reading linear.
type cursor struct {
	text string
	at   int
}

func (c *cursor) rest() string { return c.text[c.at:] }

func (c *cursor) skipSpace() { c.takeWhile(whitespace) }

// takeWhile reads the characters that are in a set.
func (c *cursor) takeWhile(set string) string {
	start := c.at
	c.at = len(c.text) - len(strings.TrimLeft(c.rest(), set))
	return c.text[start:c.at]
}

// atEnd reports whether only white space is left.
func (c *cursor) atEnd() bool {
	c.skipSpace()
	return c.rest() == ""
}

// sees reports whether a token comes next, after any white space.
func (c *cursor) sees(token string) bool {
	c.skipSpace()
	return startsWith(c.rest(), token)
}

// take reads a token if it comes next, after any white space.
func (c *cursor) take(token string) bool {
	c.skipSpace()
	inText, inToken := commonPrefix(c.rest(), token)
	if inToken < len(token) {
		return false
	}
	c.at += inText
	return true
}

// expect is [cursor.take] for a token that must come.
func (c *cursor) expect(token string) error {
	if !c.take(token) {
		return c.unexpected(token)
	}
	return nil
}

func (c *cursor) unexpected(wanted string) error {
	if c.atEnd() {
		return fmt.Errorf("it ends where %s should come", wanted)
	}
	const shown = 30
	found := c.rest()[:min(len(c.rest()), 4*shown)]
	return fmt.Errorf("it has %q where %s should come", text.Clip(found, shown), wanted)
}

// takeUntil reads up to and including a token, and returns what came before it.
func (c *cursor) takeUntil(token string) (string, error) {
	before, _, found := strings.Cut(c.rest(), token)
	c.at += len(before)
	if !found {
		return "", c.unexpected(token)
	}
	c.at += len(token)
	return before, nil
}

// word reads the name of a tool or of an argument, or a number.
func (c *cursor) word() string {
	c.skipSpace()
	return c.takeWhile("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.$")
}

// attribute reads a word that may be in quotes.
func (c *cursor) attribute() string {
	c.takeWhile(`"'`)
	word := c.word()
	c.takeWhile(`"'`)
	return word
}

// json reads one JSON value.
func (c *cursor) json() (json.RawMessage, error) {
	decoder := json.NewDecoder(strings.NewReader(c.rest()))
	var value json.RawMessage
	err := decoder.Decode(&value)
	if err == nil {
		c.at += int(decoder.InputOffset())
		return value, nil
	}

	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		c.at = min(c.at+int(syntax.Offset), len(c.text))
	} else {
		c.at = len(c.text)
	}
	return nil, fmt.Errorf("its JSON is not valid: %w", err)
}

func startsWith(s, token string) bool {
	_, inToken := commonPrefix(s, token)
	return inToken == len(token)
}

// commonPrefix returns how many bytes of s and of an ASCII token agree. DeepSeek's wide bar and low block
// count as | and _, since its tokens turn up in every mixture of the two.
func commonPrefix(s, token string) (inText, inToken int) {
	const wideBar, lowBlock = "｜", "▁"
	for ; inToken < len(token) && inText < len(s); inToken++ {
		switch wanted := token[inToken]; {
		case s[inText] == wanted:
			inText++
		case wanted == '|' && strings.HasPrefix(s[inText:], wideBar):
			inText += len(wideBar)
		case wanted == '_' && strings.HasPrefix(s[inText:], lowBlock):
			inText += len(lowBlock)
		default:
			return inText, inToken
		}
	}
	return inText, inToken
}
