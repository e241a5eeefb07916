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

// mysqlEffects are the functions, built in or commonly added, that a read-only transaction does not stop.
var mysqlEffects = strings.Fields("get_lock release_lock release_all_locks sys_exec sys_eval sys_set spider_direct_sql spider_bg_direct_sql")

func mysqlConfig(address string) (*driver.Config, error) {
	u, _ := url.Parse(address) // the profile has checked it
	options := u.Query()
	socket, password := options.Get("socket"), options.Get("password")
	for _, name := range []string{"socket", "password", "charset", "collation"} { // quotes are found as UTF-8 has them
		options.Del(name)
	}
	config, err := driver.ParseDSN("/?" + options.Encode())
	if err != nil {
		return nil, fmt.Errorf("the dsn has a bad option: %w", err)
	}
	config.Net, config.Addr = "tcp", net.JoinHostPort(cmp.Or(u.Hostname(), "localhost"), cmp.Or(u.Port(), "3306"))
	if socket != "" {
		config.Net, config.Addr = "unix", socket
	}
	if config.TLS != nil {
		config.TLS.ServerName = u.Hostname()
	}
	config.Passwd, _ = u.User.Password()
	config.User, config.Passwd, config.DBName = u.User.Username(), cmp.Or(config.Passwd, password), strings.TrimPrefix(u.Path, "/")
	config.MultiStatements, config.InterpolateParams, config.AllowAllFiles, config.ParseTime, config.Logger = false, false, false, false, &driver.NopLogger{}
	return config, nil
}

func runMySQL(ctx context.Context, address string, s *statement, out *table) error {
	if i := slices.IndexFunc(s.calls(), func(name string) bool { return slices.Contains(mysqlEffects, strings.ToLower(name)) }); i >= 0 && !s.writes {
		return fmt.Errorf("%w, and the function %s may change something", errReadOnly, s.calls()[i])
	}
	config, err := mysqlConfig(address)
	if err != nil {
		return err
	}
	connector, err := driver.NewConnector(config)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	var id int64
	if err := conn.QueryRowContext(ctx, "SELECT CONNECTION_ID()").Scan(&id); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer watch(ctx, func(ctx context.Context) { _, _ = db.ExecContext(ctx, fmt.Sprint("KILL ", id)) })() // it may have ended already
	if !s.writes {
		for _, guard := range []string{"SET SESSION TRANSACTION READ ONLY", "START TRANSACTION READ ONLY"} {
			if _, err := conn.ExecContext(ctx, guard); err != nil {
				return err
			}
		}
	}
	query, values := s.bind(true)
	err = readRows(ctx, conn, query, values, s.writes, stop, out)
	if failure, ok := errors.AsType[*driver.MySQLError](err); ok && failure.Number == 1792 {
		return fmt.Errorf("%w: %s", errReadOnly, failure.Message)
	} else if err == nil && s.writes && len(out.columns) == 0 {
		return conn.QueryRowContext(ctx, "SELECT GREATEST(ROW_COUNT(), 0)").Scan(&out.affected)
	}
	return err
}
