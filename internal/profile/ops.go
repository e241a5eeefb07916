package profile

import "strings"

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
}

// Knowledge switches on the knowledge tools.
type Knowledge struct {
	// Files, folders and URLs to keep indexed
	Sources []Source `json:"sources,omitempty"`
	// PROVIDER/ID of an embedding model, which makes search hybrid
	Embeddings string `json:"embeddings,omitempty"`
}

// Source is a path, or an [Expanded] URL.
type Source struct{ Located }

func (s *Source) parse(text string, at origin) error {
	mayBeURL := strings.Contains(text, "://") || strings.HasPrefix(text, "${")
	if !mayBeURL {
		return s.Located.parse(text, at)
	}

	expanded, err := expand(text, at)
	if err != nil {
		return err
	}
	if at.checkOnly {
		return nil
	}
	return s.Located.parse(expanded, at)
}

// Cron configures the cron tool.
type Cron struct {
	// Lets the model schedule jobs
	Enabled bool `json:"enabled"`
	// How many it may have in one workspace
	MaxJobs int `json:"max_jobs" max:"1000"`
}
