// Package knowledge keeps a full-text index of a workspace's documents, and holds the tools that fill and search it.
package knowledge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
	"github.com/bamboo/bamboo/internal/tools/web"
)

const (
	defaultHits = 5
	maxHits     = 50
	maxQuestion = 4000
	// An index of fewDocuments is looked over whole before a search, and not just the profile's sources.
	fewDocuments = 1000
	// pageLifetime is how long a page among the profile's sources is taken to be unchanged.
	pageLifetime = time.Hour
	// Looking over the sources before a search may take this long, or else a twentieth of the time.
	cheapRefresh = 20 * time.Millisecond
)

// Base is one agent's use of its workspace's index. Close it when done.
type Base struct {
	Workspace string
	// Sources are the absolute paths and the URLs to keep indexed.
	Sources []string
	// MayRead says whether a file may be read unasked, and MayShow whether no rule hides a source that is indexed.
	MayRead, MayShow func(string) bool
	// Screen redacts content for a tool.
	Screen func(tool, content string) (string, error)
	Web    *web.Web
	Runner func() proc.Runner
	// Embed, if set, makes search hybrid.
	Embed          Embedder
	EmbeddingModel string

	mu        sync.Mutex
	index     index
	refreshes sync.Mutex
	freshTill time.Time
	thoughts  atomic.Int64
}

func (b *Base) open(ctx context.Context) (_ index, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.index.DB == nil {
		b.index, err = openIndex(ctx, IndexPath(b.Workspace))
	}
	return b.index, err
}

// Close releases the index. A nil Base has none.
func (b *Base) Close() {
	if b != nil && b.index.DB != nil {
		_ = b.index.Close() // every change has been committed
	}
}

// name is the form in which the index knows a source: a real path, or a URL without its credentials.
func (b *Base) name(source string) string {
	if address, err := url.Parse(source); isURL(source) && err == nil {
		address.User, address.Fragment = nil, ""
		masked, _ := b.Screen("knowledge_load", address.String()) // one that is blocked has no name, and will not load
		return masked
	}
	return paths.Real(b.Workspace, source)
}

type (
	// Query is the arguments of knowledge_search.
	Query struct {
		Query string `json:"query" jsonschema:"A question or keywords"`
		Limit int    `json:"limit,omitempty" jsonschema:"Passages; by default 5"`
	}
	loadArgs struct {
		Source string `json:"source" jsonschema:"A file, a folder or a URL"`
	}
	thinkArgs struct {
		Thought string `json:"thought"`
	}
)

// Tools returns knowledge_search, knowledge_load and knowledge_think.
func (b *Base) Tools() tools.Set {
	description := []string{"Search the indexed documents, giving ranked passages with their source and lines."}
	for _, source := range b.Sources {
		shown, _, _ := strings.Cut(b.name(source), "?")
		description = append(description, "Indexed: "+paths.Show(b.Workspace, shown)+".")
	}
	return tools.Set{
		tools.Typed("knowledge_search", strings.Join(description, " "), b.prepareSearch),
		tools.Typed("knowledge_load", "Add documents to the index: Markdown, text, HTML, code or PDF.", b.prepareLoad),
		tools.Typed("knowledge_think", "Note a thought between searches: what you need, what the passages say, what is missing. It is no part of your answer.", b.prepareThink),
	}
}

func (b *Base) prepareThink(a thinkArgs) (*tools.Action, error) {
	if strings.TrimSpace(a.Thought) == "" {
		return nil, errors.New("the thought is empty")
	}
	return &tools.Action{Run: func(context.Context, tools.Permit) (tools.Result, error) {
		return tools.Textf("Thought %d is noted. Search for what is missing, or answer.", b.thoughts.Add(1))
	}}, nil
}

func (b *Base) prepareLoad(a loadArgs) (*tools.Action, error) {
	done := func(ctx context.Context, r *Report) tools.Result {
		b.embedNew(ctx, b.index, func(note string) { r.Skipped = append(r.Skipped, note) })
		return tools.Result{Text: r.String(), Data: llm.JSON(r)}
	}
	if source := strings.TrimSpace(a.Source); source == "" || strings.Contains(source, "\x00") {
		return nil, errors.New("the source is empty or holds a NUL byte")
	} else if isURL(source) {
		return b.urlAction(source, done)
	}
	path := tools.Path{Named: paths.Abs(b.Workspace, a.Source), Real: b.name(a.Source)}
	return &tools.Action{Path: path, Run: func(ctx context.Context, _ tools.Permit) (tools.Result, error) {
		x, err := b.open(ctx)
		if err != nil {
			return tools.Result{}, err
		}
		r, err := b.loadPath(ctx, x, path.Real)
		if err != nil {
			return tools.Result{}, err
		}
		return done(ctx, r), nil
	}}, nil
}

func (b *Base) prepareSearch(a Query) (*tools.Action, error) {
	if strings.TrimSpace(a.Query) == "" || len(a.Query) > maxQuestion || a.Limit < 0 || a.Limit > maxHits {
		return nil, fmt.Errorf("give a query of up to %s, and a limit of up to %d", text.Size(maxQuestion), maxHits)
	}
	return &tools.Action{Run: func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
		x, err := b.open(ctx)
		if err != nil {
			return tools.Result{}, err
		}
		found := Found{Hits: []Hit{}}
		note := func(s string) { found.Notes = append(found.Notes, s) }
		if err := b.refresh(ctx, x, permit, note); err != nil {
			return tools.Result{}, err
		}
		hits, err := b.search(ctx, x, a.Query, cmp.Or(a.Limit, defaultHits), note)
		found.Hits = append(found.Hits, hits...)
		return tools.Result{Text: found.String(), Data: llm.JSON(found)}, err
	}}, nil
}

// Found is the outcome of a search.
type Found struct {
	Hits  []Hit
	Notes []string
}

func (f Found) String() string {
	var parts []string
	for i, h := range f.Hits {
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("[%d] %s:%d-%d %s", i+1, h.Source, h.First, h.Last, h.Heading))+"\n"+h.Text)
	}
	if len(parts) == 0 {
		parts = []string{"No passage matches. Try other words, or load more documents."}
	}
	for _, note := range f.Notes {
		parts = append(parts, "["+note+"]")
	}
	return strings.Join(parts, "\n\n")
}

// Source is something that has been added to the index.
type Source struct {
	Source    string    `json:"source"`
	Documents int       `json:"documents"`
	Passages  int       `json:"passages"`
	Updated   time.Time `json:"updated"`
}

// List describes what is indexed.
func (b *Base) List(ctx context.Context) (all []Source, err error) {
	x, err := b.open(ctx)
	if err != nil {
		return nil, err
	}
	var s Source
	var updated int64
	err = x.each(ctx, "SELECT root, count(*), sum((SELECT count(*) FROM passages WHERE document = d.id)), max(indexed) FROM documents d GROUP BY root ORDER BY root", nil, func() {
		s.Source, s.Updated = paths.Show(b.Workspace, s.Source), time.Unix(updated, 0).UTC()
		all = append(all, s)
	}, &s.Source, &s.Documents, &s.Passages, &updated)
	return all, err
}

// Remove takes a file, a folder or a page out of the index, and counts the documents that went.
func (b *Base) Remove(ctx context.Context, source string) (int, error) {
	x, err := b.open(ctx)
	if err != nil {
		return 0, err
	}
	return x.remove(ctx, []string{b.name(source)})
}
