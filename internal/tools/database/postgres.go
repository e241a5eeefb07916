package database

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/bamboo/bamboo/internal/llm"
)

const postgresTables = `SELECT c.oid::regclass::text AS name, CASE WHEN relkind IN ('v', 'm') THEN 'view' ELSE 'table' END AS type, obj_description(c.oid, 'pg_class') AS comment
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition AND nspname !~ '^(pg_|information_schema$)' ORDER BY 1`

const postgresColumns = `SELECT attname AS name, format_type(atttypid, atttypmod) AS type, NOT attnotnull AS nullable, pg_get_expr(adbin, adrelid) AS "default",
	(SELECT string_agg(pg_get_constraintdef(oid), '; ') FROM pg_constraint WHERE conrelid = attrelid AND attnum = ANY (conkey)) AS constraints,
	col_description(attrelid, attnum) AS comment
FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum`

// A read-only transaction does not stop a function from signalling a process, writing a file or
// opening another connection. This finds those of the given names that might: the volatile ones that
// are the system's or in a language that can, and those that run SQL given as text.
const postgresEffects = `SELECT proname FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = prolang
WHERE proname IN (SELECT pg_catalog.json_array_elements_text($1)::name)
AND (provolatile = 'v' AND (NOT lanpltrusted OR pronamespace = 'pg_catalog'::regnamespace) OR proname ~ '^(crosstab|connectby|xpath_table|dblink)') LIMIT 1`

// harmless are volatile only in that their answers vary.
var harmless = strings.Fields(`random random_normal gen_random_uuid clock_timestamp timeofday pg_sleep pg_sleep_for pg_sleep_until system bernoulli
	pg_relation_size pg_table_size pg_indexes_size pg_total_relation_size pg_database_size pg_tablespace_size pg_blocking_pids pg_lock_status
	pg_is_in_recovery pg_is_wal_replay_paused pg_current_wal_lsn pg_current_wal_insert_lsn pg_current_wal_flush_lsn pg_last_wal_receive_lsn
	pg_last_wal_replay_lsn pg_last_xact_replay_timestamp pg_xact_commit_timestamp pg_partition_tree pg_partition_ancestors pg_stat_statements
	pg_control_checkpoint pg_control_system pg_sequence_last_value current_query pg_ls_waldir pg_ls_logdir pg_ls_tmpdir pg_ls_archive_statusdir
	pg_current_logfile pg_get_wal_replay_pause_state pg_xact_status txid_status uuid_generate_v1 uuid_generate_v4 uuidv4 uuidv7 gen_random_bytes`)

func runPostgres(ctx context.Context, address string, s *statement, out *table) error {
	config, err := pgconn.ParseConfig(address)
	if err != nil { // it would quote the address
		return errors.New("the dsn has an option that PostgreSQL's driver does not take, or names a file that cannot be read")
	}
	maps.Copy(config.RuntimeParams, map[string]string{"standard_conforming_strings": "on", "client_encoding": "UTF8", "DateStyle": "ISO", "application_name": "bamboo"})
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	conn.Frontend().SetMaxBodyLen(maxValue)
	defer conn.Conn().Close() // which rolls back
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer watch(ctx, func(ctx context.Context) {
		_ = conn.CancelRequest(ctx) // failing that, statement_timeout will do it
		_ = conn.Conn().Close()
	})()
	if !s.writes {
		if err := beginReading(ctx, conn, s); err != nil {
			return err
		}
	}
	var params [][]byte
	for _, p := range s.params {
		if data, ok := binaryParam(p); ok {
			p = llm.JSON(fmt.Sprintf(`\x%x`, data))
		}
		params = append(params, paramText(p))
	}
	result := conn.ExecParams(context.WithoutCancel(ctx), s.sql, params, nil, nil, nil)
	fields := slices.Clone(result.FieldDescriptions())
	for _, field := range fields {
		out.columns = append(out.columns, field.Name)
	}
	for result.NextRow() {
		cells := make([]cell, len(fields))
		for i, value := range result.Values() {
			cells[i] = postgresCell(fields[i].DataTypeOID, value)
		}
		if !out.add(cells) && !s.writes { // a write must run to its end
			stop()
			return nil
		}
	}
	tag, err := result.Close()
	switch failure, refused := errors.AsType[*pgconn.PgError](err); {
	case refused && failure.Code == "25006":
		return fmt.Errorf("%w: %s", errReadOnly, failure.Message)
	case refused:
		return errors.New(strings.TrimSpace(failure.Error() + " " + failure.Detail + " " + failure.Hint))
	case err != nil && strings.Contains(err.Error(), "invalid body length"):
		return errors.New("a row is over the limit of 64 MB; select less of it")
	case err != nil:
		return err
	case s.writes:
		out.affected = new(tag.RowsAffected())
	}
	_ = conn.Close(context.WithoutCancel(ctx)) // so that the server logs no lost connection
	return nil
}

func beginReading(ctx context.Context, conn *pgconn.PgConn, s *statement) error {
	deadline, _ := ctx.Deadline()
	ctx = context.WithoutCancel(ctx) // the caller is watching it
	begin := fmt.Sprintf("BEGIN READ ONLY; SET LOCAL bytea_output = hex; SET LOCAL extra_float_digits = 3; SET LOCAL statement_timeout = %d", (time.Until(deadline) + time.Second).Milliseconds())
	if err := conn.Exec(ctx, begin).Close(); err != nil {
		return err
	}
	names := slices.DeleteFunc(s.calls(), func(name string) bool { return slices.Contains(harmless, name) })
	if len(names) == 0 {
		return nil
	}
	found := conn.ExecParams(ctx, postgresEffects, [][]byte{llm.JSON(names)}, nil, nil, nil).Read()
	if len(found.Rows) > 0 {
		return fmt.Errorf("%w, and the function %s may change something", errReadOnly, found.Rows[0][0])
	}
	return found.Err
}

func postgresCell(kind uint32, value []byte) cell {
	const boolean, bytea, int8, int2, int4, oid, float4, float8, numeric = 16, 17, 20, 21, 23, 26, 700, 701, 1700
	if value == nil {
		return null
	}
	switch kind {
	case boolean:
		return llm.JSON(string(value) == "t")
	case bytea:
		return llm.JSON(map[string]string{"hex": strings.TrimPrefix(string(value), `\x`)})
	case int2, int4, int8, oid, float4, float8, numeric:
		return numberCell(value)
	}
	return textCell(value)
}
