// Package knowledge keeps a full-text index of a workspace's documents, and holds the tools that fill and search it.
package knowledge

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/tools/web"
)

// Base is one agent's use of its workspace's index. Close it when done.
type Base struct {
	Workspace string
	Sources   []ProfileSource
	// MayRead reports whether a file may be read without asking.
	MayRead func(string) bool
	// MayShow reports whether a source that is already indexed may be shown, which a rule can forbid.
	MayShow func(string) bool
	// Screen redacts content for a tool.
	Screen func(tool, content string) (string, error)
	Web    *web.Web
	Runner func() proc.Runner
	// Embed, if set, has searches go by meaning as well as by keywords.
	Embed          Embedder
	EmbeddingModel string

	indexMu sync.Mutex
	index   index // It is opened on first use.

	refreshMu  sync.Mutex
	freshUntil time.Time

	thoughts atomic.Int64
}

// noteFunc takes a remark that is to be shown with a result, about a fault that did not stop the work.
type noteFunc func(string)

// open returns the workspace's index, which it opens the first time.
func (b *Base) open(ctx context.Context) (index, error) {
	b.indexMu.Lock()
	defer b.indexMu.Unlock()
	if b.index.db != nil {
		return b.index, nil
	}

	idx, err := openIndex(ctx, indexPath(b.Workspace))
	if err != nil {
		return index{}, err
	}
	b.index = idx
	return idx, nil
}

// Close releases the index. It does nothing on a nil Base.
func (b *Base) Close() {
	if b != nil && b.index.db != nil {
		_ = b.index.db.Close() // Every change has been committed.
	}
}

func isURL(source string) bool {
	return strings.Contains(source, "://")
}

// indexedName returns the form in which the index knows a source: a real path, or a URL without its credentials.
func (b *Base) indexedName(source string) string {
	address, err := url.Parse(source)
	if err != nil || !isURL(source) {
		return paths.Real(b.Workspace, source)
	}
	address.User = nil
	address.Fragment = ""
	masked, _ := b.screen(address.String()) // A URL that is blocked has no name, and will not load.
	return masked
}

// screen masks what is secret in content that is about to be stored.
func (b *Base) screen(content string) (string, error) {
	return b.Screen("knowledge_load", content)
}

// fatalError returns the error that must end work on several sources, or nil if err concerns only one of them.
// The work ends when it is cancelled, and when a guardrail stops the run.
func fatalError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if _, stopped := errors.AsType[*event.Stop](err); stopped {
		return err
	}
	return nil
}

// Source is something that has been added to the index.
type Source struct {
	Source    string    `json:"source"`
	Documents int       `json:"documents"`
	Passages  int       `json:"passages"`
	Updated   time.Time `json:"updated"`
}

// List describes what is indexed.
func (b *Base) List(ctx context.Context) ([]Source, error) {
	idx, err := b.open(ctx)
	if err != nil {
		return nil, err
	}

	const query = `
		SELECT root, count(*), sum((SELECT count(*) FROM passages WHERE document = d.id)), max(indexed)
		FROM documents d GROUP BY root ORDER BY root`
	var sources []Source
	err = idx.eachRow(ctx, query, nil, func(row *sql.Rows) error {
		var source Source
		var root string
		var updated int64
		if err := row.Scan(&root, &source.Documents, &source.Passages, &updated); err != nil {
			return err
		}
		source.Source = paths.Show(b.Workspace, root)
		source.Updated = time.Unix(updated, 0).UTC()
		sources = append(sources, source)
		return nil
	})
	return sources, err
}

// Remove takes a file, a folder or a page out of the index, and returns the number of documents that went.
func (b *Base) Remove(ctx context.Context, source string) (int, error) {
	idx, err := b.open(ctx)
	if err != nil {
		return 0, err
	}
	return idx.remove(ctx, b.indexedName(source))
}
