package profile

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/text"
)

// scalar is a value that is written as a string and has its own syntax.
type scalar interface {
	parse(text string, at origin) error
}

// origin is where a value was written.
type origin struct {
	place string // file:line, a flag or a variable
	base  string // the project that the file belongs to, if any
	// checkOnly is true of a file that is only being checked, whose variables need not be set.
	checkOnly bool
}

// Located is text that another package will parse, and where it was written.
type Located struct {
	Text   string
	Source string
	// Base is the folder of the project whose config holds it, or empty.
	Base string
}

func (l *Located) parse(text string, at origin) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("the value is empty")
	}
	*l = Located{Text: text, Source: at.place, Base: at.base}
	return nil
}

// MarshalText gives the text alone.
func (l Located) MarshalText() ([]byte, error) {
	return []byte(l.Text), nil
}

// Duration is written like 90s, 1h30m or 7d.
type Duration time.Duration

func (d *Duration) parse(written string, _ origin) error {
	parsed, err := text.ParseDuration(strings.ReplaceAll(written, " ", ""))
	if err != nil {
		return fmt.Errorf("%q is not a duration; give a unit, as in 30s, 10m or 2h", written)
	}
	*d = Duration(parsed)
	return nil
}

// MarshalText spells the duration without empty units at its end: 1h, and not 1h0m0s.
func (d Duration) MarshalText() ([]byte, error) {
	text := time.Duration(d).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return []byte(text), nil
}

// Encoding is the name of a character set, such as gbk.
type Encoding text.Charset

func (e *Encoding) parse(label string, _ origin) error {
	charset, err := text.ParseCharset(label)
	*e = Encoding(charset)
	return err
}

// Size is a number of bytes, written like 500MB, 2GB or 1.5GiB.
type Size int64

// minSize catches a number whose unit has been left out.
const minSize = 1_000_000

func (s *Size) parse(text string, _ origin) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size > math.MaxInt64 || size != 0 && size < minSize {
		return fmt.Errorf("%q is not a size of 1MB or more; give a unit, as in 500MB or 2GB, or 0 for no limit", text)
	}
	*s = Size(size)
	return nil
}

// MarshalText spells the size exactly, in the largest unit that divides it.
func (s Size) MarshalText() ([]byte, error) {
	for _, unit := range []string{"GiB", "GB", "MiB", "MB"} {
		bytes, _ := humanize.ParseBytes("1" + unit) // These are all valid.
		if s%Size(bytes) == 0 {
			return fmt.Appendf(nil, "%d%s", s/Size(bytes), unit), nil
		}
	}
	return fmt.Appendf(nil, "%dB", s), nil
}

// Expanded is a string in which ${VAR} and ${VAR:-default} are replaced from the environment.
type Expanded string

func (e *Expanded) parse(text string, at origin) error {
	expanded, err := expand(text, at)
	if err != nil {
		return err
	}
	*e = Expanded(expanded)
	return nil
}

var variablePattern = regexp.MustCompile(`\$\{([A-Za-z_]\w*)(:-[^}]*)?\}`)

// expand replaces the variables in text. Their values are not expanded in turn.
func expand(text string, at origin) (string, error) {
	var unset string
	expanded := variablePattern.ReplaceAllStringFunc(text, func(reference string) string {
		inBraces := reference[len("${") : len(reference)-len("}")]
		name, fallback, hasFallback := strings.Cut(inBraces, ":-")

		value, isSet := os.LookupEnv(name)
		if hasFallback && value == "" {
			return fallback
		}
		if !isSet {
			unset = name
		}
		return value
	})

	if unset != "" && !at.checkOnly {
		return "", fmt.Errorf("the variable %s is not set; export it, or write ${%s:-default}", unset, unset)
	}
	return expanded, nil
}

// variablesIn returns the names of the variables that text uses.
func variablesIn(text string) []string {
	var names []string
	for _, match := range variablePattern.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

// Secret is an [Expanded] header value, which is never shown.
type Secret string

func (s *Secret) parse(text string, at origin) error {
	expanded, err := expand(text, at)
	if err != nil {
		return err
	}
	value := strings.TrimSpace(expanded)
	if strings.ContainsAny(value, "\r\n\x00") {
		return errors.New("the value holds a line break; a header must be one line")
	}
	*s = Secret(value)
	return nil
}

// MarshalJSON masks the value.
func (Secret) MarshalJSON() ([]byte, error) {
	return json.Marshal(secret.Mask)
}

// Credential is a [Secret] that also knows which variables it was made from, so that those can be kept from commands.
type Credential struct {
	Value     string
	Variables []string
}

func (c *Credential) parse(text string, at origin) error {
	var value Secret
	err := value.parse(text, at)
	*c = Credential{Value: string(value), Variables: variablesIn(text)}
	return err
}

// Reveal returns headers as they are to be sent.
func Reveal(headers map[string]Secret) map[string]string {
	plain := map[string]string{}
	for name, value := range headers {
		plain[name] = string(value)
	}
	return plain
}

// URL is an [Expanded] HTTP address.
type URL string

func (u *URL) parse(text string, at origin) error {
	expanded, err := expand(text, at)
	if err != nil {
		return err
	}
	*u = URL(expanded)
	if !at.checkOnly && !u.Valid() {
		return fmt.Errorf("%q is not a URL; it must start with http:// or https://", text)
	}
	return nil
}

// Valid reports whether u is an HTTP or HTTPS address.
func (u URL) Valid() bool {
	parsed, err := url.Parse(string(u))
	if err != nil || parsed.Host == "" {
		return false
	}
	return parsed.Scheme == "http" || parsed.Scheme == "https"
}

// String leaves out the parts of an address that may hold credentials.
func (u URL) String() string {
	parsed, err := url.Parse(string(u))
	if err != nil {
		return secret.Mask
	}
	if parsed.RawQuery != "" {
		parsed.RawQuery = secret.Mask
	}
	return parsed.Redacted()
}

// MarshalJSON encodes [URL.String].
func (u URL) MarshalJSON() ([]byte, error) {
	return json.Marshal(u.String())
}

// SecretURL is a [URL] that is itself a credential, as a webhook's is.
type SecretURL string

func (u *SecretURL) parse(text string, at origin) error {
	if at.checkOnly {
		// Expanding it could leave it empty, and so make a required key look missing.
		*u = SecretURL(text)
		return nil
	}
	return (*URL)(u).parse(text, at)
}

// MarshalJSON masks the value.
func (SecretURL) MarshalJSON() ([]byte, error) {
	return json.Marshal(secret.Mask)
}
