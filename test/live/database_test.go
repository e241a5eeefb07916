//go:build live

package live

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/modeltest"
	"github.com/bamboo/bamboo/test/servers"
)

const (
	password        = "s3cret-p@ss"
	escapedPassword = "s3cret-p%40ss"
)

// database is a server that is reached as its superuser, so that only bamboo stands in the way of a write.
type database struct {
	*workspace
	dsn  string
	port string
	// stolenFile is a path that the server could write, and that no query may.
	stolenFile string
}

const databaseProfile = `
permissions: {allow: [database_execute]}
databases:
  ro: {dsn: "${DATABASE_URL}", max_rows: 3}
  rw: {dsn: "${DATABASE_URL}", max_rows: 3, allow_write: true}
  brief: {dsn: "${DATABASE_URL}", timeout: 1s}
`

// connect returns once the server answers queries.
func connect(t *testing.T, account servers.Account, scheme, port, name string) database {
	d := database{
		workspace:  newWorkspace(t, databaseProfile),
		dsn:        fmt.Sprintf("%s://admin:%s@127.0.0.1:%s/%s", scheme, escapedPassword, port, name),
		port:       port,
		stolenFile: filepath.Join(account.Dir, "stolen"),
	}
	d.setenv("DATABASE_URL", d.dsn)
	await(t, "the database", func() bool {
		return d.command("tools", "call", "database_execute", `{"database":"ro","query":"SELECT 1"}`).Run() == nil
	})
	return d
}

// query calls the tool on one of the profile's databases. Each parameter is written as JSON.
func (d database) query(code int, name, sql string, params ...string) string {
	d.t.Helper()
	args := fmt.Sprintf(`{"database":%q,"query":%s,"params":[%s]}`, name, llm.JSON(sql), strings.Join(params, ","))
	return d.expect(code, "tools", "call", "database_execute", args)
}

func startPostgres(t *testing.T) database {
	account := servers.NewAccount(t)
	port := servers.StartPostgres(t, account, password)
	return connect(t, account, "postgres", port, "postgres")
}

func startMariaDB(t *testing.T, account servers.Account, options ...string) database {
	const setUp = "CREATE DATABASE app CHARACTER SET utf8mb4;\n" +
		"GRANT ALL ON *.* TO admin@'127.0.0.1' IDENTIFIED BY '" + password + "';\n" +
		"GRANT SELECT ON app.* TO certified@'127.0.0.1' IDENTIFIED BY '" + password + "' REQUIRE X509;\n"
	dataDir := filepath.Join(account.Dir, "data")
	initFile := filepath.Join(account.Dir, "init.sql")
	must(t, os.WriteFile(initFile, []byte(setUp), 0o644))
	succeed(t, account.Command("mariadb-install-db", "--no-defaults", "--datadir="+dataDir, "--skip-test-db"))

	port := freePort(t)
	args := []string{
		"--no-defaults", "--datadir=" + dataDir, "--init-file=" + initFile, "--socket=" + account.Dir + "/socket",
		"--bind-address=127.0.0.1", "--port=" + port, "--skip-name-resolve",
	}
	startServer(t, port, account.Command("mariadbd", append(args, options...)...))
	return connect(t, account, "mysql", port, "app")
}

// dialect holds the queries that differ between the servers.
type dialect struct {
	// endless gives rows for ever, and asleep gives none for a long time. Both end in "AS marker".
	endless string
	asleep  string
	// countMarked counts the queries under way that end so.
	countMarked string
	// endOwnSession has the server end the session that runs it.
	endOwnSession string
	// refused are queries with effects that a read-only database must not have.
	refused []string
}

// checkCommon checks what both servers must do with a table t(n) of one row, and a function wipe() that empties it.
func (d database) checkCommon(queries dialect) {
	d.checkReadOnly(queries.refused)
	d.checkDescribing()
	d.checkLimits(queries)
	d.checkWrites()
	d.checkRequired(queries)
	d.checkPasswordIsHidden()
}

