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

const embedBatch = 32

// Embedder gives a vector for each text.
type Embedder func(ctx context.Context, texts []string) ([][]float32, error)

// embedQuestion returns nil if search is to go by keywords alone.
func (b *Base) embedQuestion(ctx context.Context, question string, note func(string)) []float32 {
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

// embedNew gives vectors to the passages that have none. Those that it has done stay done.
func (b *Base) embedNew(ctx context.Context, x index, note func(string)) {
	for after := int64(0); b.Embed != nil; {
		var ids []int64
		var texts []string
		var source, content string
		from := after
		err := x.each(ctx, `SELECT p.id, source, heading || char(10) || text FROM passages p JOIN documents d ON d.id = document
			WHERE p.id > ? AND NOT EXISTS (SELECT 1 FROM vectors WHERE passage = p.id AND model = ?) ORDER BY p.id LIMIT ?`,
			[]any{after, b.EmbeddingModel, embedBatch}, func() {
				if b.MayShow(source) {
					ids, texts = append(ids, after), append(texts, content)
				}
			}, &after, &source, &content)
		if err == nil && len(ids) > 0 {
			err = b.embedAndStore(ctx, x, ids, texts)
		}
		if err != nil {
			note("some passages can be found only by keywords for now, as the embedding model failed: " + err.Error())
		}
		if err != nil || after == from {
			return
		}
	}
}

func (b *Base) embedAndStore(ctx context.Context, x index, ids []int64, texts []string) error {
	vectors, err := b.Embed(ctx, texts)
	if refusal, ok := errors.AsType[*llm.Error](err); ok && (refusal.Status == http.StatusBadRequest || refusal.Status == http.StatusUnprocessableEntity) {
		if half := len(ids) / 2; half > 0 { // to find the passage that it will not take
			return cmp.Or(b.embedAndStore(ctx, x, ids[:half], texts[:half]), b.embedAndStore(ctx, x, ids[half:], texts[half:]))
		}
		vectors, err = make([][]float32, 1), nil // which is found by its keywords alone
	}
	if err != nil {
		return err
	}
	return x.write(ctx, func(tx *sql.Tx) error {
		for i, id := range ids {
			// Another process may have put a different passage under the same id meanwhile.
			if _, err := tx.Exec("INSERT OR REPLACE INTO vectors SELECT id, ?, ? FROM passages WHERE id = ? AND heading || char(10) || text = ?",
				b.EmbeddingModel, pack(vectors[i]), id, texts[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

// pack scales a vector to length 1, and stores it as little-endian float32.
func pack(vector []float32) (packed []byte) {
	packed = []byte{}
	var squares float64
	for _, v := range vector {
		squares += float64(v) * float64(v)
	}
	for _, v := range vector {
		packed = binary.LittleEndian.AppendUint32(packed, math.Float32bits(v/float32(cmp.Or(math.Sqrt(squares), 1))))
	}
	return packed
}

// byMeaning ranks passages by the cosine of their angle to the question.
func (x index) byMeaning(ctx context.Context, model string, question []float32) (ids []int64, err error) {
	type scored struct {
		id    int64
		score float32
	}
	var all []scored
	var id int64
	var packed sql.RawBytes
	err = x.each(ctx, "SELECT passage, vector FROM vectors WHERE model = ? AND length(vector) = ?", []any{model, 4 * len(question)}, func() {
		var score float32
		for i, q := range question {
			score += q * math.Float32frombits(binary.LittleEndian.Uint32(packed[4*i:]))
		}
		all = append(all, scored{id, score})
	}, &id, &packed)
	slices.SortFunc(all, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	for _, s := range all[:min(len(all), candidates)] {
		ids = append(ids, s.id)
	}
	return ids, err
}
