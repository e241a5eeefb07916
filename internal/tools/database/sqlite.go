package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	driver "modernc.org/sqlite"
	lib "modernc.org/sqlite/lib"

	"github.com/bamboo/bamboo/internal/paths"
)

const (
	sqliteTables  = `SELECT name, type FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY 1`
	sqliteColumns = `SELECT c.name, c.type, NOT c."notnull" AS nullable, c.dflt_value AS "default", c.pk AS primary_key,
	(SELECT group_concat(f."table" || '.' || ifnull(f."to", '')) FROM pragma_foreign_key_list(?1) f WHERE f."from" = c.name) AS refers_to
FROM pragma_table_xinfo(?1) c`
)

func runSQLite(ctx context.Context, path string, s *statement, out *table) error {
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("cannot open the database %s: %w", path, paths.Cause(err))
	}
	options := "mode=ro&_pragma=query_only(1)&_pragma=busy_timeout(2000)"
	if s.writes {
		options = "mode=rw&_pragma=foreign_keys(1)&_pragma=busy_timeout(2000)"
	}
	db, err := sql.Open("sqlite", "file:"+(&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()+"?"+options)
	if err != nil {
		return err
	}
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := driver.Limit(conn, lib.SQLITE_LIMIT_LENGTH, maxValue); err != nil {
		return err
	}
	query, values := s.bind(false)
	if !s.writes && !s.has("EXPLAIN") {
		query, err = wrap(ctx, conn, query, values, out)
	}
	if err == nil {
		err = readRows(ctx, conn, query, values, s.writes, func() {}, out)
	}
	if failure, ok := errors.AsType[*driver.Error](err); ok && failure.Code() == lib.SQLITE_READONLY && !s.writes {
		return errReadOnly
	} else if err == nil && s.writes {
		return conn.QueryRowContext(ctx, "SELECT changes()").Scan(&out.affected)
	}
	return err
}

// wrap notes a query's columns, and returns one that gets round two habits of the driver's: it can be
// interrupted only until the first row, and it rewrites the text in columns that are declared as dates.
func wrap(ctx context.Context, conn *sql.Conn, query string, values []any, out *table) (string, error) {
	if err := readRows(ctx, conn, "SELECT * FROM (\n"+query+"\n) LIMIT 0", values, false, func() {}, out); err != nil {
		if plain, problem := conn.PrepareContext(ctx, query); problem == nil { // whose error would not speak of the wrapping
			_ = plain.Close()
		} else {
			err = problem
		}
		return "", err
	}
	names := make([]string, len(out.columns))
	for i := range names {
		names[i] = fmt.Sprint("c", i)
	}
	return fmt.Sprintf("WITH bamboo_rows(%s) AS MATERIALIZED (SELECT * FROM (\n%s\n) LIMIT %d) SELECT +%s FROM bamboo_rows",
		strings.Join(names, ", "), query, out.maxRows+1, strings.Join(names, ", +")), nil
}
