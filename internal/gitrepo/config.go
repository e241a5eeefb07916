package gitrepo

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

// MaxConfigBytes is the size of the largest config file that is read.
const MaxConfigBytes = 4_000_000

var errMalformed = errors.New("it is not a valid git config file")

// Key names a setting. Section and Name are in lower case, since git ignores theirs.
type Key struct {
	Section    string
	Subsection string
	Name       string
}

// String spells the key as `git config` takes it.
func (k Key) String() string {
	if k.Subsection == "" {
		return k.Section + "." + k.Name
	}
	return k.Section + "." + k.Subsection + "." + k.Name
}

// parseKey is the reverse of [Key.String].
func parseKey(spelled string) Key {
	section, rest, _ := strings.Cut(spelled, ".")
	key := Key{Section: strings.ToLower(section), Name: strings.ToLower(rest)}
	if dot := strings.LastIndexByte(rest, '.'); dot >= 0 {
		key.Subsection = rest[:dot]
		key.Name = strings.ToLower(rest[dot+1:])
	}
	return key
}

// setting is one assignment in a config file, or the header of a section if its key has no Name.
type setting struct {
	Key
	value string
	// start and end are its offsets in the file. An assignment takes in the rest of its line.
	start, end int
}

func (s setting) isHeader() bool { return s.Name == "" }

// readRegular reads a file of at most limit bytes. It refuses a pipe or a device, which could make it wait.
func readRegular(path string, limit int) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fs.ErrInvalid
	}
	data, err := paths.ReadFile(path, limit)
	return string(data), err
}

// configParser reads the syntax that git-config(1) describes.
type configParser struct {
	source string
	offset int
}

// parseConfig returns the headers and assignments of a config file, in order. With an error it returns
// those that came before the fault.
func parseConfig(source string) ([]setting, error) {
	p := configParser{source: source}
	if strings.HasPrefix(source, "\ufeff") {
		p.offset = len("\ufeff")
	}

	var settings []setting
	var section Key
	for p.offset < len(source) {
		current := setting{start: p.offset}
		var err error
		switch c := p.next(); {
		case c == '\n' || isBlank(c):
			continue
		case c == '#' || c == ';':
			p.skipLine()
			continue
		case c == '[':
			section, err = p.header()
			current.Key = section
		case isLetter(c):
			p.offset = current.start
			current.Key = section
			current.Name = strings.ToLower(p.word(""))
			current.value, err = p.assignment()
		default:
			err = errMalformed
		}
		if err != nil {
			return settings, err
		}
		current.end = p.offset
		settings = append(settings, current)
	}
	return settings, nil
}

// next returns the next byte. CRLF and the end of the file both read as a line feed.
func (p *configParser) next() byte {
	if strings.HasPrefix(p.source[p.offset:], "\r\n") {
		p.offset++
	}
	if p.offset == len(p.source) {
		return '\n'
	}
	p.offset++
	return p.source[p.offset-1]
}

// nextAfterBlanks returns the next byte that is not a blank.
func (p *configParser) nextAfterBlanks() byte {
	for {
		if c := p.next(); !isBlank(c) {
			return c
		}
	}
}

func (p *configParser) skipLine() {
	_, rest, _ := strings.Cut(p.source[p.offset:], "\n")
	p.offset = len(p.source) - len(rest)
}

// word reads letters, digits, hyphens and any of the extra characters.
func (p *configParser) word(extra string) string {
	start := p.offset
	for p.offset < len(p.source) {
		c := p.source[p.offset]
		if !isLetter(c) && strings.IndexByte("0123456789-"+extra, c) < 0 {
			break
		}
		p.offset++
	}
	return p.source[start:p.offset]
}

// header reads what follows the "[" of [section], [section "subsection"] or [section.subsection].
func (p *configParser) header() (Key, error) {
	name := strings.ToLower(p.word("."))
	c := p.nextAfterBlanks()
	if c == '"' {
		subsection, err := p.subsection()
		if err != nil {
			return Key{}, err
		}
		name += "." + subsection
		c = p.next()
	}
	if c != ']' || name == "" {
		return Key{}, errMalformed
	}
	section, subsection, _ := strings.Cut(name, ".")
	return Key{Section: section, Subsection: subsection}, nil
}

// subsection reads up to the closing quote.
func (p *configParser) subsection() (string, error) {
	var name []byte
	for {
		c := p.next()
		if c == '"' {
			return string(name), nil
		}
		if c == '\\' {
			c = p.next()
		}
		if c == '\n' || c == 0 { // At a NUL git would cut the key short, and so read another.
			return "", errMalformed
		}
		name = append(name, c)
	}
}

// assignment reads what follows a name. A name alone means true.
func (p *configParser) assignment() (string, error) {
	switch p.nextAfterBlanks() {
	case '\n':
		return "true", nil
	case '=':
		return p.value()
	default:
		return "", errMalformed
	}
}

// value reads to the end of the line, or of the last line that a backslash joins to it.
func (p *configParser) value() (string, error) {
	var value []byte
	kept := 0 // the length without the blanks at the end
	quoted := false
	for {
		switch c := p.next(); {
		case c == '\n' && quoted:
			return "", errMalformed
		case c == '\n':
			return string(value[:kept]), nil
		case !quoted && (c == '#' || c == ';'):
			p.skipLine()
			return string(value[:kept]), nil
		case !quoted && isBlank(c):
			if len(value) > 0 {
				value = append(value, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c == '\\':
			escaped, ok := unescape(p.next())
			if !ok {
				return "", errMalformed
			}
			value = append(value, escaped...)
		default:
			value = append(value, c)
		}
		kept = len(value)
	}
}

// unescape returns what a backslash and c stand for.
func unescape(c byte) (string, bool) {
	switch c {
	case '\n':
		return "", true
	case 'n':
		return "\n", true
	case 't':
		return "\t", true
	case 'b':
		return "\b", true
	case '\\', '"':
		return string(c), true
	default:
		return "", false
	}
}

func isBlank(c byte) bool  { return c == ' ' || c == '\t' || c == '\r' }
func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

// isBoolean reports whether git reads a value as true or false.
func isBoolean(value string) bool {
	switch strings.ToLower(value) {
	case "true", "yes", "on", "1", "false", "no", "off", "0", "":
		return true
	default:
		return false
	}
}
