package knowledge

import (
	"context"
	"errors"
	"os"
	"regexp"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tools"
)

// ProfileSource is something that a profile keeps indexed.
type ProfileSource struct {
	// Location is an absolute path or a URL.
	Location string
	Required bool
}

// Dependencies lists the profile's sources. Admit judges the request for a page, which is made outside any call.
func (b *Base) Dependencies(admit func(context.Context, *tools.Action) (tools.Permit, error)) []tools.Dependency {
	var all []tools.Dependency
	for _, source := range b.Sources {
		try := func(ctx context.Context) error {
			if isURL(source.Location) {
				return withoutTokens(b.tryPage(ctx, source.Location, tools.Permit{Extend: admit}))
			}
			return b.tryPath(source.Location)
		}
		all = append(all, tools.Dependency{
			Kind:     tools.KnowledgeSource,
			Name:     b.shownName(source.Location),
			Required: source.Required,
			Address:  source.Location,
			IsFile:   !isURL(source.Location),
			Try:      try,
		})
	}
	return all
}

// shownName leaves out the credentials and the query of a URL.
func (b *Base) shownName(location string) string {
	name, _, _ := strings.Cut(b.indexedName(location), "?")
	return paths.Show(b.Workspace, name)
}

// tryPath opens a file or a folder, and indexes nothing.
func (b *Base) tryPath(location string) error {
	path := b.indexedName(location)
	if !b.MayRead(path) {
		return errors.New("it may not be read unasked")
	}
	info, err := os.Stat(path)
	if err != nil {
		return paths.Cause(err)
	}
	if !info.IsDir() && !info.Mode().IsRegular() { // Opening a FIFO would wait.
		return errors.New("it is neither a file nor a folder")
	}
	file, err := os.Open(path)
	if err != nil {
		return paths.Cause(err)
	}
	return file.Close()
}

// tryPage fetches a page, and indexes nothing.
func (b *Base) tryPage(ctx context.Context, address string, permit tools.Permit) error {
	discard := func(context.Context, string, []byte) (tools.Result, error) { return tools.Result{}, nil }
	return b.fetch(ctx, address, permit, discard)
}

// tokenlessError is an error about a page, worded without the parts of an address that may hold a token.
type tokenlessError struct{ cause error }

func (e tokenlessError) Unwrap() error { return e.cause }

func (e tokenlessError) Error() string {
	address := regexp.MustCompile(`(://)(?:[^/\s]*@)?([^?\s]*)(?:\?\S*[^\s:])?`)
	return address.ReplaceAllString(e.cause.Error(), "$1$2")
}

func withoutTokens(err error) error {
	if err == nil {
		return nil
	}
	return tokenlessError{cause: err}
}
