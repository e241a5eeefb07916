package database

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// classOf returns "read", "write" or "refused".
func classOf(engine, sql string) string {
	stmt, err := parse(engine, sql, nil)
	switch {
	case err != nil:
		return "refused"
	case stmt.writes:
		return "write"
	default:
		return "read"
	}
}

func TestParse(t *testing.T) {
	const all = "postgres mysql sqlite"
	tests := []struct{ engines, sql, want string }{
		{all, "select 1;;\n", "read"},
		{all, "/* DELETE */ (SELECT ';', 'it''s' -- ;\n)", "read"},
		{all, "WITH c AS (SELECT replace(a, 'x', 'y'), t.update FROM t) SELECT * FROM c", "read"},
		{all, "EXPLAIN SELECT 1 WHERE a = 'analyze'", "read"},
		{all, "SELECT (merge + 1), count(*) merge FROM t", "read"},
		{all, "-- c\nDELETE FROM t", "write"},
		{all, "WITH c AS (SELECT 1) DELETE FROM t", "write"},
		{all, "WITH c AS (UPDATE t SET a = 1 RETURNING a) SELECT * FROM c", "write"},
		{all, "SELECT 1INTO t", "write"},
		{all, "EXPLAIN ANALYZE SELECT 1", "write"},
		{all, `EXPLAIN ("analyze") SELECT 1`, "write"},
		{all, "COMMIT; DELETE FROM t", "refused"},
		{all, "SET TRANSACTION READ WRITE", "refused"},
		{all, "begin", "refused"},
		{all, "PRAGMA query_only = 0", "refused"},
		{all, "SELECT 'open", "refused"},
		{all, " ; ", "refused"},
		{"postgres", "SELECT $a$ ' ; $a$, '\\' /* /* */ ; */", "read"},
		{"postgres", "SELECT 1 --\r; DELETE FROM t", "refused"},
		{"postgres", `SELECT E'\''; DELETE FROM t --'`, "refused"},
		{"postgres", `SELECT U&"pg_\0072eload_conf"()`, "refused"},
		{"mysql", "SELECT 1 /*! INTO OUTFILE 'x' */", "refused"},
		{"mysql", "SELECT 1 --1 INTO OUTFILE 'x'", "refused"},
		{"mysql", `SELECT '\' INTO OUTFILE "x" -- '`, "refused"},
		{"mysql", "SELECT 1 # ;", "read"},
		{"sqlite", "SELECT [a;b] FROM t", "read"},
		{"sqlite", "SELECT $a(') ; ATTACH 'x' AS x --'", "refused"},
		{"sqlite", "EXPLAIN PRAGMA query_only = 0", "refused"},
	}
	for _, test := range tests {
		for engine := range strings.FieldsSeq(test.engines) {
			if got := classOf(engine, test.sql); got != test.want {
				t.Errorf("%s: %q: got %s, want %s", engine, test.sql, got, test.want)
			}
		}
	}
}

func TestSQLiteItselfRefusesAWrite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}

	// This write is classed as a read. The EXPLAIN token has it run as it is, rather than as a subquery.
	mistaken := &statement{
		sql:    "CREATE TABLE t (a)",
		tokens: []token{{kind: wordToken, text: "EXPLAIN"}},
	}
	err := runSQLite(t.Context(), path, mistaken, &table{})
	if !errors.Is(err, errReadOnly) {
		t.Errorf("got %v, want %v", err, errReadOnly)
	}
}

// The SQL that is sent to the server must be classed as the SQL that was given.
func FuzzParse(f *testing.F) {
	f.Add("WITH c AS (SELECT $a$;$a$, 'x''', \"y\", `z`) /* */ DESCRIBE a.b -- \n;")
	f.Fuzz(func(t *testing.T, sql string) {
		for engine := range engines {
			given, err := parse(engine, sql, nil)
			if err != nil || given.tokens == nil {
				continue
			}
			sent, err := parse(engine, given.sql, nil)
			if err != nil || sent.writes != given.writes {
				t.Errorf("%s: what is sent of %q reads differently: %v", engine, sql, err)
			}
		}
	})
}
