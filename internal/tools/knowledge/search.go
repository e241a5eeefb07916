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
	// maxCandidates is how many passages each way of ranking puts forward.
	maxCandidates = 100
	// rankOffset is the constant of reciprocal rank fusion, as published.
	rankOffset = 60
	// maxScored bounds the matches that BM25 scores, since each takes time and the commonest words add least.
	maxScored = 3000
	// maxSearchRounds is how many times a search is made, at most, while it keeps finding files that have changed.
	maxSearchRounds = 5
)

// Hit is a passage that a search has found.
type Hit struct {
	Passage
	Score float64 `json:"score"`
}

// search returns the best passages that the agent may read. A file that turns out to have changed is
// indexed again and the search is repeated, so what is shown is what the file holds now.
func (b *Base) search(ctx context.Context, idx index, question string, limit int, note noteFunc) ([]Hit, error) {
	vector := b.embedQuestion(ctx, question, note)

	var hits []Hit
	for range maxSearchRounds {
		ranking, err := b.rank(ctx, idx, question, vector, note)
		if err != nil {
			return nil, err
		}
		var stale []string
		hits, stale, err = b.collectHits(ctx, idx, ranking, limit)
		if err != nil {
			return nil, err
		}
		if len(stale) == 0 {
			return hits, nil
		}
		if err := b.reload(ctx, idx, stale); err != nil {
			return nil, err
		}
	}
	note("many files have changed, so some may be missed; load their folder again")
	return hits, nil
}

// rankedPassage is the id of a passage, and how well it answers a question.
type rankedPassage struct {
	id    int64
	score float64
}

// rank orders passages by the question's keywords and, unless vector is nil, by its meaning too.
func (b *Base) rank(
	ctx context.Context, idx index, question string, vector []float32, note noteFunc,
) ([]rankedPassage, error) {
	byKeywords, err := idx.rankByKeywords(ctx, question)
	if err != nil {
		return nil, err
	}
	if vector == nil {
		return fuse(byKeywords), nil
	}

	b.embedNewPassages(ctx, idx, note)
	byMeaning, err := idx.rankByMeaning(ctx, b.EmbeddingModel, vector)
	if err != nil {
		return nil, err
	}
	return fuse(byKeywords, byMeaning), nil
}

// fuse merges rankings by reciprocal rank. The rankings and the result all have the best passage first.
func fuse(rankings ...[]int64) []rankedPassage {
	scores := map[int64]float64{}
	for _, ranking := range rankings {
		for rank, id := range ranking {
			scores[id] += 1 / float64(rankOffset+rank+1)
		}
	}

	var fused []rankedPassage
	for _, id := range slices.Sorted(maps.Keys(scores)) {
		fused = append(fused, rankedPassage{id: id, score: scores[id]})
	}
	// The sort is stable, so passages with equal scores stay in order of id.
	slices.SortStableFunc(fused, func(a, b rankedPassage) int { return cmp.Compare(b.score, a.score) })
	return fused
}

// rankByKeywords ranks passages by BM25, counting a word in a title or heading three times.
func (idx index) rankByKeywords(ctx context.Context, question string) ([]int64, error) {
	terms := queryTerms(question)
	if len(terms) == 0 {
		return nil, nil
	}
	counts, err := idx.countMatches(ctx, terms)
	if err != nil {
		return nil, err
	}
	const query = "SELECT rowid FROM terms WHERE terms MATCH ? ORDER BY bm25(terms, 3, 1) LIMIT ?"
	return queryColumn[int64](ctx, idx, query, matchExpression(terms, counts), maxCandidates)
}

// countMatches returns how many passages hold each term. It stops counting at maxScored.
func (idx index) countMatches(ctx context.Context, terms []string) (map[string]int, error) {
	const query = "SELECT count(*) FROM (SELECT 1 FROM terms WHERE terms MATCH ? LIMIT ?)"
	counts := map[string]int{}
	for _, term := range terms {
		var count int
		if err := idx.db.QueryRowContext(ctx, query, term, maxScored).Scan(&count); err != nil {
			return nil, err
		}
		counts[term] = count
	}
	return counts, nil
}

// matchExpression returns the full-text query for some terms, which it sorts with the rarest first. If they
// match too many passages, a passage must hold one of the rarer terms, provided that any of those is found.
// The common terms still add to its score.
func matchExpression(terms []string, counts map[string]int) string {
	slices.SortStableFunc(terms, func(a, b string) int { return cmp.Compare(counts[a], counts[b]) })

	var rare []string
	rareMatches := 0
	for _, term := range terms {
		if rareMatches+counts[term] >= maxScored {
			break
		}
		rare = append(rare, term)
		rareMatches += counts[term]
	}

	anyTerm := strings.Join(terms, " OR ")
	if len(rare) == len(terms) || rareMatches == 0 {
		return anyTerm
	}
	return "(" + strings.Join(rare, " OR ") + ") AND (" + anyTerm + ")"
}

// collectHits reads the best passages that may be shown, up to limit. It leaves out those whose files have
// changed since they were indexed, and returns the paths of those files as stale.
func (b *Base) collectHits(
	ctx context.Context, idx index, ranking []rankedPassage, limit int,
) (hits []Hit, stale []string, err error) {
	for _, ranked := range ranking {
		passage, stamp, err := idx.passage(ctx, ranked.id)
		if errors.Is(err, sql.ErrNoRows) {
			continue // Another process has just replaced it.
		}
		if err != nil {
			return nil, nil, err
		}
		if !b.MayShow(passage.Source) {
			continue
		}

		if !isURL(passage.Source) {
			if stampOf(passage.Source) != stamp {
				stale = append(stale, passage.Source)
				continue
			}
			passage.Source = paths.Show(b.Workspace, passage.Source)
		}
		hits = append(hits, Hit{Passage: passage, Score: ranked.score})
		if len(hits) == limit {
			break
		}
	}
	return hits, stale, nil
}

// passage returns a passage, and the stamp that its document had when it was indexed.
func (idx index) passage(ctx context.Context, id int64) (p Passage, stamp string, err error) {
	const query = `
		SELECT source, stamp, heading, first, last, text
		FROM passages p JOIN documents d ON d.id = document WHERE p.id = ?`
	err = idx.db.QueryRowContext(ctx, query, id).Scan(&p.Source, &stamp, &p.Heading, &p.First, &p.Last, &p.Text)
	return p, stamp, err
}

// reload indexes files again. One that cannot be loaded is taken out of the index.
func (b *Base) reload(ctx context.Context, idx index, files []string) error {
	for _, path := range files {
		if _, err := b.loadPath(ctx, idx, path); err == nil {
			continue
		}
		if _, err := idx.remove(ctx, path); err != nil {
			return err
		}
	}
	return nil
}