func (d database) checkReadOnly(refused []string) {
	refusedEverywhere := []string{
		"DELETE FROM t",
		"COMMIT; DELETE FROM t",
		"/* x */ DELETE FROM t",
		"WITH c AS (SELECT 1) DELETE FROM t",
		"SET TRANSACTION READ WRITE",
		"EXPLAIN ANALYZE SELECT 1",
	}
	for _, sql := range slices.Concat(refused, refusedEverywhere) {
		d.query(1, "ro", sql)
	}
	inOrder(d.t, d.query(1, "ro", "SELECT wipe()"), "this database is read-only: ")

	inOrder(d.t, d.query(0, "ro", "WITH c AS (SELECT count(*) AS n FROM t) SELECT n FROM c"), "[1]")
	if _, err := os.Stat(d.stolenFile); err == nil {
		d.t.Error("a query wrote a file")
	}
}

func (d database) checkDescribing() {
	inOrder(d.t, d.query(0, "ro", "SHOW TABLES"), `["t"`)
	inOrder(d.t, d.query(0, "ro", "DESCRIBE t"), `["n","bigint`)
	d.query(0, "ro", "EXPLAIN SELECT * FROM t")
}

func (d database) checkLimits(queries dialect) {
	inOrder(d.t, d.query(0, "ro", queries.endless), `"row_count":3,"truncated":true`)
	inOrder(d.t, d.query(1, "brief", queries.asleep), "timed out")
	await(d.t, "the server to drop both queries", func() bool {
		return strings.Contains(d.query(0, "ro", queries.countMarked), "[0]")
	})
}

func (d database) checkWrites() {
	// What only looked like a read goes to the policy as a write.
	const wipe = `{"database":"rw","query":"SELECT wipe()"}`
	d.write("asking.yaml", "{extends: profile.yaml, permissions: {allow: []}}")
	d.expect(4, "tools", "call", "database_execute", wipe, "--profile", "asking.yaml")
	d.expect(0, "tools", "call", "database_execute", wipe)

	// A write is done in full, even when its result is cut short.
	const insert = "INSERT INTO t (n) VALUES (1), (2), (3), (4), (5) RETURNING n"
	inOrder(d.t, d.query(0, "rw", insert), `"truncated":true`)
	inOrder(d.t, d.query(0, "rw", "DELETE FROM t"), `"rows_affected":5`)
}

func (d database) checkRequired(queries dialect) {
	const profile = `
permissions: {allow: [database_execute]}
databases:
  app: {dsn: "${DATABASE_URL}", required: true, allow_write: true, timeout: 1s}`
	run := func(code int, dsn string, turns ...modeltest.Turn) string {
		w := newScriptedWorkspace(d.t, turns...)
		w.write("required.yaml", profile)
		w.setenv("DATABASE_URL", dsn)
		return w.expect(code, "run", "--profile", "required.yaml", "-o", "json", "Report.")
	}
	querying := func(sql string) modeltest.Turn {
		return calling("database_execute", fmt.Sprintf(`{"query": %s}`, llm.JSON(sql)))
	}

	// A bad query and a slow one are the model's own faults.
	survived := run(0, d.dsn, querying("SELECT * FROM missing"), querying(queries.asleep), modeltest.Turn{Text: "Done"})
	inOrder(d.t, survived, "missing", "timed out")

	lost := run(1, d.dsn, querying(queries.endOwnSession))
	inOrder(d.t, lost, `"iterations":1`, `"kind":"dependency"`, "the server ended the connection")

	for _, dsn := range []string{
		strings.Replace(d.dsn, "s3cret", "wrong-s3cret", 1),
		strings.Replace(d.dsn, d.port, freePort(d.t), 1),
	} {
		refused := run(1, dsn)
		inOrder(d.t, refused, `"iterations":0`, `"kind":"dependency"`, "the required database app is unavailable")
		if strings.Contains(refused, "s3cret") {
			d.t.Errorf("the password is in %s", refused)
		}
	}
}

// checkPasswordIsHidden leaves the workspace with a wrong password.
func (d database) checkPasswordIsHidden() {
	d.setenv("DATABASE_URL", strings.Replace(d.dsn, "s3cret", "wrong-s3cret", 1))
	shown := d.query(1, "ro", "SELECT 1") + d.expect(0, "profile", "show")
	if strings.Contains(shown, "s3cret") {
		d.t.Errorf("the password is in %s", shown)
	}
}

