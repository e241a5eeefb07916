package knowledge

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"path/filepath"
)

// document is a file or a page that has been read and is ready to be stored.
type document struct {
	source   string
	root     string
	stamp    string
	title    string
	digest   [sha256.Size]byte
	passages []Passage
}

// store adds or replaces documents, all or none. One whose text has not changed keeps its passages and their
// vectors.
func (idx index) store(ctx context.Context, documents ...*document) error {
	if len(documents) == 0 {
		return nil
	}
	return idx.inTransaction(ctx, func(tx *sql.Tx) error {
		writer, err := newDocumentWriter(tx)
		if err != nil {
			return err
		}
		for _, doc := range documents {
			if err := writer.write(doc); err != nil {
				return err
			}
		}
		return nil
	})
}

// documentWriter holds the statements that store a document. They are closed when their transaction ends.
type documentWriter struct {
	touchDocument  *sql.Stmt
	deletePassages *sql.Stmt
	upsertDocument *sql.Stmt
	insertPassage  *sql.Stmt
	insertTerms    *sql.Stmt
}

func newDocumentWriter(tx *sql.Tx) (*documentWriter, error) {
	touchDocument, err := tx.Prepare(`
		UPDATE documents SET stamp = ?, indexed = unixepoch() WHERE source = ? AND digest = ?`)
	if err != nil {
		return nil, err
	}
	deletePassages, err := tx.Prepare(`
		DELETE FROM passages WHERE document = (SELECT id FROM documents WHERE source = ?)`)
	if err != nil {
		return nil, err
	}
	upsertDocument, err := tx.Prepare(`
		INSERT INTO documents (source, root, stamp, digest, indexed) VALUES (?1, ?2, ?3, ?4, unixepoch())
		ON CONFLICT (source) DO UPDATE SET stamp = ?3, digest = ?4, indexed = unixepoch()`)
	if err != nil {
		return nil, err
	}
	insertPassage, err := tx.Prepare(`
		INSERT INTO passages (document, heading, first, last, text)
		VALUES ((SELECT id FROM documents WHERE source = ?), ?, ?, ?, ?)`)
	if err != nil {
		return nil, err
	}
	insertTerms, err := tx.Prepare(`
		INSERT INTO terms (rowid, title, body) VALUES (?, ?, ?)`)
	if err != nil {
		return nil, err
	}
	return &documentWriter{
		touchDocument:  touchDocument,
		deletePassages: deletePassages,
		upsertDocument: upsertDocument,
		insertPassage:  insertPassage,
		insertTerms:    insertTerms,
	}, nil
}

func (w *documentWriter) write(doc *document) error {
	result, err := w.touchDocument.Exec(doc.stamp, doc.source, doc.digest[:])
	if err != nil {
		return err
	}
	if touched, _ := result.RowsAffected(); touched > 0 {
		return nil // The digest matched, so the text has not changed.
	}

	if _, err := w.deletePassages.Exec(doc.source); err != nil {
		return err
	}
	if _, err := w.upsertDocument.Exec(doc.source, doc.root, doc.stamp, doc.digest[:]); err != nil {
		return err
	}
	for _, passage := range doc.passages {
		if err := w.writePassage(doc, passage); err != nil {
			return err
		}
	}
	return nil
}

func (w *documentWriter) writePassage(doc *document, passage Passage) error {
	result, err := w.insertPassage.Exec(doc.source, passage.Heading, passage.First, passage.Last, passage.Text)
	if err != nil {
		return err
	}
	id, _ := result.LastInsertId()
	_, err = w.insertTerms.Exec(id, indexTerms(doc.title+" "+passage.Heading), indexTerms(passage.Text))
	return err
}

// underSource is the condition that selects a source and, if it is a folder, everything below it.
// Its arguments come from [underSourceArgs].
const underSource = "(source = ?1 OR source >= ?1 || ?2 AND source < ?1 || ?2 || x'ff')"

func underSourceArgs(source string) []any {
	if isURL(source) {
		return []any{source, "\n"} // No URL holds this separator, so nothing is below a page.
	}
	return []any{source, string(filepath.Separator)}
}

// storedDocument is what the index has on record about a document.
type storedDocument struct {
	root  string
	stamp string
	// indexedAt is in Unix seconds.
	indexedAt int64
}

// documentsUnder returns the documents at or below a source, by name.
func (idx index) documentsUnder(ctx context.Context, source string) (map[string]storedDocument, error) {
	const query = "SELECT source, root, stamp, indexed FROM documents WHERE " + underSource
	documents := map[string]storedDocument{}
	err := idx.eachRow(ctx, query, underSourceArgs(source), func(row *sql.Rows) error {
		var name string
		var doc storedDocument
		if err := row.Scan(&name, &doc.root, &doc.stamp, &doc.indexedAt); err != nil {
			return err
		}
		documents[name] = doc
		return nil
	})
	return documents, err
}

// remove deletes the documents at or below each source, and returns their number.
func (idx index) remove(ctx context.Context, sources ...string) (int, error) {
	if len(sources) == 0 {
		return 0, nil
	}
	removed := 0
	err := idx.inTransaction(ctx, func(tx *sql.Tx) error {
		for _, source := range sources {
			result, err := tx.Exec("DELETE FROM documents WHERE "+underSource, underSourceArgs(source)...)
			if err != nil {
				return err
			}
			count, _ := result.RowsAffected()
			removed += int(count)
		}
		return nil
	})
	return removed, err
}
