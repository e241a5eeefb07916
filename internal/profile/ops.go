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

// Database is one that database_execute can query.
type Database struct {
	DSN         DSN      `json:"dsn" required:"true" doc:"postgres://..., mysql://... or sqlite:PATH"`
	Description string   `json:"description,omitempty" doc:"Tells the model what is in it"`
	MaxRows     int      `json:"max_rows,omitempty" min:"1" max:"1000000" doc:"By default 200"`
	MaxBytes    int      `json:"max_bytes,omitempty" min:"200" doc:"Of one result; by default tools.max_output_bytes, which it cannot exceed"`
	Timeout     Duration `json:"timeout,omitempty" min:"0.001" doc:"For one statement; by default 10s"`
	AllowWrite  bool     `json:"allow_write,omitempty" doc:"Lets statements that change things go to the policy"`
}

// Knowledge switches on the knowledge tools.
type Knowledge struct {
	Sources    []Source `json:"sources,omitempty" doc:"Files, folders and URLs to keep indexed"`
	Embeddings string   `json:"embeddings,omitempty" doc:"PROVIDER/ID of an embedding model, which makes search hybrid"`
}

// Source is a path, or an [Expanded] URL.
type Source struct{ Located }

func (s *Source) parse(text string, at origin) error {
	expanded := Expanded(text)
	if strings.Contains(text, "://") || strings.HasPrefix(text, "${") {
		if err := expanded.parse(text, at); err != nil || at.checkOnly {
			return err
		}
	}
	return s.Located.parse(string(expanded), at)
}

// Cron configures the cron tool.
type Cron struct {
	Enabled bool `json:"enabled" doc:"Lets the model schedule jobs"`
	MaxJobs int  `json:"max_jobs" max:"1000" doc:"How many it may have in one workspace"`
}

// DSN is the [Expanded] address of a database.
type DSN struct {
	// Engine is postgres, mysql or sqlite.
	Engine string
	// Address is a URL or, for SQLite, a path.
	Address string
	// Base is the folder of the project whose config holds it, or empty.
	Base string

	variables []string
}

func (d *DSN) parse(text string, at origin) error {
	var expanded Expanded
	if err := expanded.parse(text, at); err != nil || at.checkOnly {
		d.Address = text
		return err
	}
	*d = DSN{Address: strings.TrimSpace(string(expanded)), Base: at.base}
	for _, use := range variable.FindAllStringSubmatch(text, -1) {
		d.variables = append(d.variables, use[1])
	}
	switch scheme, rest, _ := strings.Cut(d.Address, ":"); scheme {
	case "sqlite", "sqlite3":
		d.Engine, d.Address = "sqlite", strings.TrimPrefix(rest, "//")
		return nil
	case "postgres", "postgresql":
		d.Engine = "postgres"
	case "mysql", "mariadb":
		d.Engine = "mysql"
	}
	// A raw / ? or # in a password would make the rest of it a path, which errors quote.
	if parsed, err := url.Parse(d.Address); err != nil || d.Engine == "" || parsed.Opaque != "" || strings.Contains(parsed.Path+parsed.Fragment, "@") {
		return errors.New("write postgres://USER:PASSWORD@HOST/NAME, the same with mysql://, or sqlite:PATH; percent-encode any / ? # or % in the password")
	}
	return nil
}

// passwordIn finds the password of a URL, in either of its places.
const passwordIn = `^(\w+://[^:/@]*:)([^/]*)(@)|([?&](?:ssl)?password=)([^&]*)`

// AddTo marks the password, and the variables that hold it or the whole address, as secret.
func (d DSN) AddTo(secrets *secret.Set) {
	if d.Engine == "sqlite" {
		return
	}
	for _, m := range regexp.MustCompile(passwordIn).FindAllStringSubmatch(d.Address, -1) {
		password := m[2] + m[5]
		plain, _ := url.PathUnescape(password)
		// With its surroundings, even a short one is recognised. One that is also the name of the user or
		// the database is too common a word to mask on its own.
		if secrets.Add(m[0]); strings.Count(d.Address, password) == 1 {
			secrets.Add(password)
			secrets.Add(plain)
		}
		for _, name := range d.variables {
			if os.Getenv(name) == password {
				secrets.AddVariables(name)
			}
		}
	}
	for _, name := range d.variables {
		if strings.Contains(os.Getenv(name), "://") {
			secrets.AddVariables(name)
		}
	}
}

// MarshalJSON masks the password.
func (d DSN) MarshalJSON() ([]byte, error) {
	if d.Engine == "sqlite" {
		return json.Marshal("sqlite:" + d.Address)
	}
	return json.Marshal(regexp.MustCompile(passwordIn).ReplaceAllString(d.Address, "${1}${4}"+secret.Mask+"${3}"))
}
