package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	driver "github.com/go-sql-driver/mysql"
)

// mysqlSideEffects are the functions, built in or commonly added, that a read-only transaction does not stop.
var mysqlSideEffects = []string{
	"get_lock", "release_lock", "release_all_locks",
	"sys_exec", "sys_eval", "sys_set",
	"spider_direct_sql", "spider_bg_direct_sql",
}

// These are the server's error numbers.
const (
	mysqlShutdownCode = 1053
	mysqlReadOnlyCode = 1792 // a write in a read-only transaction
	mysqlKilledCode   = 1927 // of the connection
)

func runMySQL(ctx context.Context, address string, stmt *statement, out *table) error {
	if !stmt.writes {
		if err := checkMySQLCalls(stmt); err != nil {
			return err
		}
	}

	db, err := openMySQL(address)
	if err != nil {
		return err
	}
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return explainMySQLTLS(err)
	}
	defer conn.Close()

	// The server is told to stop through a second connection, which needs the id of this one.
	var connectionID int64
	if err := conn.QueryRowContext(ctx, "SELECT CONNECTION_ID()").Scan(&connectionID); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	release := onCancel(ctx, func(ctx context.Context) {
		_, _ = db.ExecContext(ctx, fmt.Sprint("KILL ", connectionID)) // It may have ended already.
	})
	defer release()

	if !stmt.writes {
		if err := beginMySQLRead(ctx, conn); err != nil {
			return err
		}
	}

	if err := readRows(ctx, conn, stmt.bind(mysql), stop, out); err != nil {
		return mysqlError(err)
	}
	if stmt.writes && len(out.columns) == 0 {
		return conn.QueryRowContext(ctx, "SELECT GREATEST(ROW_COUNT(), 0)").Scan(&out.affected)
	}
	return nil
}

// checkMySQLCalls refuses a statement that calls one of [mysqlSideEffects].
func checkMySQLCalls(stmt *statement) error {
	for _, name := range stmt.calledNames() {
		if slices.Contains(mysqlSideEffects, strings.ToLower(name)) {
			return sideEffectError(name)
		}
	}
	return nil
}

func openMySQL(address string) (*sql.DB, error) {
	config, err := mysqlConfig(address)
	if err != nil {
		return nil, err
	}
	connector, err := driver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

// mysqlConfig turns a URL into the driver's settings.
func mysqlConfig(address string) (*driver.Config, error) {
	dsn, _ := url.Parse(address) // The profile has checked it.

	options, err := url.ParseQuery(dsn.RawQuery)
	if err != nil { // Its own words could quote a password.
		return nil, errors.New("the dsn's options cannot be read; join them with &, and percent-encode any ; or %")
	}
	protection, err := takeMySQLTLS(options)
	if err != nil {
		return nil, err
	}

	// These two options are not the driver's.
	socket := options.Get("socket")
	passwordOption := options.Get("password")
	options.Del("socket")
	options.Del("password")

	// The lexer finds quotes where UTF-8 has them, so the server must not read another character set.
	options.Del("charset")
	options.Del("collation")

	config, err := driver.ParseDSN("/?" + options.Encode())
	if err != nil {
		return nil, fmt.Errorf("the dsn has a bad option: %w", err)
	}

	host := cmp.Or(dsn.Hostname(), "localhost")
	if socket != "" {
		config.Net = "unix"
		config.Addr = socket
	} else {
		config.Net = "tcp"
		config.Addr = net.JoinHostPort(host, cmp.Or(dsn.Port(), "3306"))
	}
	if err := protection.apply(config, host); err != nil {
		return nil, err
	}

	password, _ := dsn.User.Password()
	config.User = dsn.User.Username()
	config.Passwd = cmp.Or(password, passwordOption)
	config.DBName = strings.TrimPrefix(dsn.Path, "/")

	// These hold whatever the options say.
	config.MultiStatements = false
	config.InterpolateParams = false
	config.AllowAllFiles = false
	config.ParseTime = false
	config.Logger = &driver.NopLogger{}
	return config, nil
}

// beginMySQLRead makes the session read-only, and opens a read-only transaction in it.
func beginMySQLRead(ctx context.Context, conn *sql.Conn) error {
	if _, err := conn.ExecContext(ctx, "SET SESSION TRANSACTION READ ONLY"); err != nil {
		return err
	}
	_, err := conn.ExecContext(ctx, "START TRANSACTION READ ONLY")
	return err
}

// mysqlError marks the server's refusal to write and its ending of the session, and leaves other errors as they are.
func mysqlError(err error) error {
	refusal, ok := errors.AsType[*driver.MySQLError](err)
	if !ok {
		return err
	}
	switch refusal.Number {
	case mysqlReadOnlyCode:
		return fmt.Errorf("%w: %s", errReadOnly, refusal.Message)
	case mysqlShutdownCode, mysqlKilledCode:
		return fmt.Errorf("%w: %s", errDisconnected, refusal.Message)
	default:
		return err
	}
}