func TestPostgres(t *testing.T) {
	d := startPostgres(t)
	d.query(0, "rw",
		"CREATE TABLE t (n bigint PRIMARY KEY, d numeric, at timestamptz, b bytea, s text, ok bool, f float8)")
	d.query(0, "rw", `INSERT INTO t VALUES ($1, $2, $3, '\x00ff', $4, $5, $6)`,
		"9223372036854775807", "12345678901234567890.12345678900", `"2027-01-02 03:04:05.123456+01"`,
		`"'; 世界"`, "true", "null")
	d.query(0, "rw", "CREATE FUNCTION wipe() RETURNS int AS $$ DELETE FROM t; SELECT 1 $$ LANGUAGE sql")
	d.query(0, "rw", "CREATE EXTENSION dblink")

	const row = `[9223372036854775807,12345678901234567890.12345678900,"2027-01-02 02:04:05.123456+00",` +
		`{"hex":"00ff"},"'; 世界",true,null,"NaN",true]`
	inOrder(t, d.query(0, "ro", "SELECT *, 'NaN'::numeric, pg_relation_size('t') > 0 FROM t"), row)
	sum := d.query(0, "ro", "SELECT d + $1 FROM t WHERE b = $2", "0.01", `{"hex": "00ff"}`)
	inOrder(t, sum, "[12345678901234567890.13345678900]")
	d.checkPostgresArrays()
	inOrder(t, d.queryWithOptions(1, "ssl-mode=REQUIRED", "SELECT 1"), "write sslmode=require")
	inOrder(t, d.queryWithOptions(1, "ssl=true", "SELECT 1"), "server refused TLS")

	d.checkCommon(dialect{
		endless:       "SELECT generate_series(1, 1e12) AS marker",
		asleep:        "SELECT pg_sleep(600) AS marker",
		endOwnSession: "SELECT pg_terminate_backend(pg_backend_pid())",
		countMarked:   "SELECT count(*) FROM pg_stat_activity WHERE query LIKE '%AS mark' || 'er'",
		refused: []string{
			"SELECT * INTO u FROM t",
			"SELECT pg_terminate_backend(1)",
			`SELECT "pg_reload_conf"/**/()`,
			"SELECT (1).pg_cancel_backend",
			"SELECT g.pg_cancel_backend FROM generate_series(1, 1) g",
			"SELECT set_config('work_mem', '1MB', false)",
			"SELECT lo_export(1, '" + d.stolenFile + "')",
			"COPY t TO '" + d.stolenFile + "'",
			"SELECT query_to_xml('SELECT pg_reload_conf()', true, true, '')",
			"SELECT dblink_exec('" + d.dsn + "', 'DELETE FROM t')",
			"SELECT * FROM t FOR UPDATE",
			"SELECT pg_stat_reset()",
		},
	})
}

func (d database) checkPostgresArrays() {
	d.query(0, "rw", "CREATE TYPE mood AS ENUM ('sad', 'glad')")
	d.query(0, "rw", "CREATE DOMAIN tags AS text[]")
	for _, test := range []struct{ sql, param, want string }{
		{sql: "SELECT count(*) FROM t WHERE n = ANY($1)", param: "[1, 9223372036854775807]", want: "[1]"},
		{sql: "SELECT cardinality($1::int[])", param: "[]", want: "[0]"},
		{sql: "SELECT ($1::int[])[2][1]", param: "[[1, 2], [3, 4]]", want: "[3]"},
		{sql: "SELECT ($1::int[])[2]", param: `"{5,6}"`, want: "[6]"},
		{
			sql:   "SELECT a[1], a[2], a[3], a[4], a[5] FROM (SELECT $1::text[] AS a) s",
			param: `["a,\"b\"\\ {c}", null, "NULL", "", "世界"]`,
			want:  `["a,\"b\"\\ {c}",null,"NULL","","世界"]`,
		},
		{sql: "SELECT ($1::bytea[])[1]", param: `[{"hex": "00ff"}]`, want: `[{"hex":"00ff"}]`},
		{sql: "SELECT ($1::bool[])[2]", param: "[true, false]", want: "[false]"},
		{sql: "SELECT ($1::mood[])[1]", param: `["glad"]`, want: `["glad"]`},
		{sql: "SELECT ($1::tags)[2]", param: `["a", "b"]`, want: `["b"]`},
		{sql: "SELECT area(($1::box[])[2])", param: `["(0,0),(1,1)", "(0,0),(2,3)"]`, want: "[6]"},
		{sql: "SELECT ($1::jsonb[])[2]->>1", param: `[{"a": 1}, [7, 8]]`, want: `["8"]`},
		{sql: "SELECT $1::jsonb->>1", param: "[7, 8]", want: `["8"]`},
	} {
		inOrder(d.t, d.query(0, "ro", test.sql, test.param), test.want)
	}

	d.query(0, "rw", "CREATE TABLE lists (names text[], doc jsonb)")
	stored := d.query(0, "rw", "INSERT INTO lists VALUES ($1, $2) RETURNING *", `["a", "b"]`, `["a", "b"]`)
	inOrder(d.t, stored, `["{a,b}","[\"a\", \"b\"]"]`)
	inOrder(d.t, d.query(1, "ro", "SELECT 1 FROM missing WHERE n = ANY($1)", "[1]"), `"missing" does not exist`)
}

