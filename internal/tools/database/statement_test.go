package database

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	const all = "postgres mysql sqlite"
	for _, c := range []struct{ engines, sql, want string }{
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
	} {
		for engine := range strings.FieldsSeq(c.engines) {
			got := "refused"
			if s, err := parse(engine, c.sql, nil); err == nil {
				got = map[bool]string{true: "write", false: "read"}[s.writes]
			}
			if got != c.want {
				t.Errorf("%s: %q: got %s, want %s", engine, c.sql, got, c.want)
			}
		}
	}
}

func TestSQLiteItselfRefusesAWrite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	mistaken := &statement{sql: "CREATE TABLE t (a)", tokens: []token{{text: "EXPLAIN"}}} // so that it is run as it is
	if err := runSQLite(t.Context(), path, mistaken, &table{}); !errors.Is(err, errReadOnly) {
		t.Error(err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("WITH c AS (SELECT $a$;$a$, 'x''', \"y\", `z`) /* */ DESCRIBE a.b -- \n;")
	f.Fuzz(func(t *testing.T, sql string) {
		for engine := range engines {
			s, err := parse(engine, sql, nil)
			if err != nil || s.tokens == nil {
				continue
			}
			if again, err := parse(engine, s.sql, nil); err != nil || again.writes != s.writes {
				t.Errorf("%s: what is sent of %q reads differently: %v", engine, sql, err)
			}
		}
	})
}
