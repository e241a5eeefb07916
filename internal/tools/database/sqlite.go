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

// sqliteTables stands in for SHOW TABLES.
const sqliteTables = `SELECT name, type FROM sqlite_schema
WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY 1`

// sqliteColumns stands in for DESCRIBE. Its parameter is the table's name.
const sqliteColumns = `SELECT c.name, c.type, NOT c."notnull" AS nullable, c.dflt_value AS "default",
	c.pk AS primary_key,
	(SELECT group_concat(f."table" || '.' || ifnull(f."to", ''))
		FROM pragma_foreign_key_list(?1) f WHERE f."from" = c.name) AS refers_to
FROM pragma_table_xinfo(?1) c`

func runSQLite(ctx context.Context, path string, stmt *statement, out *table) error {
	db, err := openSQLite(path, stmt.writes)
	if err != nil {
		return err
	}
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := driver.Limit(conn, lib.SQLITE_LIMIT_LENGTH, maxValueBytes); err != nil {
		return err
	}

	if stmt.writes {
		return writeSQLite(ctx, conn, stmt, out)
	}
	err = readSQLite(ctx, conn, stmt, out)
	if refusal, ok := errors.AsType[*driver.Error](err); ok && refusal.Code() == lib.SQLITE_READONLY {
		return errReadOnly
	}
	return err
}

// openSQLite opens a database that must already exist.
func openSQLite(path string, writable bool) (*sql.DB, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("cannot open the database %s: %w", path, paths.Cause(err))
	}
	if !info.Mode().IsRegular() { // Opening a FIFO would wait, and could not be cancelled.
		return nil, fmt.Errorf("cannot open the database %s: it is not a file", path)
	}
	options := "mode=ro&_pragma=query_only(1)&_pragma=busy_timeout(2000)"
	if writable {
		options = "mode=rw&_pragma=foreign_keys(1)&_pragma=busy_timeout(2000)"
	}
	file := url.URL{Path: filepath.ToSlash(path)}
	return sql.Open("sqlite", "file:"+file.EscapedPath()+"?"+options)
}

// nothingToStop is the stop function of [readRows] for SQLite, which has no server that goes on sending rows.
func nothingToStop() {}

func writeSQLite(ctx context.Context, conn *sql.Conn, stmt *statement, out *table) error {
	if err := readRows(ctx, conn, stmt.bind(sqlite), nothingToStop, out); err != nil {
		return err
	}
	return conn.QueryRowContext(ctx, "SELECT changes()").Scan(&out.affected)
}

func readSQLite(ctx context.Context, conn *sql.Conn, stmt *statement, out *table) error {
	query := stmt.bind(sqlite)
	if !stmt.has("EXPLAIN") { // EXPLAIN cannot be a subquery.
		if err := readColumnNames(ctx, conn, query, out); err != nil {
			return err
		}
		// One row more than fits shows that the result was truncated.
		query.sql = materialized(query.sql, len(out.columns), out.maxRows+1)
	}
	return readRows(ctx, conn, query, nothingToStop, out)
}

// readColumnNames gives out the names of a query's columns, and reads no rows.
func readColumnNames(ctx context.Context, conn *sql.Conn, query boundQuery, out *table) error {
	probe := boundQuery{
		sql:    "SELECT * FROM (\n" + query.sql + "\n) LIMIT 0",
		values: query.values,
	}
	probeErr := readRows(ctx, conn, probe, nothingToStop, out)
	if probeErr == nil {
		return nil
	}

	// If the query fails by itself too, that error is the better one, since it does not mention the probe.
	prepared, err := conn.PrepareContext(ctx, query.sql)
	if err != nil {
		return err
	}
	_ = prepared.Close()
	return probeErr
}

// materialized wraps a query to get round two habits of the driver. It can be interrupted only until the first
// row, so all the rows are worked out before that. It rewrites the text in columns that are declared as dates,
// so each column gets a unary plus, which drops its declared type.
func materialized(query string, columns, limit int) string {
	names := make([]string, columns)
	for i := range names {
		names[i] = fmt.Sprint("c", i)
	}
	const format = "WITH bamboo_rows(%s) AS MATERIALIZED (SELECT * FROM (\n%s\n) LIMIT %d) SELECT +%s FROM bamboo_rows"
	return fmt.Sprintf(format, strings.Join(names, ", "), query, limit, strings.Join(names, ", +"))
}
