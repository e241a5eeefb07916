package profile

import (
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/bamboo/bamboo/internal/secret"
)

// passwordPattern finds the password of a URL in either of its places: after the user's name, or in the query.
const passwordPattern = `^(?P<user>\w+://[^:/@]*:)(?P<userPassword>[^/]*)(?P<at>@)` +
	`|(?P<parameter>[?&](?:ssl)?password=)(?P<queryPassword>[^&]*)`

// DSN is the [Expanded] address of a database.
type DSN struct {
	// Engine is postgres, mysql or sqlite.
	Engine string
	// Address is a URL or, for SQLite, a path.
	Address string
	// Base is the folder of the project whose config holds it, or empty.
	Base string

	variables []string // the names of those that the address was expanded from
}

func (d *DSN) parse(text string, at origin) error {
	expanded, err := expand(text, at)
	if err != nil {
		return err
	}
	if at.checkOnly {
		d.Address = text
		return nil
	}

	*d = DSN{
		Address:   strings.TrimSpace(expanded),
		Base:      at.base,
		variables: variablesIn(text),
	}
	scheme, rest, _ := strings.Cut(d.Address, ":")
	switch scheme {
	case "sqlite", "sqlite3":
		d.Engine = "sqlite"
		d.Address = strings.TrimPrefix(rest, "//")
		return nil
	case "postgres", "postgresql":
		d.Engine = "postgres"
	case "mysql", "mariadb":
		d.Engine = "mysql"
	}

	if d.Engine == "" || !isDatabaseURL(d.Address) {
		return errors.New("write postgres://USER:PASSWORD@HOST/NAME, the same with mysql://, or sqlite:PATH; " +
			"percent-encode any / ? # or % in the password")
	}
	return nil
}

// isDatabaseURL reports whether an address parses as its writer meant. A raw / ? or # in a password would make the
// rest of the password a path, which errors quote.
func isDatabaseURL(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	return parsed.Opaque == "" && !strings.Contains(parsed.Path+parsed.Fragment, "@")
}

// AddTo marks the password, and the variables that hold it or the whole address, as secret.
func (d DSN) AddTo(secrets *secret.Set) {
	if d.Engine == "sqlite" {
		return
	}

	pattern := regexp.MustCompile(passwordPattern)
	for _, match := range pattern.FindAllStringSubmatch(d.Address, -1) {
		// With its surroundings, even a short password is recognised.
		secrets.Add(match[0])

		password := match[pattern.SubexpIndex("userPassword")] + match[pattern.SubexpIndex("queryPassword")]
		d.addPassword(secrets, password)
	}

	for _, name := range d.variables {
		if strings.Contains(os.Getenv(name), "://") {
			secrets.AddVariables(name)
		}
	}
}

func (d DSN) addPassword(secrets *secret.Set, password string) {
	// A password that is also the name of the user or the database is too common a word to mask on its own.
	if strings.Count(d.Address, password) == 1 {
		unescaped, _ := url.PathUnescape(password)
		secrets.Add(password)
		secrets.Add(unescaped)
	}

	for _, name := range d.variables {
		if os.Getenv(name) == password {
			secrets.AddVariables(name)
		}
	}
}

// MarshalJSON masks the password.
func (d DSN) MarshalJSON() ([]byte, error) {
	if d.Engine == "sqlite" {
		return json.Marshal("sqlite:" + d.Address)
	}
	masked := regexp.MustCompile(passwordPattern).ReplaceAllString(d.Address, "${user}${parameter}"+secret.Mask+"${at}")
	return json.Marshal(masked)
}
