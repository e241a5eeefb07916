// Package database is the tool that runs one SQL statement on PostgreSQL, MySQL, MariaDB or SQLite.
//
// Each call has a connection of its own, so nothing that one does to its session reaches the next.
package database

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

const (
	defaultRows    = 200
	defaultTimeout = 10 * time.Second
	maxQuery       = 1_000_000
	maxValue       = 64_000_000 // of one row or value, where the driver can be told
	// cancelTime is how long telling a server to stop may take.
	cancelTime = 3 * time.Second
)

// Databases are those of one agent.
type Databases struct {
	Named     map[string]profile.Database
	Workspace string
	// MaxOutput gives the size of result that the gate lets through whole.
	MaxOutput func() int
}

// engine runs a statement at an address, until ctx ends or the table is full. Unless s.writes, it has
// the database refuse any change, and reports a refusal as [errReadOnly].
type engine func(ctx context.Context, address string, s *statement, out *table) error

var engines = map[string]engine{postgres: runPostgres, mysql: runMySQL, sqlite: runSQLite}

const (
	postgres = "postgres"
	mysql    = "mysql"
	sqlite   = "sqlite"
)

var errReadOnly = errors.New("this database is read-only")

type args struct {
	Query    string            `json:"query"`
	Params   []json.RawMessage `json:"params,omitempty" jsonschema:"Values for the placeholders, in order; an array as text like {1,2}"`
	Database string            `json:"database,omitempty"`
}

// Tool returns database_execute, if there is a database.
func (d *Databases) Tool() tools.Set {
	if len(d.Named) == 0 {
		return nil
	}
	var description strings.Builder
	description.WriteString("Run one SQL statement. SHOW TABLES and DESCRIBE name give the schema of any of these databases:")
	for _, name := range slices.Sorted(maps.Keys(d.Named)) {
		db := d.Named[name]
		placeholder, access := "?", "read-only"
		if db.DSN.Engine == postgres {
			placeholder = "$1"
		}
		if db.AllowWrite {
			access = "writes need approval"
		}
		fmt.Fprintf(&description, "\n- %s (%s, %s, placeholders like %s) %s", name, db.DSN.Engine, access, placeholder, db.Description)
	}
	return tools.Set{tools.Typed("database_execute", strings.TrimSpace(description.String()), d.prepare)}
}

func (d *Databases) prepare(a args) (*tools.Action, error) {
	names := slices.Sorted(maps.Keys(d.Named))
	if len(names) == 1 {
		a.Database = cmp.Or(a.Database, names[0])
	}
	db, known := d.Named[a.Database]
	if !known {
		return nil, fmt.Errorf("database must be one of: %s", strings.Join(names, ", "))
	} else if len(a.Query) > maxQuery {
		return nil, fmt.Errorf("the query is over the limit of %s; pass values as params", text.Size(maxQuery))
	}
	s, err := parse(db.DSN.Engine, a.Query, a.Params)
	if err != nil {
		return nil, err
	} else if s.writes && !db.AllowWrite {
		return nil, fmt.Errorf("%w, and %s is not allowed; it takes SELECT, WITH, SHOW, DESCRIBE and plain EXPLAIN", errReadOnly, s.why)
	}
	action := &tools.Action{Subject: a.Database, Writes: s.writes, Preview: func() (string, error) { return s.preview(a.Database), nil }}
	action.Run = func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
		result, err := d.run(ctx, db, s)
		if errors.Is(err, errReadOnly) && db.AllowWrite && !s.writes { // it only looked like a read
			s.writes = true
			if _, err := permit.Extend(ctx, &tools.Action{Subject: a.Database, Writes: true, Preview: action.Preview}); err != nil {
				return tools.Result{}, err
			}
			return d.run(ctx, db, s)
		}
		return result, err
	}
	return action, nil
}

func (d *Databases) run(ctx context.Context, db profile.Database, s *statement) (tools.Result, error) {
	limit := cmp.Or(time.Duration(db.Timeout), defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("timed out after %s and was cancelled; ask for less", limit))
	defer cancel()
	address := db.DSN.Address
	if db.DSN.Engine == sqlite {
		address = paths.Abs(cmp.Or(db.DSN.Base, d.Workspace), address)
	}
	out := &table{maxRows: cmp.Or(db.MaxRows, defaultRows), maxBytes: min(cmp.Or(db.MaxBytes, d.MaxOutput()), d.MaxOutput())}
	if err := engines[db.DSN.Engine](ctx, address, s, out); err != nil {
		if err = cmp.Or(context.Cause(ctx), err); ctx.Err() != nil && s.writes {
			err = fmt.Errorf("%w. Check whether it took effect before you repeat it", err)
		}
		return tools.Result{}, err
	}
	if s.sql == sqliteColumns && len(out.rows) == 0 {
		return tools.Result{}, errors.New("there is no such table; SHOW TABLES lists them")
	}
	return tools.Result{Text: out.String()}, nil
}

// watch runs stop if ctx ends before the returned function is called, which waits for it.
func watch(ctx context.Context, stop func(context.Context)) (done func()) {
	stopped := make(chan struct{})
	forget := context.AfterFunc(ctx, func() {
		defer close(stopped)
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelTime)
		defer cancel()
		stop(ctx)
	})
	return func() {
		if !forget() {
			<-stopped
		}
	}
}
