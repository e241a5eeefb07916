package textcall

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bamboo/bamboo/internal/llm"
)

// maxNesting bounds the lists and objects within one another in a literal.
const maxNesting = 64

// gemmaQuote stands on both sides of a string, in which nothing is escaped.
const gemmaQuote = `<|"|>`

// literal reads a value as Python or Gemma writes it, and returns it as JSON. Depth counts the lists and
// objects around it.
func (c *cursor) literal(depth int) (json.RawMessage, error) {
	switch {
	case depth > maxNesting:
		return nil, fmt.Errorf("its arguments are nested more than %d deep", maxNesting)
	case c.take("{"):
		return c.members(":", "}", depth+1)
	case c.take("["):
		return c.items("]", depth+1)
	case c.take("("):
		return c.items(")", depth+1)
	case c.seesString():
		value, err := c.quoted()
		return llm.JSON(value), err
	}

	switch word := c.word(); word {
	case "True", "False":
		return json.RawMessage(strings.ToLower(word)), nil
	case "None":
		return json.RawMessage("null"), nil
	case "":
		return nil, c.unexpected("a value")
	default:
		if !json.Valid([]byte(word)) {
			return nil, fmt.Errorf("%.30q is not a value", word)
		}
		return json.RawMessage(word), nil
	}
}

// list reads items that are separated by commas, and the token that ends them.
func (c *cursor) list(closer string, readItem func() error) error {
	for !c.take(closer) {
		if err := readItem(); err != nil {
			return err
		}
		if !c.take(",") {
			return c.expect(closer)
		}
	}
	return nil
}

// items reads the rest of a list.
func (c *cursor) items(closer string, depth int) (json.RawMessage, error) {
	items := []json.RawMessage{}
	err := c.list(closer, func() error {
		item, err := c.literal(depth)
		items = append(items, item)
		return err
	})
	if err != nil {
		return nil, err
	}
	return llm.JSON(items), nil
}

// members reads the rest of an object, or of a call's named arguments.
func (c *cursor) members(separator, closer string, depth int) (json.RawMessage, error) {
	members := map[string]json.RawMessage{}
	err := c.list(closer, func() error {
		key, err := c.key()
		if err != nil {
			return err
		}
		if err := c.expect(separator); err != nil {
			return err
		}
		members[key], err = c.literal(depth)
		return err
	})
	if err != nil {
		return nil, err
	}
	return llm.JSON(members), nil
}

func (c *cursor) key() (string, error) {
	if c.seesString() {
		return c.quoted()
	}
	if word := c.word(); word != "" {
		return word, nil
	}
	return "", c.unexpected("the name of an argument")
}

func (c *cursor) seesString() bool { return c.sees(gemmaQuote) || c.sees(`"`) || c.sees(`'`) }

// quoted reads a string.
func (c *cursor) quoted() (string, error) {
	if c.take(gemmaQuote) {
		return c.takeUntil(gemmaQuote)
	}
	quote := c.rest()[:1]
	if triple := strings.Repeat(quote, 3); c.sees(triple) {
		quote = triple
	}
	c.at += len(quote)

	var value strings.Builder
	for !strings.HasPrefix(c.rest(), quote) {
		switch {
		case c.rest() == "":
			return "", c.unexpected("a closing quote")
		case c.rest()[0] == '\\':
			value.WriteString(c.escape())
		default:
			value.WriteByte(c.rest()[0])
			c.at++
		}
	}
	c.at += len(quote)
	return value.String(), nil
}

// escape reads a backslash and what it escapes. As in Python, one that escapes nothing stands for itself.
func (c *cursor) escape() string {
	switch {
	case c.take(`\'`):
		return "'"
	case c.take("\\\n"):
		return ""
	}
	character, _, after, err := strconv.UnquoteChar(c.rest(), '"')
	if err == nil {
		c.at = len(c.text) - len(after)
		return string(character)
	}

	// Models also write a character beyond U+FFFF as JSON does, in two halves.
	pair := c.rest()[:min(len(c.rest()), len(`\ud83d\ude00`))]
	var joined string
	if json.Unmarshal([]byte(`"`+pair+`"`), &joined) == nil && utf8.RuneCountInString(joined) == 1 {
		c.at += len(pair)
		return joined
	}
	c.at++
	return `\`
}
