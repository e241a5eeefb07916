package knowledge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

const (
	defaultHits   = 5
	maxHits       = 50
	maxQueryBytes = 4000
)

const (
	searchDescription = "Search the indexed documents, giving ranked passages with their source and lines."
	loadDescription   = "Add documents to the index: Markdown, text, HTML, code or PDF."
	thinkDescription  = "Note a thought between searches: what you need, what the passages say, what is missing. " +
		"It is no part of your answer."
)

// Tools returns knowledge_search, knowledge_load and knowledge_think.
func (b *Base) Tools() tools.Set {
	return tools.Set{
		tools.Typed("knowledge_search", b.describeSearch(), b.prepareSearch),
		tools.Typed("knowledge_load", loadDescription, b.prepareLoad),
		tools.Typed("knowledge_think", thinkDescription, b.prepareThink),
	}
}

// describeSearch tells the model what the profile's sources are. It leaves out the query of a URL.
func (b *Base) describeSearch() string {
	sentences := []string{searchDescription}
	for _, source := range b.Sources {
		sentences = append(sentences, "Indexed: "+b.shownName(source.Location)+".")
	}
	return strings.Join(sentences, " ")
}

// Query is the arguments of knowledge_search.
type Query struct {
	Query string `json:"query" jsonschema:"A question or keywords"`
	Limit int    `json:"limit,omitempty" jsonschema:"Passages; by default 5"`
}

// SearchResult is the outcome of a search.
type SearchResult struct {
	Hits  []Hit
	Notes []string
}

// String numbers the passages, each under its source and lines, and ends with the notes.
func (f SearchResult) String() string {
	var parts []string
	for i, hit := range f.Hits {
		header := fmt.Sprintf("[%d] %s:%d-%d %s", i+1, hit.Source, hit.First, hit.Last, hit.Heading)
		parts = append(parts, strings.TrimSpace(header)+"\n"+hit.Text)
	}
	if len(f.Hits) == 0 {
		parts = append(parts, "No passage matches. Try other words, or load more documents.")
	}
	for _, note := range f.Notes {
		parts = append(parts, "["+note+"]")
	}
	return strings.Join(parts, "\n\n")
}

func (b *Base) prepareSearch(args Query) (*tools.Action, error) {
	validQuery := strings.TrimSpace(args.Query) != "" && len(args.Query) <= maxQueryBytes
	validLimit := args.Limit >= 0 && args.Limit <= maxHits
	if !validQuery || !validLimit {
		return nil, fmt.Errorf("give a query of up to %s, and a limit of up to %d", text.Size(maxQueryBytes), maxHits)
	}

	run := func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
		idx, err := b.open(ctx)
		if err != nil {
			return tools.Result{}, err
		}

		found := SearchResult{Hits: []Hit{}} // With no hits, the JSON has [] rather than null.
		note := func(remark string) { found.Notes = append(found.Notes, remark) }
		if err := b.refresh(ctx, idx, permit, note); err != nil {
			return tools.Result{}, err
		}
		hits, err := b.search(ctx, idx, args.Query, cmp.Or(args.Limit, defaultHits), note)
		found.Hits = append(found.Hits, hits...)
		return tools.Result{Text: found.String(), Data: llm.JSON(found)}, err
	}
	return &tools.Action{Run: run}, nil
}

type loadArgs struct {
	Source string `json:"source" jsonschema:"A file, a folder or a URL"`
}

func (b *Base) prepareLoad(args loadArgs) (*tools.Action, error) {
	trimmed := strings.TrimSpace(args.Source)
	if trimmed == "" || strings.Contains(trimmed, "\x00") {
		return nil, errors.New("the source is empty or holds a NUL byte")
	}
	if isURL(trimmed) {
		return b.prepareLoadPage(trimmed)
	}
	return b.prepareLoadPath(args.Source), nil
}

func (b *Base) prepareLoadPage(address string) (*tools.Action, error) {
	return b.Web.Fetch(address, func(ctx context.Context, contentType string, body []byte) (tools.Result, error) {
		idx, err := b.open(ctx)
		if err != nil {
			return tools.Result{}, err
		}
		report, err := b.loadPage(ctx, idx, address, contentType, body)
		if err != nil {
			return tools.Result{}, err
		}
		return b.finishLoad(ctx, idx, report), nil
	})
}

func (b *Base) prepareLoadPath(source string) *tools.Action {
	path := tools.Path{
		Named: paths.Abs(b.Workspace, source),
		Real:  b.indexedName(source),
	}
	run := func(ctx context.Context, _ tools.Permit) (tools.Result, error) {
		idx, err := b.open(ctx)
		if err != nil {
			return tools.Result{}, err
		}
		report, err := b.loadPath(ctx, idx, path.Real)
		if err != nil {
			return tools.Result{}, err
		}
		return b.finishLoad(ctx, idx, report), nil
	}
	return &tools.Action{Path: path, Run: run}
}

// finishLoad gives vectors to the passages that were just loaded, and returns the report as the tool's result.
func (b *Base) finishLoad(ctx context.Context, idx index, report *Report) tools.Result {
	b.embedNewPassages(ctx, idx, report.skip)
	return tools.Result{Text: report.String(), Data: llm.JSON(report)}
}

type thinkArgs struct {
	Thought string `json:"thought"`
}

func (b *Base) prepareThink(args thinkArgs) (*tools.Action, error) {
	if strings.TrimSpace(args.Thought) == "" {
		return nil, errors.New("the thought is empty")
	}
	run := func(context.Context, tools.Permit) (tools.Result, error) {
		number := b.thoughts.Add(1)
		return tools.Textf("Thought %d is noted. Search for what is missing, or answer.", number)
	}
	return &tools.Action{Run: run}, nil
}
