package textcall

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
)

// tags is a form that has a tag for the call and one for each argument. It only looks like XML: nothing is
// escaped, and a value does not show its type.
type tags struct {
	opener      string
	closer      string
	valueOpener string
	valueCloser string
	// padded is true if each value stands between two line breaks that are no part of it.
	padded bool
}

var (
	qwenTags = tags{
		opener: "<function=", closer: "</function>",
		valueOpener: "<parameter=", valueCloser: "</parameter>",
		padded: true,
	}
	invokeTags = tags{
		opener: "<invoke name=", closer: "</invoke>",
		valueOpener: "<parameter name=", valueCloser: "</parameter>",
	}
	dsmlTags = tags{
		opener: "<|DSML|invoke name=", closer: "</|DSML|invoke>",
		valueOpener: "<|DSML|parameter name=", valueCloser: "</|DSML|parameter>",
	}
	glmTags = tags{
		opener: "<tool_call>", closer: "</tool_call>",
		valueOpener: "<arg_key>", valueCloser: "</arg_value>",
	}
)

// read reads a call from its name on.
func (t tags) read(p *parser) error {
	name := p.attribute()
	if name == "" {
		return errNoCall
	}
	if p.take("/>") {
		p.add(name, nil)
		return nil
	}
	if err := p.expect(">"); err != nil {
		return err
	}
	if p.sees("{") { // Llama 3.1 has JSON in these tags.
		err := p.jsonArguments(name)
		p.take(t.closer)
		return err
	}

	arguments := map[string]json.RawMessage{}
	for p.take(t.valueOpener) {
		key, value, err := t.readArgument(p, name)
		if err != nil {
			return err
		}
		arguments[key] = value
	}
	if !t.endsCall(&p.cursor) {
		return p.unexpected(t.closer)
	}
	p.take(t.closer)
	p.add(name, llm.JSON(arguments))
	return nil
}

func (t tags) readArgument(p *parser, tool string) (key string, value json.RawMessage, err error) {
	key = p.attribute()
	types := p.tools.typesToRead(tool, key)
	if p.take("string=") { // DSML says whether the value is a string.
		types = nil
		if p.attribute() == "true" {
			types = []string{"string"}
		}
	}
	if err := p.expect(">"); err != nil {
		return "", nil, err
	}

	written, err := t.readValue(p, key)
	if err != nil {
		return "", nil, err
	}
	if t.padded {
		written = withoutPadding(written)
	}
	return key, typedValue(written, types), nil
}

// withoutPadding drops one line break from each end of a value. The first shows which kind the model writes.
func withoutPadding(value string) string {
	lineBreak := "\n"
	if strings.HasPrefix(value, "\r\n") {
		lineBreak = "\r\n"
	}
	return strings.TrimSuffix(strings.TrimPrefix(value, lineBreak), lineBreak)
}

// glmArguments reads any number of <arg_key>K</arg_key><arg_value>V</arg_value>.
func (p *parser) glmArguments(name string) error {
	arguments := map[string]json.RawMessage{}
	for p.take(glmTags.valueOpener) {
		key := p.word()
		if err := p.expect("</arg_key>"); err != nil {
			return err
		}
		if err := p.expect("<arg_value>"); err != nil {
			return err
		}
		written, err := glmTags.readValue(p, key)
		if err != nil {
			return err
		}
		arguments[key] = typedValue(written, p.tools.typesToRead(name, key))
	}
	p.add(name, llm.JSON(arguments))
	return nil
}

// readValue reads a value and its closing tag. The value may itself hold such tags, as a file about them
// does. So they are counted, and the value ends only at one after which the call goes on or ends. If they do
// not add up, it is better to fail than to guess where a file's content stops.
func (t tags) readValue(p *parser, key string) (string, error) {
	start := p.at
	nested := 0
	for {
		if _, err := p.takeUntil("<"); err != nil {
			return "", fmt.Errorf("the value of %q has no closing tag", key)
		}
		tag := cursor{text: p.text, at: p.at - len("<")}
		end := tag.at

		switch {
		case tag.take(t.valueOpener):
			nested++
		case !tag.take(t.valueCloser):
		case nested > 0:
			nested--
		case tag.sees(t.valueOpener), t.endsCall(&tag):
			p.at = tag.at
			return p.text[start:end], nil
		}
	}
}

// endsCall reports whether the call's closing tag comes next, or anything that may come after that tag.
func (t tags) endsCall(c *cursor) bool {
	return c.atEnd() || c.sees(t.closer) || c.sees(t.opener) || slices.ContainsFunc(wrappers, c.sees)
}
