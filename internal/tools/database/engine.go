package database

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// These are the names that a profile gives the engines. MariaDB counts as mysql.
const (
	postgres = "postgres"
	mysql    = "mysql"
	sqlite   = "sqlite"
)

const (
	// maxValueBytes limits one row or value, in the drivers that take such a limit.
	maxValueBytes = 64_000_000
	// cancelTimeout is how long telling a server to stop may take.
	cancelTimeout = 3 * time.Second
)

// engineFunc runs a statement at an address, until ctx ends or the table is full. Unless stmt.writes is set,
// it has the database refuse any change, and reports a refusal as [errReadOnly].
type engineFunc func(ctx context.Context, address string, stmt *statement, out *table) error

var engines = map[string]engineFunc{
	postgres: runPostgres,
	mysql:    runMySQL,
	sqlite:   runSQLite,
}

var (
	errReadOnly = errors.New("this database is read-only")
	errTimedOut = errors.New("timed out")
)

// sideEffectError refuses a read because it calls a function that a read-only transaction would not stop.
func sideEffectError(function string) error {
	return fmt.Errorf("%w, and the function %s may change something", errReadOnly, function)
}

// onCancel calls interrupt if ctx ends before release is called. The context that interrupt gets lasts for
// cancelTimeout. If interrupt has started, release waits for it.
func onCancel(ctx context.Context, interrupt func(context.Context)) (release func()) {
	finished := make(chan struct{})
	prevent := context.AfterFunc(ctx, func() {
		defer close(finished)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
		defer cancel()
		interrupt(ctx)
	})
	return func() {
		if !prevent() {
			<-finished
		}
	}
}
