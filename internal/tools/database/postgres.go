package database

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/bamboo/bamboo/internal/llm"
)

// postgresTables stands in for SHOW TABLES.
const postgresTables = "SELECT c.oid::regclass::text AS name, " +
	"CASE WHEN relkind IN ('v', 'm') THEN 'view' ELSE 'table' END AS type, " +
	"obj_description(c.oid, 'pg_class') AS comment\n" +
	"FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace\n" +
	"WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition " +
	"AND nspname !~ '^(pg_|information_schema$)' ORDER BY 1"

// postgresColumns stands in for DESCRIBE. Its parameter is the table's name.
const postgresColumns = "SELECT attname AS name, format_type(atttypid, atttypmod) AS type, " +
	"NOT attnotnull AS nullable, pg_get_expr(adbin, adrelid) AS \"default\",\n" +
	"\t(SELECT string_agg(pg_get_constraintdef(oid), '; ') FROM pg_constraint " +
	"WHERE conrelid = attrelid AND attnum = ANY (conkey)) AS constraints,\n" +
	"\tcol_description(attrelid, attnum) AS comment\n" +
	"FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum\n" +
	"WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum"

// postgresSideEffects finds, in a JSON array of names, a function that might signal a process, write a file
// or open another connection. A read-only transaction stops none of these. It looks for volatile functions
// that are the system's or are written in an untrusted language, and for those that run SQL given as text.
const postgresSideEffects = "SELECT proname " +
	"FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = prolang\n" +
	"WHERE proname IN (SELECT pg_catalog.json_array_elements_text($1)::name)\n" +
	"AND (provolatile = 'v' AND (NOT lanpltrusted OR pronamespace = 'pg_catalog'::regnamespace) " +
	"OR proname ~ '^(crosstab|connectby|xpath_table|dblink)') LIMIT 1"

// postgresHarmless are the functions that are volatile only in that their answers vary.
var postgresHarmless = strings.Fields(`
	random random_normal gen_random_uuid clock_timestamp timeofday pg_sleep pg_sleep_for pg_sleep_until
	system bernoulli
	pg_relation_size pg_table_size pg_indexes_size pg_total_relation_size pg_database_size pg_tablespace_size
	pg_blocking_pids pg_lock_status pg_is_in_recovery pg_is_wal_replay_paused
	pg_current_wal_lsn pg_current_wal_insert_lsn pg_current_wal_flush_lsn pg_last_wal_receive_lsn
	pg_last_wal_replay_lsn pg_last_xact_replay_timestamp pg_xact_commit_timestamp
	pg_partition_tree pg_partition_ancestors pg_stat_statements
	pg_control_checkpoint pg_control_system pg_sequence_last_value current_query
	pg_ls_waldir pg_ls_logdir pg_ls_tmpdir pg_ls_archive_statusdir pg_current_logfile
	pg_get_wal_replay_pause_state pg_xact_status txid_status
	uuid_generate_v1 uuid_generate_v4 uuidv4 uuidv7 gen_random_bytes`)

// postgresReadOnlyCode is the SQLSTATE of a write in a read-only transaction.
const postgresReadOnlyCode = "25006"

// These are the OIDs of the types whose values are not shown as text.
const (
	oidBool    = 16
	oidBytea   = 17
	oidInt8    = 20
	oidInt2    = 21
	oidInt4    = 23
	oidOID     = 26
	oidFloat4  = 700
	oidFloat8  = 701
	oidNumeric = 1700
)

func runPostgres(ctx context.Context, address string, stmt *statement, out *table) error {
	conn, err := connectPostgres(ctx, address)
	if err != nil {
		return err
	}
	defer conn.Conn().Close() // Closing the socket rolls back.

	// Cancelling is done here rather than by the driver, which from now on gets a context that never ends.
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	release := onCancel(ctx, func(ctx context.Context) {
		_ = conn.CancelRequest(ctx) // If this fails, statement_timeout ends a read.
		_ = conn.Conn().Close()
	})
	defer release()
	driverCtx := context.WithoutCancel(ctx)

	if !stmt.writes {
		deadline, _ := ctx.Deadline()
		if err := beginPostgresRead(driverCtx, conn, deadline); err != nil {
			return err
		}
		if err := checkPostgresCalls(driverCtx, conn, stmt); err != nil {
			return err
		}
	}

	params, err := postgresParams(driverCtx, conn, stmt)
	if err != nil {
		return postgresError(err)
	}
	result := conn.ExecParams(driverCtx, stmt.sql, params, nil, nil, nil)
	fields := slices.Clone(result.FieldDescriptions())
	for _, field := range fields {
		out.columns = append(out.columns, field.Name)
	}
	for result.NextRow() {
		cells := make([]cell, len(fields))
		for i, value := range result.Values() {
			cells[i] = postgresCell(fields[i].DataTypeOID, value)
		}
		hasRoom := out.add(cells)
		if !hasRoom && !stmt.writes { // A write must run to its end.
			stop()
			return nil
		}
	}

	tag, err := result.Close()
	if err != nil {
		return postgresError(err)
	}
	if stmt.writes {
		out.affected = new(tag.RowsAffected())
	}
	_ = conn.Close(driverCtx) // A proper close keeps the server from logging a lost connection.
	return nil
}

