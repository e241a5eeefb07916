package knowledge

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

const (
	candidates = 100 // that each way of ranking puts forward
	// rankOffset is the constant of reciprocal rank fusion, as published.
	rankOffset = 60
	// maxScored bounds the matches that BM25 scores, since each takes time and the commonest words add least.
	maxScored = 3000
)

// Hit is a passage that a search has found.
type Hit struct {
	Passage
	Score float64 `json:"score"`
}

// byKeywords ranks passages by BM25, counting a word in a title or heading three times.
func (x index) byKeywords(ctx context.Context, question string) (ids []int64, err error) {
	terms := queryTerms(question)
	if len(terms) == 0 {
		return nil, nil
	}
	counts := map[string]int{}
	for _, term := range terms {
		var n int
		if err := x.QueryRowContext(ctx, "SELECT count(*) FROM (SELECT 1 FROM terms WHERE terms MATCH ? LIMIT ?)", term, maxScored).Scan(&n); err != nil {
			return nil, err
		}
		counts[term] = n
	}
	slices.SortStableFunc(terms, func(a, b string) int { return counts[a] - counts[b] })
	rare, total := 0, 0
	for rare < len(terms) && total+counts[terms[rare]] < maxScored {
		rare, total = rare+1, total+counts[terms[rare]]
	}
	// A passage must have one of the rarer words, if any are found. The others still add to its score.
	match := strings.Join(terms, " OR ")
	if rare < len(terms) && total > 0 {
		match = "(" + strings.Join(terms[:rare], " OR ") + ") AND (" + match + ")"
	}
	var id int64
	err = x.each(ctx, "SELECT rowid FROM terms WHERE terms MATCH ? ORDER BY bm25(terms, 3, 1) LIMIT ?", []any{match, candidates}, func() { ids = append(ids, id) }, &id)
	return ids, err
}

// fuse merges rankings, each the best first.
func fuse(rankings ...[]int64) (ids []int64, scores map[int64]float64) {
	scores = map[int64]float64{}
	for _, ranking := range rankings {
		for rank, id := range ranking {
			scores[id] += 1 / float64(rankOffset+rank+1)
		}
	}
	return slices.SortedFunc(maps.Keys(scores), func(a, b int64) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) }), scores
}

// search returns the best passages that the agent may read. A file that turns out to have changed is
// indexed again and the search repeated, so what is shown is what the file holds now.
func (b *Base) search(ctx context.Context, x index, question string, limit int, note func(string)) (hits []Hit, err error) {
	const maxRounds = 5
	meaning := b.embedQuestion(ctx, question, note)
	for range maxRounds {
		var keywords, similar []int64
		if keywords, err = x.byKeywords(ctx, question); err != nil {
			return nil, err
		}
		if meaning != nil {
			b.embedNew(ctx, x, note)
			if similar, err = x.byMeaning(ctx, b.EmbeddingModel, meaning); err != nil {
				return nil, err
			}
		}
		var stale []string
		if hits, stale, err = b.collect(ctx, x, limit, keywords, similar); err != nil || len(stale) == 0 {
			return hits, err
		}
		for _, path := range stale {
			if _, err := b.loadPath(ctx, x, path); err != nil {
				if _, err := x.remove(ctx, []string{path}); err != nil {
					return nil, err
				}
			}
		}
	}
	note("many files have changed, so some may be missed; load their folder again")
	return hits, nil
}

func (b *Base) collect(ctx context.Context, x index, limit int, rankings ...[]int64) (hits []Hit, stale []string, _ error) {
	ids, scores := fuse(rankings...)
	for _, id := range ids {
		h, stamp := Hit{Score: scores[id]}, ""
		err := x.QueryRowContext(ctx, "SELECT source, stamp, heading, first, last, text FROM passages p JOIN documents d ON d.id = document WHERE p.id = ?", id).
			Scan(&h.Source, &stamp, &h.Heading, &h.First, &h.Last, &h.Text)
		switch file := !isURL(h.Source); {
		case errors.Is(err, sql.ErrNoRows): // another process has just replaced it
		case err != nil:
			return nil, nil, err
		case !b.MayShow(h.Source):
		case file && stampOf(h.Source) != stamp:
			stale = append(stale, h.Source)
		case file:
			h.Source = paths.Show(b.Workspace, h.Source)
			fallthrough
		default:
			if hits = append(hits, h); len(hits) == limit {
				return hits, stale, nil
			}
		}
	}
	return hits, stale, nil
}
