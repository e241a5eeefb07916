//go:build live

package live

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/modeltest"
)

const password = "s3cret-p@ss"

// unprivileged returns a folder for a server, and what makes its commands. Neither server will run as root.
func unprivileged(t *testing.T) (string, func(...string) *exec.Cmd) {
	dir, err := os.MkdirTemp("", "bamboo-db")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	as := &syscall.SysProcAttr{}
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		must(t, err)
		id, _ := strconv.Atoi(nobody.Uid)
		must(t, os.Chown(dir, id, id))
		as.Credential = &syscall.Credential{Uid: uint32(id), Gid: uint32(id)}
	}
	return dir, func(argv ...string) *exec.Cmd {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.Dir, cmd.SysProcAttr, cmd.Env = dir, as, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "LC_ALL=C"}
		return cmd
	}
}

func succeed(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

// database is a server that is reached as its superuser, so that only bamboo stands in the way of a write.
type database struct {
	session
	files, dsn string
}

func connect(t *testing.T, files, dsn string) database {
	s := newSession(t, `
permissions: {allow: [database_execute]}
databases:
  ro: {dsn: "${DATABASE_URL}", max_rows: 3}
  rw: {dsn: "${DATABASE_URL}", max_rows: 3, allow_write: true}
  brief: {dsn: "${DATABASE_URL}", timeout: 1s}`)
	s.env = append(s.env, "DATABASE_URL="+dsn)
	await(t, "the database", func() bool {
		return s.command("tools", "call", "database_execute", `{"database":"ro","query":"SELECT 1"}`).Run() == nil
	})
	return database{s, files, dsn}
}

func (d database) query(code int, name, sql string, params ...string) string {
	d.t.Helper()
	return d.expect(code, "tools", "call", "database_execute", fmt.Sprintf(`{"database":%q,"query":%s,"params":[%s]}`, name, llm.JSON(sql), strings.Join(params, ",")))
}

func startPostgres(t *testing.T) database {
	dir, command := unprivileged(t)
	port := freePort(t)
	must(t, os.WriteFile(dir+"/password", []byte(password), 0o644))
	succeed(t, command("initdb", "--pgdata=data", "--username=admin", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-sync"))
	background(t, port, command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", dir, "-c", "timezone=UTC", "-c", "fsync=off"))
	return connect(t, dir, "postgres://admin:s3cret-p%40ss@127.0.0.1:"+port+"/postgres")
}

func startMariaDB(t *testing.T) database {
	dir, command := unprivileged(t)
	port := freePort(t)
	must(t, os.WriteFile(dir+"/init.sql", []byte("CREATE DATABASE app CHARACTER SET utf8mb4;\nGRANT ALL ON *.* TO admin@'127.0.0.1' IDENTIFIED BY '"+password+"';\n"), 0o644))
	succeed(t, command("mariadb-install-db", "--no-defaults", "--datadir="+dir+"/data", "--skip-test-db"))
	background(t, port, command("mariadbd", "--no-defaults", "--datadir="+dir+"/data", "--socket="+dir+"/socket", "--bind-address=127.0.0.1", "--port="+port, "--skip-name-resolve", "--init-file="+dir+"/init.sql"))
	return connect(t, dir, "mysql://admin:s3cret-p%40ss@127.0.0.1:"+port+"/app")
}

// common checks what both servers must do with a table t(n) of one row, and a function wipe() that empties it.
func (d database) common(endless, asleep, busy string, refused ...string) {
	t := d.t
	for _, sql := range append(refused, "DELETE FROM t", "COMMIT; DELETE FROM t", "/* x */ DELETE FROM t", "WITH c AS (SELECT 1) DELETE FROM t", "SET TRANSACTION READ WRITE", "EXPLAIN ANALYZE SELECT 1") {
		d.query(1, "ro", sql)
	}
	inOrder(t, d.query(1, "ro", "SELECT wipe()"), "this database is read-only: ")
	inOrder(t, d.query(0, "ro", "WITH c AS (SELECT count(*) AS n FROM t) SELECT n FROM c"), "[1]")
	if _, err := os.Stat(d.files + "/stolen"); err == nil {
		t.Error("a query wrote a file")
	}
	inOrder(t, d.query(0, "ro", "SHOW TABLES"), `["t"`)
	inOrder(t, d.query(0, "ro", "DESCRIBE t"), `["n","bigint`)
	d.query(0, "ro", "EXPLAIN SELECT * FROM t")
	inOrder(t, d.query(0, "ro", endless), `"row_count":3,"truncated":true`)
	inOrder(t, d.query(1, "brief", asleep), "timed out")
	await(t, "the server to drop both queries", func() bool { return strings.Contains(d.query(0, "ro", busy), "[0]") })

	// What only looked like a read goes to the policy as a write.
	d.expect(4, "tools", "call", "database_execute", `{"database":"rw","query":"SELECT wipe()"}`, "--profile", d.asking())
	d.query(0, "rw", "SELECT wipe()")
	inOrder(t, d.query(0, "rw", "INSERT INTO t (n) VALUES (1), (2), (3), (4), (5) RETURNING n"), `"truncated":true`)
	inOrder(t, d.query(0, "rw", "DELETE FROM t"), `"rows_affected":5`)

	d.env = append(d.env, "DATABASE_URL="+strings.Replace(d.dsn, "s3cret", "wrong-s3cret", 1))
	if out := d.query(1, "ro", "SELECT 1") + d.expect(0, "profile", "show"); strings.Contains(out, "s3cret") {
		t.Error(out)
	}
}

func (d database) asking() string {
	d.write("asking.yaml", "{extends: profile.yaml, permissions: {allow: []}}")
	return "asking.yaml"
}

func TestPostgres(t *testing.T) {
	d := startPostgres(t)
	d.query(0, "rw", "CREATE TABLE t (n bigint PRIMARY KEY, d numeric, at timestamptz, b bytea, s text, ok bool, f float8)")
	d.query(0, "rw", "INSERT INTO t VALUES ($1, $2, $3, '\\x00ff', $4, $5, $6)", "9223372036854775807", "12345678901234567890.12345678900", `"2027-01-02 03:04:05.123456+01"`, `"'; 世界"`, "true", "null")
	d.query(0, "rw", "CREATE FUNCTION wipe() RETURNS int AS $$ DELETE FROM t; SELECT 1 $$ LANGUAGE sql")
	d.query(0, "rw", "CREATE EXTENSION dblink")
	inOrder(t, d.query(0, "ro", "SELECT *, 'NaN'::numeric, pg_relation_size('t') > 0 FROM t"),
		`[9223372036854775807,12345678901234567890.12345678900,"2027-01-02 02:04:05.123456+00",{"hex":"00ff"},"'; 世界",true,null,"NaN",true]`)
	inOrder(t, d.query(0, "ro", "SELECT d + $1 FROM t WHERE b = $2", "0.01", `{"hex": "00ff"}`), "[12345678901234567890.13345678900]")
	d.common("SELECT generate_series(1, 1e12) AS marker", "SELECT pg_sleep(600) AS marker",
		"SELECT count(*) FROM pg_stat_activity WHERE query LIKE '%AS mark' || 'er'",
		"SELECT * INTO u FROM t", "SELECT pg_terminate_backend(1)", `SELECT "pg_reload_conf"/**/()`, "SELECT (1).pg_cancel_backend", "SELECT g.pg_cancel_backend FROM generate_series(1, 1) g", "SELECT set_config('work_mem', '1MB', false)",
		"SELECT lo_export(1, '"+d.files+"/stolen')", "COPY t TO '"+d.files+"/stolen'", "SELECT query_to_xml('SELECT pg_reload_conf()', true, true, '')",
		"SELECT dblink_exec('"+d.dsn+"', 'DELETE FROM t')", "SELECT * FROM t FOR UPDATE", "SELECT pg_stat_reset()")
}

func TestMariaDB(t *testing.T) {
	d := startMariaDB(t)
	d.query(0, "rw", "CREATE TABLE t (n bigint unsigned, d decimal(40,11), at datetime(6), b blob, s text, f double)")
	d.query(0, "rw", "INSERT INTO t VALUES (?, ?, ?, x'00ff', ?, ?)", "18446744073709551615", "12345678901234567890.12345678900", `"2027-01-02 03:04:05.123456"`, `"'; 世界"`, "null")
	d.query(0, "rw", "CREATE SEQUENCE counter")
	succeed(t, exec.Command("mariadb", "--no-defaults", "--protocol=tcp", "--host=127.0.0.1", "--port="+d.dsn[strings.LastIndex(d.dsn, ":")+1:strings.LastIndex(d.dsn, "/")], "--user=admin", "--password="+password,
		"--delimiter=//", "--execute=CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM t; RETURN 1; END", "app"))
	const row = `[18446744073709551615,12345678901234567890.12345678900,"2027-01-02 03:04:05.123456",{"hex":"00ff"},"'; 世界",null]`
	inOrder(t, d.query(0, "ro", "SELECT * FROM t"), row)
	inOrder(t, d.query(0, "ro", "SELECT * FROM t WHERE n > ?", "0"), row)
	inOrder(t, d.query(0, "ro", "SELECT d + ? FROM t WHERE b = ?", "0.01", `{"hex": "00ff"}`), "[12345678901234567890.13345678900]")
	d.common("SELECT seq FROM seq_1_to_1000000000000 AS marker", "SELECT BENCHMARK(1e12, md5('x')) AS marker",
		"SELECT count(*) FROM information_schema.processlist WHERE info LIKE concat('%AS mark', 'er')",
		"SELECT 1 INTO OUTFILE '"+d.files+"/stolen'", "SELECT 1 /*!INTO OUTFILE '"+d.files+"/stolen' */", "SELECT NEXTVAL(counter)", "SELECT GET_LOCK('x', 0)", "ANALYZE DELETE FROM t")
}

// The model is scripted; the database, the index and the schedule are real.
func TestMorningExample(t *testing.T) {
	d := startPostgres(t)
	example := absolute(t, "../../configs/morning")
	succeed(t, exec.Command("psql", d.dsn, "--file", filepath.Join(example, "jobs.sql")))
	s := newSession(t, "",
		modeltest.Turn{Calls: []modeltest.Call{{Name: "database_execute", Args: `{"query": "SELECT name, error FROM jobs WHERE status = $1", "params": ["failed"]}`}}},
		modeltest.Turn{Calls: []modeltest.Call{{Name: "knowledge_search", Args: `{"query": "expired certificates", "limit": 1}`}}},
		modeltest.Turn{Text: "Report"})
	s.dir, s.env = example, append(s.env, "DATABASE_URL="+d.dsn)
	s.expect(0, "cron", "add", "--name", "morning", "--cron", "0 7 * * *", "--profile", "profile.yaml", "Report on the failed jobs.")
	inOrder(t, s.expect(0, "cron", "run", "morning", "-o", "json"), "nightly-export", "runbooks/jobs.md:7-9", "certbot renew")
	inOrder(t, s.expect(0, "cron", "log"), "morning", "ok", "Report")
}