func connectPostgres(ctx context.Context, address string) (*pgconn.PgConn, error) {
	config, err := pgconn.ParseConfig(address)
	if err != nil {
		// The driver's own error would quote the address, which may hold a secret.
		return nil, errors.New(
			"the dsn has an option that PostgreSQL's driver does not take, or names a file that cannot be read")
	}
	// The driver would log in without regard to another client's option, and leave it to the server to refuse that.
	for name := range config.RuntimeParams {
		if isAboutTLS(name) && name != "ssl_renegotiation_limit" {
			return nil, fmt.Errorf("the dsn's option %s is not PostgreSQL's; for TLS, write sslmode=require, "+
				"verify-ca or verify-full, and files as sslrootcert, sslcert and sslkey", name)
		}
	}
	config.RuntimeParams["standard_conforming_strings"] = "on"
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["DateStyle"] = "ISO"
	config.RuntimeParams["application_name"] = "bamboo"

	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	conn.Frontend().SetMaxBodyLen(maxValueBytes)
	return conn, nil
}

// beginPostgresRead opens a read-only transaction, in which the server itself ends a statement that is still
// running a second after the deadline.
func beginPostgresRead(ctx context.Context, conn *pgconn.PgConn, deadline time.Time) error {
	const begin = "BEGIN READ ONLY; " +
		"SET LOCAL bytea_output = hex; " +
		"SET LOCAL extra_float_digits = 3; " +
		"SET LOCAL statement_timeout = %d"
	timeout := time.Until(deadline) + time.Second
	return conn.Exec(ctx, fmt.Sprintf(begin, timeout.Milliseconds())).Close()
}

// checkPostgresCalls refuses a statement that calls a function which [postgresSideEffects] finds.
func checkPostgresCalls(ctx context.Context, conn *pgconn.PgConn, stmt *statement) error {
	names := slices.DeleteFunc(stmt.calledNames(), func(name string) bool {
		return slices.Contains(postgresHarmless, name)
	})
	if len(names) == 0 {
		return nil
	}

	found := conn.ExecParams(ctx, postgresSideEffects, [][]byte{llm.JSON(names)}, nil, nil, nil).Read()
	if len(found.Rows) > 0 {
		return sideEffectError(string(found.Rows[0][0]))
	}
	return found.Err
}

// postgresError words the failure of a statement for the model.
func postgresError(err error) error {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		if refusal.Code == postgresReadOnlyCode {
			return fmt.Errorf("%w: %s", errReadOnly, refusal.Message)
		}
		if refusal.SeverityUnlocalized == "FATAL" {
			return fmt.Errorf("%w: %s", errDisconnected, refusal.Message)
		}
		return errors.New(strings.TrimSpace(refusal.Error() + " " + refusal.Detail + " " + refusal.Hint))
	}
	if strings.Contains(err.Error(), "invalid body length") {
		return errors.New("a row is over the limit of 64 MB; select less of it")
	}
	return err
}

// postgresCell converts a value from the server's text format.
func postgresCell(typeOID uint32, value []byte) cell {
	if value == nil {
		return nullCell
	}
	switch typeOID {
	case oidBool:
		return llm.JSON(string(value) == "t")
	case oidBytea:
		return llm.JSON(map[string]string{"hex": strings.TrimPrefix(string(value), `\x`)})
	case oidInt2, oidInt4, oidInt8, oidOID, oidFloat4, oidFloat8, oidNumeric:
		return numberCell(value)
	default:
		return textCell(value)
	}
}