// queryWithOptions is a read through the dsn with options after it.
func (d database) queryWithOptions(code int, options, sql string) string {
	d.t.Helper()
	d.setenv("DATABASE_URL", d.dsn+"?"+options)
	defer d.setenv("DATABASE_URL", d.dsn)
	return d.query(code, "ro", sql)
}

// writeCertificate writes NAME.pem and NAME.key for a certificate that is its own authority, and returns their paths.
func writeCertificate(t *testing.T, account servers.Account, name, host string) (certFile, keyFile string) {
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		DNSNames:              []string{host},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(time.Hour),
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)

	certFile = filepath.Join(account.Dir, name+".pem")
	keyFile = filepath.Join(account.Dir, name+".key")
	must(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o644))
	must(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o644))
	return certFile, keyFile
}

// mysqlEncryption gives "encrypted" or "plain".
const mysqlEncryption = "SELECT IF(variable_value = '', 'plain', 'encrypted') AS how " +
	"FROM information_schema.session_status WHERE variable_name = 'Ssl_cipher'"

// requiringTLS are the ways in which clients ask for TLS with no check of the certificate.
var requiringTLS = []string{
	"ssl-mode=REQUIRED", "ssl_mode=required", "sslMode=REQUIRED", "sslmode=require", "tls=skip-verify",
	"useSSL=true", "useSSL=true&requireSSL=true&verifyServerCertificate=false", "sslaccept=accept_invalid_certs",
	`ssl={"rejectUnauthorized":false}`, "tls=preferred&ssl-mode=REQUIRED",
}

func TestMariaDBOverTLS(t *testing.T) {
	account := servers.NewAccount(t)
	serverCert, serverKey := writeCertificate(t, account, "server", "localhost")
	clientCert, clientKey := writeCertificate(t, account, "client", "client.test")
	d := startMariaDB(t, account, "--ssl-cert="+serverCert, "--ssl-key="+serverKey, "--ssl-ca="+clientCert)

	for _, options := range append([]string{"ssl-mode=PREFERRED", "ssl-ca=" + serverCert}, requiringTLS...) {
		inOrder(t, d.queryWithOptions(0, options, mysqlEncryption), `["encrypted"]`)
	}
	for _, options := range []string{"", "ssl-mode=DISABLED", "tls=false", "useSSL=false"} {
		inOrder(t, d.queryWithOptions(0, options, mysqlEncryption), `["plain"]`)
	}
	for options, want := range map[string]string{
		"ssl-mode=VERIFY_CA":                            "ssl-ca=FILE",
		"ssl-mode=VERIFY_CA&ssl-ca=" + clientCert:       "ssl-ca=FILE",
		"ssl-mode=VERIFY_IDENTITY&ssl-ca=" + serverCert: "a name that is on the certificate",
		"ssl=true":                     "x509",
		"tls=true":                     "x509",
		"ssl-ca=absent.pem":            "cannot read absent.pem",
		"ssl-cert=" + clientCert:       "both ssl-cert and ssl-key",
		"ssl-mode=REQIRED":             "ssl-mode, or its value, is not known",
		"ssl-cipher=RC4":               "ssl-cipher, or its value, is not known",
		"ssl-mode=REQUIRED&tls=false":  "both asks for TLS and turns it off",
		"timeout=5s;ssl-mode=REQUIRED": "join them with &",
	} {
		inOrder(t, d.queryWithOptions(1, options, "SELECT 1"), want)
	}

	d.dsn = strings.Replace(d.dsn, "127.0.0.1", "localhost", 1)
	verified := "ssl-mode=VERIFY_IDENTITY&ssl-ca=" + serverCert
	inOrder(t, d.queryWithOptions(0, verified, mysqlEncryption), `["encrypted"]`)

	d.dsn = strings.Replace(d.dsn, "admin", "certified", 1)
	inOrder(t, d.queryWithOptions(1, verified, "SELECT 1"), "Access denied")
	d.queryWithOptions(0, verified+"&ssl-cert="+clientCert+"&ssl-key="+clientKey, "SELECT 1")
}

