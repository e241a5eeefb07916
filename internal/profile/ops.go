package profile

import (
	"encoding/json"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Database is one that database_execute can query.
type Database struct {
	// postgres://..., mysql://... or sqlite:PATH
	DSN DSN `json:"dsn" required:"true"`
	// Tells the model what is in it
	Description string `json:"description,omitempty"`
	// By default 200
	MaxRows int `json:"max_rows,omitempty" min:"1" max:"1000000"`
	// Of one result; by default tools.max_output_bytes, which it cannot exceed
	MaxBytes int `json:"max_bytes,omitempty" min:"200"`
	// For one statement; by default 10s
	Timeout Duration `json:"timeout,omitempty" min:"0.001"`
	// Lets statements that change things go to the policy
	AllowWrite bool `json:"allow_write,omitempty"`
	// Fails the run if it cannot be reached
	Required bool `json:"required,omitempty"`
}

// Knowledge switches on the knowledge tools.
type Knowledge struct {
	// Files, folders and URLs to keep indexed
	Sources []Source `json:"sources,omitempty"`
	// PROVIDER/ID of an embedding model, which makes search hybrid
	Embeddings string `json:"embeddings,omitempty"`
	// Fails the run if any of the sources cannot be reached
	Required bool `json:"required,omitempty"`
}

// Source is something to keep indexed. It is written as a mapping, or as its location alone.
type Source struct {
	// A file, a folder or a URL
	Location Location `json:"source" required:"true"`
	// Fails the run if it cannot be reached
	Required bool `json:"required,omitempty"`
}

// sourceMapping is a [Source] without the methods that allow for the shorter form.
type sourceMapping Source

func (s *Source) decode(file *layer, node *yaml.Node, key string) error {
	var target any = &s.Location
	if node.Kind == yaml.MappingNode {
		target = (*sourceMapping)(s)
	}
	return file.apply(node, setting{value: reflect.ValueOf(target).Elem(), key: key})
}

// MarshalJSON gives the shorter form where that says it all.
func (s Source) MarshalJSON() ([]byte, error) {
	if s.Required {
		return json.Marshal(sourceMapping(s))
	}
	return json.Marshal(s.Location)
}

// Location is a path, or an [Expanded] URL.
type Location struct{ Located }

func (l *Location) parse(text string, at origin) error {
	mayBeURL := strings.Contains(text, "://") || strings.HasPrefix(text, "${")
	if !mayBeURL {
		return l.Located.parse(text, at)
	}

	expanded, err := expand(text, at)
	if err != nil {
		return err
	}
	if at.checkOnly { // Its variables need not be set, and without them it could be empty.
		return l.Located.parse(text, at)
	}
	return l.Located.parse(expanded, at)
}

// Cron configures the cron tool.
type Cron struct {
	// Lets the model schedule jobs
	Enabled bool `json:"enabled"`
	// How many it may have in one workspace
	MaxJobs int `json:"max_jobs" max:"1000"`
}
