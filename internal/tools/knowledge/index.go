package knowledge

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite" // the driver

	"github.com/bamboo/bamboo/internal/paths"
)

// indexVersion is the format of the file, which SQLite keeps as its user_version.
const indexVersion = 1

// A document is a file or a page. Its stamp is a file's size and time, and its root the source that brought it in.
const schema = `
CREATE TABLE documents (id INTEGER PRIMARY KEY, source TEXT NOT NULL UNIQUE, root TEXT NOT NULL, stamp TEXT NOT NULL, digest BLOB NOT NULL, indexed INTEGER NOT NULL);
CREATE TABLE passages (id INTEGER PRIMARY KEY, document INTEGER NOT NULL, heading TEXT NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL, text TEXT NOT NULL);
CREATE INDEX passages_by_document ON passages (document);
CREATE TABLE vectors (passage INTEGER NOT NULL, model TEXT NOT NULL, vector BLOB NOT NULL, UNIQUE (passage, model));
CREATE VIRTUAL TABLE terms USING fts5 (title, body, content = '', contentless_delete = 1, tokenize = 'porter unicode61 remove_diacritics 2');
CREATE TRIGGER forget_passage AFTER DELETE ON passages BEGIN DELETE FROM terms WHERE rowid = old.id; DELETE FROM vectors WHERE passage = old.id; END;
CREATE TRIGGER forget_document AFTER DELETE ON documents BEGIN DELETE FROM passages WHERE document = old.id; END;
PRAGMA user_version = 1;`

// lockPatience covers another process that is writing a batch of documents.
const lockPatience = 30 * time.Second

// IndexPath is the file of a workspace's index.
func IndexPath(workspace string) string {
	return paths.Record("knowledge", workspace, ".db")
}

type index struct{ *sql.DB }

func openIndex(ctx context.Context, path string) (index, error) {
	// Switching a new file to WAL does not wait for a lock, so processes take turns.
	turn, err := paths.Acquire(path+".lock", lockPatience)
	if err != nil {
		return index{}, err
	}
	defer turn.Close()
	if f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil { // SQLite would let anyone read it
		_ = f.Close()
	}
	db, err := sql.Open("sqlite", fmt.Sprintf("file:%s?_txlock=immediate&_pragma=busy_timeout(%d)&_pragma=journal_mode(wal)&_pragma=synchronous(normal)",
		(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath(), lockPatience.Milliseconds()))
	if err != nil {
		return index{}, err
	}
	x, version := index{db}, 0
	switch err = db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); {
	case err != nil:
		err = fmt.Errorf("cannot open the index %s: %w; if it is damaged, delete it and add the sources again", path, err)
	case version > indexVersion:
		err = fmt.Errorf("%s is in index format %d, and this bamboo reads up to %d; upgrade bamboo", path, version, indexVersion)
	case version == 0:
		err = x.write(ctx, func(tx *sql.Tx) error {
			_, err := tx.Exec(schema)
			return err
		})
	}
	if err != nil {
		return index{}, errors.Join(err, db.Close())
	}
	return x, nil
}

func (x index) write(ctx context.Context, change func(*sql.Tx) error) error {
	tx, err := x.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := change(tx); err != nil {
		_ = tx.Rollback() // the first error says it all
		return err
	}
	return tx.Commit()
}

// each scans every row of a query into the targets, and then calls visit.
func (x index) each(ctx context.Context, query string, args []any, visit func(), targets ...any) error {
	rows, err := x.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

// document is one that is ready to be stored.
type document struct {
	source, root, stamp string
	title               string
	digest              [sha256.Size]byte
	passages            []Passage
}

// store replaces documents, all or none. One whose text is as it was keeps its passages and their vectors.
func (x index) store(ctx context.Context, documents []*document) error {
	return x.write(ctx, func(tx *sql.Tx) (err error) {
		var touch, empty, addDocument, addPassage, addTerms *sql.Stmt
		for target, query := range map[**sql.Stmt]string{
			&touch:       "UPDATE documents SET stamp = ?, indexed = unixepoch() WHERE source = ? AND digest = ?",
			&empty:       "DELETE FROM passages WHERE document = (SELECT id FROM documents WHERE source = ?)",
			&addDocument: "INSERT INTO documents (source, root, stamp, digest, indexed) VALUES (?1, ?2, ?3, ?4, unixepoch()) ON CONFLICT (source) DO UPDATE SET stamp = ?3, digest = ?4, indexed = unixepoch()",
			&addPassage:  "INSERT INTO passages (document, heading, first, last, text) VALUES ((SELECT id FROM documents WHERE source = ?), ?, ?, ?, ?)",
			&addTerms:    "INSERT INTO terms (rowid, title, body) VALUES (?, ?, ?)",
		} {
			if *target, err = tx.Prepare(query); err != nil {
				return err
			}
		}
		exec := func(s *sql.Stmt, args ...any) (id, changed int64) { // does nothing after an error
			var result sql.Result
			if err == nil {
				result, err = s.Exec(args...)
			}
			if err == nil {
				id, _ = result.LastInsertId()
				changed, _ = result.RowsAffected()
			}
			return id, changed
		}
		for _, d := range documents {
			if _, same := exec(touch, d.stamp, d.source, d.digest[:]); same > 0 {
				continue
			}
			exec(empty, d.source)
			exec(addDocument, d.source, d.root, d.stamp, d.digest[:])
			for _, p := range d.passages {
				row, _ := exec(addPassage, d.source, p.Heading, p.First, p.Last, p.Text)
				exec(addTerms, row, indexTerms(d.title+" "+p.Heading), indexTerms(p.Text))
			}
		}
		return err
	})
}

// under selects a source and, if it is a folder, all below it.
const under = "(source = ?1 OR source >= ?1 || ?2 AND source < ?1 || ?2 || x'ff')"

func underArgs(source string) []any {
	if isURL(source) {
		return []any{source, "\n"}
	}
	return []any{source, string(filepath.Separator)}
}

type known struct {
	stamp, root string
	indexed     int64
}

func (x index) known(ctx context.Context, source string) (map[string]known, error) {
	all := map[string]known{}
	var name string
	var k known
	return all, x.each(ctx, "SELECT source, root, stamp, indexed FROM documents WHERE "+under, underArgs(source), func() { all[name] = k }, &name, &k.root, &k.stamp, &k.indexed)
}

func (x index) remove(ctx context.Context, sources []string) (removed int, err error) {
	if len(sources) == 0 {
		return 0, nil
	}
	err = x.write(ctx, func(tx *sql.Tx) error {
		for _, source := range sources {
			result, err := tx.Exec("DELETE FROM documents WHERE "+under, underArgs(source)...)
			if err != nil {
				return err
			}
			n, _ := result.RowsAffected()
			removed += int(n)
		}
		return nil
	})
	return removed, err
}
