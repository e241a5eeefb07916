package knowledge

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite" // This registers the driver.

	"github.com/bamboo/bamboo/internal/paths"
)

// indexVersion is the format of the file, which SQLite keeps as its user_version.
const indexVersion = 1

// schema creates an index. SQLite keeps the text of these statements in the file, so even their spacing is
// part of the format.
//
// A document is a file or a page. Its stamp is a file's size and time, and its root is the source that
// brought it in.
const schema = "\n" +
	"CREATE TABLE documents (id INTEGER PRIMARY KEY, source TEXT NOT NULL UNIQUE, root TEXT NOT NULL, " +
	"stamp TEXT NOT NULL, digest BLOB NOT NULL, indexed INTEGER NOT NULL);\n" +

	"CREATE TABLE passages (id INTEGER PRIMARY KEY, document INTEGER NOT NULL, heading TEXT NOT NULL, " +
	"first INTEGER NOT NULL, last INTEGER NOT NULL, text TEXT NOT NULL);\n" +

	"CREATE INDEX passages_by_document ON passages (document);\n" +

	"CREATE TABLE vectors (passage INTEGER NOT NULL, model TEXT NOT NULL, vector BLOB NOT NULL, " +
	"UNIQUE (passage, model));\n" +

	"CREATE VIRTUAL TABLE terms USING fts5 (title, body, content = '', contentless_delete = 1, " +
	"tokenize = 'porter unicode61 remove_diacritics 2');\n" +

	"CREATE TRIGGER forget_passage AFTER DELETE ON passages BEGIN " +
	"DELETE FROM terms WHERE rowid = old.id; DELETE FROM vectors WHERE passage = old.id; END;\n" +

	"CREATE TRIGGER forget_document AFTER DELETE ON documents BEGIN " +
	"DELETE FROM passages WHERE document = old.id; END;\n" +

	"PRAGMA user_version = 1;"

// lockTimeout is long enough to wait for another process that is writing a batch of documents.
const lockTimeout = 30 * time.Second

// indexPath returns the file of a workspace's index.
func indexPath(workspace string) string {
	return paths.RecordFile("knowledge", workspace, ".db")
}

// index is an open index file, which other processes may be using too.
type index struct {
	db *sql.DB
}

// openIndex opens the index at path, and creates it if there is none.
func openIndex(ctx context.Context, path string) (index, error) {
	// Switching a new file to WAL does not wait for SQLite's own lock, so processes take turns.
	lock, err := paths.Acquire(path+".lock", lockTimeout)
	if err != nil {
		return index{}, err
	}
	defer lock.Close()

	// If SQLite created the file, anyone could read it.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	}

	db, err := sql.Open("sqlite", dataSourceName(path))
	if err != nil {
		return index{}, err
	}
	idx := index{db: db}
	if err := idx.ensureSchema(ctx, path); err != nil {
		return index{}, errors.Join(err, db.Close())
	}
	return idx, nil
}

func dataSourceName(path string) string {
	const format = "file:%s?_txlock=immediate" +
		"&_pragma=busy_timeout(%d)" +
		"&_pragma=journal_mode(wal)" +
		"&_pragma=synchronous(normal)"
	file := url.URL{Path: filepath.ToSlash(path)}
	return fmt.Sprintf(format, file.EscapedPath(), lockTimeout.Milliseconds())
}

// ensureSchema creates the tables in a new file, and refuses a file in a newer format.
func (idx index) ensureSchema(ctx context.Context, path string) error {
	var version int
	if err := idx.db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&version); err != nil {
		return fmt.Errorf("cannot open the index %s: %w; if it is damaged, delete it and add the sources again",
			path, err)
	}
	if version > indexVersion {
		return fmt.Errorf("%s is in index format %d, and this bamboo reads up to %d; upgrade bamboo",
			path, version, indexVersion)
	}
	if version != 0 {
		return nil
	}
	return idx.inTransaction(ctx, func(tx *sql.Tx) error {
		_, err := tx.Exec(schema)
		return err
	})
}

// inTransaction commits what change does, or rolls it back if change fails.
func (idx index) inTransaction(ctx context.Context, change func(*sql.Tx) error) error {
	tx, err := idx.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := change(tx); err != nil {
		_ = tx.Rollback() // The first error is the one that matters.
		return err
	}
	return tx.Commit()
}

// eachRow runs a query and calls scan for each row, until the rows end or scan fails.
func (idx index) eachRow(ctx context.Context, query string, args []any, scan func(*sql.Rows) error) error {
	rows, err := idx.db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// queryColumn returns the values of a query that has one column.
func queryColumn[T any](ctx context.Context, idx index, query string, args ...any) ([]T, error) {
	var values []T
	err := idx.eachRow(ctx, query, args, func(row *sql.Rows) error {
		var value T
		if err := row.Scan(&value); err != nil {
			return err
		}
		values = append(values, value)
		return nil
	})
	return values, err
}