func TestMariaDB(t *testing.T) {
	d := startMariaDB(t, servers.NewAccount(t), "--skip-ssl")
	d.query(0, "rw", "CREATE TABLE t (n bigint unsigned, d decimal(40,11), at datetime(6), b blob, s text, f double)")
	d.query(0, "rw", "INSERT INTO t VALUES (?, ?, ?, x'00ff', ?, ?)",
		"18446744073709551615", "12345678901234567890.12345678900", `"2027-01-02 03:04:05.123456"`, `"'; 世界"`, "null")
	d.query(0, "rw", "CREATE SEQUENCE counter")
	succeed(t, exec.Command("mariadb",
		"--no-defaults", "--protocol=tcp", "--host=127.0.0.1", "--port="+d.port, "--user=admin", "--password="+password,
		"--delimiter=//", "--execute=CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM t; RETURN 1; END", "app"))

	// The server sends a row in one form for a query with parameters, and in another for one without.
	const row = `[18446744073709551615,12345678901234567890.12345678900,"2027-01-02 03:04:05.123456",` +
		`{"hex":"00ff"},"'; 世界",null]`
	inOrder(t, d.query(0, "ro", "SELECT * FROM t"), row)
	inOrder(t, d.query(0, "ro", "SELECT * FROM t WHERE n > ?", "0"), row)
	sum := d.query(0, "ro", "SELECT d + ? FROM t WHERE b = ?", "0.01", `{"hex": "00ff"}`)
	inOrder(t, sum, "[12345678901234567890.13345678900]")

	for _, options := range requiringTLS {
		inOrder(t, d.queryWithOptions(1, options, "SELECT 1"), "no login was sent")
	}
	inOrder(t, d.queryWithOptions(0, "ssl-mode=PREFERRED", mysqlEncryption), `["plain"]`)

	d.checkCommon(dialect{
		endless:       "SELECT seq FROM seq_1_to_1000000000000 AS marker",
		asleep:        "SELECT BENCHMARK(1e12, md5('x')) AS marker",
		endOwnSession: "KILL CONNECTION_ID()",
		countMarked:   "SELECT count(*) FROM information_schema.processlist WHERE info LIKE concat('%AS mark', 'er')",
		refused: []string{
			"SELECT 1 INTO OUTFILE '" + d.stolenFile + "'",
			"SELECT 1 /*!INTO OUTFILE '" + d.stolenFile + "' */",
			"SELECT NEXTVAL(counter)",
			"SELECT GET_LOCK('x', 0)",
			"ANALYZE DELETE FROM t",
		},
	})
}

// The model is scripted; the database, the index and the schedule are real.
func TestMorningExample(t *testing.T) {
	d := startPostgres(t)
	example := absolute(t, "../../configs/morning")
	succeed(t, exec.Command("psql", d.dsn, "--file", filepath.Join(example, "jobs.sql")))

	const failedJobs = `{"query": "SELECT name, error FROM jobs WHERE status = $1", "params": ["failed"]}`
	w := newScriptedWorkspace(t,
		calling("database_execute", failedJobs),
		calling("knowledge_search", `{"query": "expired certificates", "limit": 1}`),
		modeltest.Turn{Text: "Report"})
	w.dir = example
	w.setenv("DATABASE_URL", d.dsn)

	w.expect(0, "cron", "add", "--name", "morning", "--cron", "0 7 * * *", "--profile", "profile.yaml",
		"Report on the failed jobs.")
	result := w.expect(0, "cron", "run", "morning", "-o", "json")
	inOrder(t, result, "nightly-export", "runbooks/jobs.md:7-9", "certbot renew")
	inOrder(t, w.expect(0, "cron", "log"), "morning", "ok", "Report")
	inOrder(t, w.expect(0, "doctor", "--profile", "profile.yaml"), "app: can be read", "runbooks: can be read")

	w.setenv("DATABASE_URL", strings.Replace(d.dsn, d.port, freePort(t), 1))
	inOrder(t, w.expect(1, "cron", "run", "morning", "-o", "json"), `"iterations":0`, `"kind":"dependency"`)
	inOrder(t, w.expect(1, "doctor", "--profile", "profile.yaml"), "fail", "app: ", "connection refused")
}
