package database

import (
	"context"
	sqldriver "database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"

	mysqldriver "github.com/go-sql-driver/mysql"

	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/tools"
)

// errDisconnected marks a server's own word that it is ending the session.
var errDisconnected = errors.New("the server ended the connection")

// Dependencies lists the databases, in order of name.
func (d *Databases) Dependencies() []tools.Dependency {
	var all []tools.Dependency
	for _, name := range d.names() {
		db := d.Named[name]
		all = append(all, tools.Dependency{
			Kind:     tools.Database,
			Name:     name,
			Required: db.Required,
			Address:  db.DSN.Address,
			IsFile:   db.DSN.Engine == sqlite,
			Try:      func(ctx context.Context) error { return d.try(ctx, db) },
		})
	}
	return all
}

// try logs in and runs a query that needs no privilege.
func (d *Databases) try(ctx context.Context, db profile.Database) error {
	query := "SELECT 1"
	if db.DSN.Engine == sqlite { // It does not read its file until a query needs that.
		query = "SELECT count(*) FROM sqlite_schema"
	}
	stmt, err := parse(db.DSN.Engine, query, nil)
	if err != nil {
		return err
	}

	_, err = d.run(ctx, db, stmt)
	if errors.Is(err, errTimedOut) {
		return fmt.Errorf("no answer in %s", timeoutOf(db))
	}
	return err
}

// blame returns the error of a statement as it is, unless the database is required and the fault is the database's.
// A refused login, a damaged file or a silent server can look like a bad query, so the database is tried again.
func (d *Databases) blame(ctx context.Context, name string, err error) error {
	db := d.Named[name]
	if err == nil || !db.Required {
		return err
	}

	cause := err
	if !lostConnection(err) {
		cause = d.try(ctx, db)
	}
	if cause == nil || ctx.Err() != nil {
		return err
	}
	return tools.Unavailable(tools.Database, name, cause)
}

func lostConnection(err error) bool {
	_, failedNetwork := errors.AsType[*net.OpError](err)
	return failedNetwork ||
		errors.Is(err, errDisconnected) ||
		errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, sqldriver.ErrBadConn) ||
		errors.Is(err, mysqldriver.ErrInvalidConn)
}
