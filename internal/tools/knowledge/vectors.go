package knowledge

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"math"
	"net/http"
	"slices"

	"github.com/bamboo/bamboo/internal/llm"
)

const (
	// embedBatchSize is the most passages that one request to the embedding model carries.
	embedBatchSize = 32
	float32Bytes   = 4
)

// Embedder returns a vector for each text.
type Embedder func(ctx context.Context, texts []string) ([][]float32, error)

// embedQuestion returns the vector of a question, or nil if the search is to go by keywords alone.
func (b *Base) embedQuestion(ctx context.Context, question string, note noteFunc) []float32 {
	if b.Embed == nil {
		return nil
	}
	vectors, err := b.Embed(ctx, []string{question})
	if err != nil {
		note("searched by keywords alone, as the embedding model failed: " + err.Error())
		return nil
	}
	return vectors[0]
}

// unembeddedPassage is a passage that has no vector yet. Its text starts with its heading.
type unembeddedPassage struct {
	id     int64
	source string
	text   string
}

// embedNewPassages gives vectors to the passages that have none. A failure is only noted, and the vectors
// that were stored before it are kept.
func (b *Base) embedNewPassages(ctx context.Context, idx index, note noteFunc) {
	if b.Embed == nil {
		return
	}
	if err := b.embedInBatches(ctx, idx); err != nil {
		note("some passages can be found only by keywords for now, as the embedding model failed: " + err.Error())
	}
}

func (b *Base) embedInBatches(ctx context.Context, idx index) error {
	var lastID int64
	for {
		batch, err := idx.unembeddedAfter(ctx, b.EmbeddingModel, lastID)
		if err != nil {
			return err
		}
		if len(batch) == 0 {
			return nil
		}
		lastID = batch[len(batch)-1].id

		// What may not be shown must not be sent to the embedding model either.
		batch = slices.DeleteFunc(batch, func(p unembeddedPassage) bool { return !b.MayShow(p.source) })
		if len(batch) == 0 {
			continue
		}
		if err := b.embedBatch(ctx, idx, batch); err != nil {
			return err
		}
	}
}

// unembeddedAfter returns, in order of id, the next batch of passages that have no vector from a model.
func (idx index) unembeddedAfter(ctx context.Context, model string, id int64) ([]unembeddedPassage, error) {
	const query = `
		SELECT p.id, source, heading || char(10) || text FROM passages p JOIN documents d ON d.id = document
		WHERE p.id > ? AND NOT EXISTS (SELECT 1 FROM vectors WHERE passage = p.id AND model = ?)
		ORDER BY p.id LIMIT ?`
	var batch []unembeddedPassage
	err := idx.eachRow(ctx, query, []any{id, model, embedBatchSize}, func(row *sql.Rows) error {
		var passage unembeddedPassage
		if err := row.Scan(&passage.id, &passage.source, &passage.text); err != nil {
			return err
		}
		batch = append(batch, passage)
		return nil
	})
	return batch, err
}

// embedBatch embeds some passages and stores their vectors. If the model rejects the batch, it is halved until
// the passage at fault is found. That one gets an empty vector, so it is found by its keywords alone.
func (b *Base) embedBatch(ctx context.Context, idx index, batch []unembeddedPassage) error {
	texts := make([]string, len(batch))
	for i, passage := range batch {
		texts[i] = passage.text
	}

	vectors, err := b.Embed(ctx, texts)
	switch {
	case err == nil:
		return idx.storeVectors(ctx, b.EmbeddingModel, batch, vectors)
	case !isRejectedInput(err):
		return err
	case len(batch) == 1:
		return idx.storeVectors(ctx, b.EmbeddingModel, batch, [][]float32{{}})
	}

	// The second half is tried even if the first fails.
	half := len(batch) / 2
	firstErr := b.embedBatch(ctx, idx, batch[:half])
	secondErr := b.embedBatch(ctx, idx, batch[half:])
	if firstErr != nil {
		return firstErr
	}
	return secondErr
}

// isRejectedInput reports whether the embedding model refused the texts themselves.
func isRejectedInput(err error) bool {
	refusal, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return false
	}
	return refusal.Status == http.StatusBadRequest || refusal.Status == http.StatusUnprocessableEntity
}

func (idx index) storeVectors(ctx context.Context, model string, batch []unembeddedPassage, vectors [][]float32) error {
	// The text is compared too, since another process may have put a different passage under the same id meanwhile.
	const insert = `
		INSERT OR REPLACE INTO vectors
		SELECT id, ?, ? FROM passages WHERE id = ? AND heading || char(10) || text = ?`
	return idx.inTransaction(ctx, func(tx *sql.Tx) error {
		for i, passage := range batch {
			if _, err := tx.Exec(insert, model, packVector(vectors[i]), passage.id, passage.text); err != nil {
				return err
			}
		}
		return nil
	})
}

// packVector scales a vector to length 1, and encodes it as little-endian float32. The result is never nil,
// which would be stored as NULL.
func packVector(vector []float32) []byte {
	var sumOfSquares float64
	for _, component := range vector {
		sumOfSquares += float64(component) * float64(component)
	}
	length := math.Sqrt(sumOfSquares)
	if length == 0 {
		length = 1
	}

	packed := make([]byte, 0, float32Bytes*len(vector))
	for _, component := range vector {
		packed = binary.LittleEndian.AppendUint32(packed, math.Float32bits(component/float32(length)))
	}
	return packed
}

// dotProduct multiplies a vector by a packed one with as many components.
func dotProduct(vector []float32, packed []byte) float32 {
	var sum float32
	for i, component := range vector {
		sum += component * math.Float32frombits(binary.LittleEndian.Uint32(packed[float32Bytes*i:]))
	}
	return sum
}

// rankByMeaning ranks passages by the cosine of their angle to the question.
func (idx index) rankByMeaning(ctx context.Context, model string, question []float32) ([]int64, error) {
	const query = "SELECT passage, vector FROM vectors WHERE model = ? AND length(vector) = ?"
	var ranking []rankedPassage
	// Every row is scanned into the same two variables, since there is a row for each passage in the index.
	var id int64
	var packed sql.RawBytes
	err := idx.eachRow(ctx, query, []any{model, float32Bytes * len(question)}, func(row *sql.Rows) error {
		if err := row.Scan(&id, &packed); err != nil {
			return err
		}
		ranking = append(ranking, rankedPassage{id: id, score: float64(dotProduct(question, packed))})
		return nil
	})
	if err != nil {
		return nil, err
	}

	slices.SortFunc(ranking, func(a, b rankedPassage) int { return cmp.Compare(b.score, a.score) })
	var ids []int64
	for _, ranked := range ranking[:min(len(ranking), maxCandidates)] {
		ids = append(ids, ranked.id)
	}
	return ids, nil
}
