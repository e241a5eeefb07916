package profile

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/secret"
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
	Text, Source string
	// Base is the folder of the project whose config holds it, or empty.
	Base string
}

func (l *Located) parse(text string, at origin) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("the value is empty")
	}
	*l = Located{text, at.place, at.base}
	return nil
}

// MarshalText gives the text alone.
func (l Located) MarshalText() ([]byte, error) { return []byte(l.Text), nil }

// Duration is written like 90s, 10m or 1h30m.
type Duration time.Duration

func (d *Duration) parse(text string, _ origin) error {
	parsed, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		return fmt.Errorf("%q is not a duration; give a unit, as in 30s, 10m or 2h", text)
	}
	*d = Duration(parsed)
	return nil
}

// MarshalText spells the duration without empty units.
func (d Duration) MarshalText() ([]byte, error) {
	s := time.Duration(d).String()
	for _, unit := range []string{"m0s", "h0m"} {
		if strings.HasSuffix(s, unit) {
			s = s[:len(s)-2]
		}
	}
	return []byte(s), nil
}

// Expanded is a string in which ${VAR} and ${VAR:-default} are replaced from the environment.
type Expanded string

var variable = regexp.MustCompile(`\$\{([A-Za-z_]\w*)(:-[^}]*)?\}`)

func (e *Expanded) parse(text string, at origin) (err error) {
	*e = Expanded(variable.ReplaceAllStringFunc(text, func(use string) string {
		name, fallback, hasFallback := strings.Cut(use[2:len(use)-1], ":-")
		value, set := os.LookupEnv(name)
		if hasFallback && value == "" {
			return fallback
		}
		if !set && !at.checkOnly {
			err = fmt.Errorf("the variable %s is not set; export it, or write ${%s:-default}", name, name)
		}
		return value
	}))
	return err
}

// Secret is an [Expanded] header value, which is never shown.
type Secret string

func (s *Secret) parse(text string, at origin) error {
	if err := (*Expanded)(s).parse(text, at); err != nil {
		return err
	}
	*s = Secret(strings.TrimSpace(string(*s)))
	if strings.ContainsAny(string(*s), "\r\n\x00") {
		return errors.New("the value holds a line break; a header must be one line")
	}
	return nil
}

// MarshalJSON masks the value.
func (Secret) MarshalJSON() ([]byte, error) { return json.Marshal(secret.Mask) }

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
	if err := (*Expanded)(u).parse(text, at); err != nil || at.checkOnly {
		return err
	}
	if !u.Valid() {
		return fmt.Errorf("%q is not a URL; it must start with http:// or https://", text)
	}
	return nil
}

// Valid reports whether u is an HTTP or HTTPS address.
func (u URL) Valid() bool {
	parsed, err := url.Parse(string(u))
	return err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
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
func (u URL) MarshalJSON() ([]byte, error) { return json.Marshal(u.String()) }

// SecretURL is a [URL] that is itself a credential, as a webhook's is.
type SecretURL string

func (u *SecretURL) parse(text string, at origin) error {
	if at.checkOnly {
		*u = SecretURL(text)
		return nil
	}
	return (*URL)(u).parse(text, at)
}

// MarshalJSON masks the value.
func (SecretURL) MarshalJSON() ([]byte, error) { return json.Marshal(secret.Mask) }
