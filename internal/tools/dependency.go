package tools

import (
	"context"
	"fmt"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/text"
)

// DependencyKind is a sort of thing outside bamboo that a profile names for a tool to use.
type DependencyKind string

// The kinds of dependency.
const (
	Database        DependencyKind = "database"
	Endpoint        DependencyKind = "endpoint"
	KnowledgeSource DependencyKind = "knowledge source"
)

// Dependency is a database, an endpoint or a knowledge source.
type Dependency struct {
	Kind DependencyKind
	Name string
	// Required is true if a run cannot do without it.
	Required bool
	// Address is a URL, which may be a secret, or else the path of a file or a folder.
	Address string
	IsFile  bool
	// Try reports why it cannot be reached. It changes nothing, and ends within the time that a call would have.
	Try func(context.Context) error
}

// Same reports whether two agents have the same dependency, as when one inherits it from the other.
func (d Dependency) Same(other Dependency) bool {
	return d.Kind == other.Kind && d.Name == other.Name && d.Address == other.Address && d.Required == other.Required
}

// Unavailable returns the error with which a required dependency ends the run. A tool's Run may return it.
func Unavailable(kind DependencyKind, name string, cause error) error {
	return event.DependencyError{
		Err: fmt.Errorf("the required %s %s is unavailable: %s", kind, name, text.OneLine(cause.Error())),
	}
}
